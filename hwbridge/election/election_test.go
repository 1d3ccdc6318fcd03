package election_test

import (
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/election"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

const priority = 5

// elect returns an election that has been held, beside an SM on another host unless that is NotActive.
func elect(t *testing.T, other mad.SMState, othersPriority uint8) (*election.Election, *fixture.Site, events.PortID) {
	s := fixture.New(t)
	peer := s.ID("host00003", 1)
	s.Devices.Port(peer).SetSM(other)
	s.Devices.Port(peer).SetSMRank(othersPriority, mad.DefaultKey)
	e := election.New(election.Config{
		MADs: s.MADs, Subnet: s.Subnet, State: s.State, Log: s.Log, Logger: s.Logger, Now: s.Now,
		Priority: priority, Keys: subnet.Keys{SMKey: mad.DefaultKey},
		MasterTimeout: 30 * time.Second, SweepInterval: fixture.SweepInterval,
		OnChange: func(mad.SMState) {}, MayRefuse: func() bool { return false },
	})
	s.MADs.Hooks.SMInfo, s.Master = e.HandleSMInfo, false
	s.Must(e.BeginDiscovery())
	s.Discover()
	s.Must(e.Elect())
	return e, s, peer
}

// OpenSM hands over on the strength of our SMInfo, and what that must say depends on our own PortInfo.
func TestSMInfoWaitsForOurOwnPortInfo(t *testing.T) {
	e, s, _ := elect(t, mad.Master, 0)
	get := func() *mad.Packet {
		return &mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Get, mad.AttrSMInfo, 0, mad.Data{})}
	}
	known := e.HandleSMInfo(get())
	s.Subnet.Origin.Info = mad.PortInfo{}
	if unread := e.HandleSMInfo(get()); unread || !known {
		t.Errorf("it responds with its PortInfo: %t, and without: %t", known, unread)
	}
}

func TestWhoBecomesMaster(t *testing.T) {
	for _, c := range []struct {
		other    mad.SMState
		priority uint8
		want     mad.SMState
	}{
		{mad.NotActive, 15, mad.Master},
		{mad.Standby, priority - 1, mad.Master},
		{mad.Discovering, priority + 1, mad.Standby},
		{mad.Master, 0, mad.Standby},
	} {
		e, _, _ := elect(t, c.other, c.priority)
		if got := e.SMInfo().State; got != c.want || (e.CheckMaster() == nil) != (got == mad.Master) {
			t.Errorf("beside state %d with priority %d, our state is %d", c.other, c.priority, got)
		}
	}
}

func TestAStandbyNeedsDiscoveryOnceTheMasterIsGone(t *testing.T) {
	e, s, peer := elect(t, mad.Master, priority)
	s.Must(e.WatchMaster())
	if e.NeedsDiscovery() {
		t.Fatal("the master is still there")
	}
	s.Devices.Port(peer).SetSM(mad.NotActive)
	s.Must(e.WatchMaster())
	if !e.NeedsDiscovery() {
		t.Fatal("the master is not missed")
	}
}

func TestAMasterHandsOverToAHigherPriorityAfterHealing(t *testing.T) {
	e, s, peer := elect(t, mad.Standby, priority-1)
	s.Devices.Port(peer).SetSMRank(priority+1, mad.DefaultKey)
	s.Must(e.Poll())
	s.Must(s.MADs.Listen(0))
	s.Must(e.Yield(true))
	if !e.IsMaster() {
		t.Fatal("it handed over during a repair")
	}
	s.Must(e.Yield(false))
	other := s.Devices.Port(peer).SMInfo()
	if e.IsMaster() || other.State != mad.Master || s.State.Master != other.GUID {
		t.Fatalf("the other SM says %+v, and the log has master %v", other, s.State.Master)
	}
}

func TestAMasterThatWasReplacedDuringAPauseStepsDown(t *testing.T) {
	e, s, peer := elect(t, mad.Standby, priority-1)
	s.Must(e.AfterPause())
	s.Devices.Port(peer).SetSM(mad.Master)
	err := e.AfterPause()
	if err != election.ErrNotMaster || e.IsMaster() || !e.NeedsDiscovery() {
		t.Fatalf("the error is %v", err)
	}
}

func TestAHandoverNeedsOurSMKey(t *testing.T) {
	for key, accepted := range map[mad.Key]bool{mad.DefaultKey: true, 99: false} {
		e, s, peer := elect(t, mad.Master, priority)
		from := s.Devices.Port(peer).SMInfo()
		from.SMKey = key
		set := mad.Packet{MAD: mad.NewSMP(mad.SubnDirectedRoute, mad.Set, mad.AttrSMInfo, mad.Handover, from.Encode())}
		responded := e.HandleSMInfo(&set)
		said := mad.DecodeSMInfo(set.Data())
		if !responded || (said.State == mad.Master) != accepted || (said.SMKey != 0) != accepted {
			t.Errorf("to key %v we say %+v", key, said)
		}
	}
}

// A handoverWatch notes when a handover is sent.
type handoverWatch struct {
	madclient.Transport
	site *fixture.Site
	sent time.Time
}

func (w *handoverWatch) Send(packet *mad.Packet, timeout time.Duration) error {
	if packet.Method() == mad.Set && packet.Attribute() == mad.AttrSMInfo && packet.Modifier() == mad.Handover {
		w.sent = w.site.Now()
	}
	return w.Transport.Send(packet, timeout)
}

func TestNoSetIsRetriedAfterAHandover(t *testing.T) {
	for _, other := range []mad.SMState{mad.Standby, mad.Master} {
		e, s, peer := elect(t, mad.Standby, priority-1)
		watch := &handoverWatch{Transport: s.Devices.SMPort, site: s}
		s.MADs.Transport = watch
		s.Devices.Port(peer).SetSM(other)
		s.Devices.Port(peer).SetSMRank(priority+1, mad.DefaultKey)
		s.Must(e.Poll())

		lastTry := s.Now().Add(madclient.Retries * madclient.Timeout)
		s.MADs.Set(mad.DRPath{1, 99}, mad.AttrMFT, 0, mad.Data{}, nil)
		s.Must(s.MADs.Advance())
		s.MADs.Drop()
		s.Must(s.MADs.Listen(0))
		if e.CheckMaster() == nil {
			s.Must(e.Yield(false))
		} else {
			s.Must(e.BeginDiscovery())
		}
		if !watch.sent.After(lastTry) {
			t.Errorf("to an SM in state %d we handed over at %v, and the last try was at %v", other, watch.sent, lastTry)
		}
	}
}
