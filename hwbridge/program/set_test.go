package program_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// firmware stands between the SM and the devices, and may change each SMP that passes.
type firmware struct {
	*fixture.Site
	request, response func(*mad.Packet)
}

func (f firmware) Send(packet *mad.Packet, timeout time.Duration) error {
	if f.request != nil && packet.Method() == mad.Set {
		f.request(packet)
	}
	return f.Devices.SMPort.Send(packet, timeout)
}

func (f firmware) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	came, err := f.Devices.SMPort.Receive(packet, wait)
	if came && f.response != nil && packet.IsAnswer() {
		f.response(packet)
	}
	return came, err
}

// addressee returns the node at the end of an SMP's directed route.
func addressee(s *fixture.Site, smp *mad.Packet) events.GUID {
	at := s.Cabling.Origin.Node
	for _, out := range smp.DRPath() {
		at = s.Cabling.Port(events.PortID{Node: at, Port: out}).Peer.Node
	}
	return at
}

// setsTo records the Sets of the LFT and its top that a switch gets from now on.
func setsTo(s *fixture.Site, name string) *[]mad.Attribute {
	sets := new([]mad.Attribute)
	s.MADs.Transport = firmware{Site: s, request: func(set *mad.Packet) {
		ofLFT := set.Attribute() == mad.AttrLFT || set.Attribute() == mad.AttrSwitchInfo
		if ofLFT && addressee(s, set) == s.ID(name, 0).Node {
			*sets = append(*sets, set.Attribute())
		}
	}}
	return sets
}

func applyWave(s *fixture.Site, plan *events.Plan) []events.Exception {
	plan.Basis = s.State.Seq
	s.Must(s.Log.Publish(0, plan))
	ack, _, err := s.Programmer().ApplyWave(nil)
	s.Must(err)
	return ack.Exceptions
}

func routeLID100(s *fixture.Site) *events.Plan {
	change := events.TableChange{Switch: s.ID("leaf1", 0).Node, Wave: 1, Runs: events.Runs{}.Add(100, 2)}
	return &events.Plan{Waves: []events.Step{events.WriteLFTs}, Tables: []events.TableChange{change}}
}

func TestTheTopIsRaisedFirstUnlessTheSwitchIsInUse(t *testing.T) {
	s := fixture.New(t)
	s.Discover()
	sets := setsTo(s, "leaf1")
	s.Converge()
	applyWave(s, routeLID100(s))
	want := []mad.Attribute{mad.AttrSwitchInfo, mad.AttrLFT, mad.AttrLFT, mad.AttrSwitchInfo}
	if !slices.Equal(*sets, want) {
		t.Fatalf("the Sets were %#x", *sets)
	}
}

func TestASwitchThatTakesNoBlockAboveItsTopGetsItAgain(t *testing.T) {
	s := fixture.Running(t)
	raised := false
	s.MADs.Transport = firmware{Site: s, request: func(set *mad.Packet) {
		raised = raised || set.Attribute() == mad.AttrSwitchInfo
		if !raised {
			*set.Data() = mad.Data{}
		}
	}}
	failed := applyWave(s, routeLID100(s))
	_, lfts := s.Devices.Traffic()
	if got := lfts[s.ID("leaf1", 0).Node].Port(100); got != 2 || len(failed) > 0 {
		t.Fatalf("the entry is %d, and these failed: %v", got, failed)
	}
}

func TestAPortHasItsLIDBeforeItIsArmed(t *testing.T) {
	s := fixture.Running(t)
	host := s.ID("host00003", 1)
	s.Cut("host00003", true)
	s.Devices.Port(host).Tamper(func(info *mad.PortInfo) { info.LID, info.LMC, info.MasterSMLID = 0xffff, 7, 0xc000 })
	s.Cut("host00003", false)
	s.Clock = s.Clock.Add(time.Minute)
	s.Discover()
	if logged := s.State.Topology.Port(host); logged.LID != 0 || logged.LMC != 0 || logged.Manager != 0 {
		t.Errorf("the log has %+v", logged)
	}
	var lidWhenArmed events.LID
	s.MADs.Transport = firmware{Site: s, request: func(set *mad.Packet) {
		arms := set.Attribute() == mad.AttrPortInfo && mad.DecodePortInfo(set.Data()).State == mad.Armed
		if arms && addressee(s, set) == host.Node {
			held, _ := s.Devices.Port(host).Settings()
			lidWhenArmed = held.LID
		}
	}}
	s.Converge()
	if lidWhenArmed != s.State.LIDs[host].LID {
		t.Fatalf("it was armed with LID %#x", lidWhenArmed)
	}
}

func TestTopsOutOfRangeAreCorrected(t *testing.T) {
	for _, running := range []bool{false, true} {
		s := fixture.New(t)
		want := mad.SwitchInfo{MulticastFDBTop: mad.EmptyMFTTop}
		if running {
			s = fixture.Running(t)
			want = mad.SwitchInfo{LinearFDBTop: events.MaxLID, MulticastFDBTop: mad.EmptyMFTTop + 1024}
		}
		written := map[events.GUID]mad.SwitchInfo{}
		s.MADs.Transport = firmware{
			Site: s,
			request: func(set *mad.Packet) {
				written[addressee(s, set)] = mad.DecodeSwitchInfo(set.Data())
			},
			response: func(answer *mad.Packet) {
				_, corrected := written[addressee(s, answer)]
				if answer.Attribute() == mad.AttrSwitchInfo && !corrected {
					info := mad.DecodeSwitchInfo(answer.Data())
					info.LinearFDBTop, info.MulticastFDBTop, info.PortStateChange = 0xc000, 0xffff, false
					*answer.Data() = info.Encode()
				}
			},
		}
		s.Discover()
		got := written[s.ID("leaf1", 0).Node]
		if got.LinearFDBTop != want.LinearFDBTop || got.MulticastFDBTop != want.MulticastFDBTop {
			t.Errorf("running: %t; the tops are %#x and %#x", running, got.LinearFDBTop, got.MulticastFDBTop)
		}
	}
}

func TestAResponseWithOtherValuesIsAFailedWrite(t *testing.T) {
	trees := func(s *fixture.Site) *events.Plan {
		entry := events.MFTEntry{Switch: s.ID("leaf1", 0).Node, MLID: events.FirstMLID, Ports: events.PortMask{6}}
		mfts := []events.MFTChange{{Wave: 1, Entries: []events.MFTEntry{entry}}}
		return &events.Plan{Waves: []events.Step{events.GraftMFTs}, MFTs: mfts}
	}
	vls := func(s *fixture.Site) *events.Plan {
		change := events.VLChange{Tables: events.VLTables{Low: []events.VLWeight{{VL: 1, Weight: 4}}}}
		change.Tables.SL2VL[1] = 1
		change.At = []events.NodePorts{{Nodes: []events.GUID{s.ID("leaf1", 0).Node}, Ports: events.PortMask{2}}}
		return &events.Plan{Waves: []events.Step{events.SetVLs}, VLs: []events.VLChange{change}}
	}
	newLID := func(s *fixture.Site) *events.Plan {
		host := s.Subnet.Ports(func(p *subnet.Port) bool { return p.NeedsLID() && p != s.Subnet.Origin })[0]
		lids := []events.Assignment{{PortID: host.ID(), LID: 50}}
		return &events.Plan{Waves: []events.Step{events.Address}, LIDs: lids}
	}
	for _, c := range []struct {
		name      string
		plan      func(*fixture.Site) *events.Plan
		attribute mad.Attribute
		byteAt    int
		fails     bool
	}{
		{"an LFT entry", routeLID100, mad.AttrLFT, 100 - 64, true},
		{"another port that the switch lacks", routeLID100, mad.AttrLFT, 0, false},
		{"LinearFDBTop", routeLID100, mad.AttrSwitchInfo, 7, true},
		{"an MFT entry", trees, mad.AttrMFT, 1, true},
		{"an MFT's bit for a port that the switch lacks", trees, mad.AttrMFT, 0, false},
		{"MulticastFDBTop", trees, mad.AttrSwitchInfo, 19, true},
		{"SL2VL", vls, mad.AttrSL2VL, 0, true},
		{"padding after SL2VL", vls, mad.AttrSL2VL, 8, false},
		{"a VLArb weight", vls, mad.AttrVLArb, 1, true},
		{"a VLArb entry beyond the cap", vls, mad.AttrVLArb, 63, false},
		{"the LID", newLID, mad.AttrPortInfo, 17, true},
	} {
		s := fixture.Running(t)
		s.MADs.Transport = firmware{Site: s, response: func(answer *mad.Packet) {
			if answer.Attribute() == c.attribute {
				answer.Data()[c.byteAt] ^= 2
			}
		}}
		if failed := applyWave(s, c.plan(s)); len(failed) > 0 != c.fails {
			t.Errorf("%s differs, and these failed: %v", c.name, failed)
		}
	}
}

func TestHostsRegisterAgainAfterAReleaseThatLoggedNoSubscriptions(t *testing.T) {
	s := fixture.Running(t)
	for _, c := range []struct {
		logged bool
		told   int
	}{{true, 0}, {false, 1}, {true, 0}} {
		s.Plan(events.Address)
		s.Must(s.Log.Publish(0, &events.Applied{Plan: s.State.Plan.Seq, Wave: 1, Registered: c.logged}))
		host := s.Devices.Port(s.ID("host00003", 1))
		_, before := host.Settings()
		s.Converge()
		if _, after := host.Settings(); after-before != c.told {
			t.Errorf("logged: %t; the host was told %d times", c.logged, after-before)
		}
	}
}

func TestAPortMayRespondBeforeItsLinkHasTheNewState(t *testing.T) {
	s := fixture.New(t)
	s.Discover()
	sets := map[mad.TID]bool{}
	s.MADs.Transport = firmware{
		Site:    s,
		request: func(set *mad.Packet) { sets[set.TID()] = set.Attribute() == mad.AttrPortInfo },
		response: func(answer *mad.Packet) {
			info := mad.DecodePortInfo(answer.Data())
			if sets[answer.TID()] && info.State == mad.Armed {
				info.State = mad.Init
				*answer.Data() = info.Encode()
			}
		},
	}
	s.Converge()
	if held, _ := s.Devices.Port(s.ID("host00003", 1)).Settings(); held.State != mad.Active {
		t.Fatalf("the port is in state %d", held.State)
	}
}

func TestAMasterWithNoLogTellsTheHostsWhoseGroupsItKnows(t *testing.T) {
	s := fixture.Running(t)
	known, unknown := s.ID("host00002", 1), s.ID("host00003", 1)
	delete(s.State.Clients.Told, unknown)
	for id, want := range map[events.PortID]int{known: 1, unknown: 0} {
		s.Subnet.Nodes[id.Node].Ports[1].Info.MasterSMLID = 99
		_, before := s.Devices.Port(id).Settings()
		s.Must(s.Programmer().RedirectHosts())
		if _, after := s.Devices.Port(id).Settings(); after-before != want {
			t.Errorf("%v was told %d times", id, after-before)
		}
	}
}

func TestARunningHostIsToldOfANewMasterSMSL(t *testing.T) {
	s := fixture.Running(t)
	moved, other := s.ID("host00002", 1), s.ID("host00003", 1)
	s.Subnet.Nodes[moved.Node].Ports[1].Info.MasterSMSL = 3
	applyWave(s, &events.Plan{Waves: []events.Step{events.SetVLs}})
	for id, want := range map[events.PortID]int{moved: 2, other: 1} {
		if _, told := s.Devices.Port(id).Settings(); told != want {
			t.Errorf("%v has been told %d times", id, told)
		}
	}
}

func TestAMasterSMSLThatIsNotTakenFailsUnlessNoSuchDeviceStoresOne(t *testing.T) {
	for held, failures := range map[events.SL]int{3: 1, 0: 0} {
		s := fixture.Running(t)
		host := s.ID("host00002", 1)
		s.Subnet.Nodes[host.Node].Ports[1].Info.MasterSMSL = 3
		keep := func(response *mad.Packet) {
			info := mad.DecodePortInfo(response.Data())
			info.MasterSMSL = held
			*response.Data() = info.Encode()
		}
		s.MADs.Transport = firmware{Site: s, response: keep}
		if got := applyWave(s, &events.Plan{Waves: []events.Step{events.SetVLs}}); len(got) != failures {
			t.Errorf("a port that keeps SL %d gives %v", held, got)
		}
	}
}
