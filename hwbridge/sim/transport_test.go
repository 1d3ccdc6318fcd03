package sim_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const ms, timeout = time.Millisecond, 200 * time.Millisecond

// A bench is a fabric on a virtual clock, and the switch beside the manager.
type bench struct {
	*sim.Fabric
	t    *testing.T
	now  time.Time
	leaf sim.Node
	path mad.DRPath
}

func newBench(t *testing.T, change func(*sim.Conditions)) *bench {
	cabling := shapes.Tree2(2, 1, 2, 1)
	devices, err := sim.New(cabling)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{Fabric: devices, t: t, now: time.Unix(1e9, 0), path: mad.DRPath{cabling.Origin.Port}}
	b.leaf = b.Node(cabling.Port(cabling.Origin).Peer.Node)
	b.SetClock(&b.now)
	b.SetConditions(change)
	return b
}

func (b *bench) send(tid mad.TID, method mad.Method, attribute mad.Attribute, m mad.Modifier, data mad.Data) error {
	packet := mad.Packet{MAD: mad.NewSMP(mad.SubnDirectedRoute, method, attribute, m, data), Retries: 3}
	packet.SetDRPath(b.path)
	packet.SetTID(tid)
	return b.SMPort.Send(&packet, timeout)
}

func (b *bench) getNodeInfo(tid mad.TID) error {
	return b.send(tid, mad.Get, mad.AttrNodeInfo, 0, mad.Data{})
}

func (b *bench) ask(method mad.Method, attribute mad.Attribute, modifier mad.Modifier, data mad.Data) *mad.Packet {
	var answer mad.Packet
	err := b.send(1, method, attribute, modifier, data)
	came, _ := b.SMPort.Receive(&answer, 0)
	if err != nil || !came {
		b.t.Fatalf("attribute %#x has no answer: %v", attribute, err)
	}
	return &answer
}

type arrival struct {
	after time.Duration
	lost  bool
}

func (b *bench) arrivals() (all []arrival) {
	var packet mad.Packet
	for began := b.now; ; {
		came, _ := b.SMPort.Receive(&packet, time.Minute)
		if !came {
			return all
		}
		if packet.Lost && (packet.TID() == 0 || len(packet.DRPath()) > 0 && packet.DRPath()[0] != 0) {
			b.t.Errorf("a lost request came back as more or less than its header: %x", packet.MAD)
		}
		all = append(all, arrival{b.now.Sub(began), packet.Lost})
	}
}

func TestWhatComesBackAndWhen(t *testing.T) {
	for name, c := range map[string]struct {
		conditions sim.Conditions
		delay      time.Duration
		requests   mad.TID
		want       []arrival
	}{
		"an answer":                        {requests: 1, want: []arrival{{0, false}}},
		"a loss, after all tries":          {sim.Conditions{Loss: 1}, 0, 1, []arrival{{800 * ms, true}}},
		"one answer to the first of two":   {delay: 250 * ms, requests: 1, want: []arrival{{250 * ms, false}}},
		"no answer after the last timeout": {delay: 900 * ms, requests: 1, want: []arrival{{800 * ms, true}}},
		"both answers, if not by Linux": {
			sim.Conditions{Unmatched: true}, 250 * ms, 1, []arrival{{250 * ms, false}, {450 * ms, false}},
		},
		"a burst overflows VL15": {
			sim.Conditions{SMATime: ms, VL15Buffer: 2}, 0, 3,
			[]arrival{{ms, false}, {2 * ms, false}, {201 * ms, false}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, func(have *sim.Conditions) {
				c.conditions.Random = have.Random
				*have = c.conditions
			})
			b.leaf.SetDelay(c.delay)
			for tid := range c.requests {
				if err := b.getNodeInfo(tid + 1); err != nil {
					t.Fatal(err)
				}
			}
			got := b.arrivals()
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestATIDInFlightIsRefused(t *testing.T) {
	b := newBench(t, func(c *sim.Conditions) { c.Loss = 1 })
	first, second := b.getNodeInfo(7), b.getNodeInfo(7)
	b.arrivals()
	third := b.getNodeInfo(7)
	if first != nil || !errors.Is(second, syscall.EINVAL) || third != nil {
		t.Errorf("the sends gave %v, %v and, after the timeout, %v", first, second, third)
	}
}

func TestALinkPollsAndTrainsBeforeItIsUp(t *testing.T) {
	b := newBench(t, func(c *sim.Conditions) { c.Training = 4 * time.Second })
	b.leaf.Reboot()
	type states struct {
		logical  mad.PortState
		physical uint8
	}
	var seen []states
	began := b.now
	for len(seen) == 0 || seen[len(seen)-1].logical == mad.Down && b.now.Sub(began) < time.Minute {
		_, _ = b.SMPort.Receive(new(mad.Packet), 10*ms)
		info, _ := b.Port(events.PortID{Node: b.leaf.GUID, Port: 1}).Settings()
		seen = append(seen, states{info.State, info.PhysicalState})
	}
	seen = slices.Compact(seen)
	took := b.now.Sub(began)
	if !slices.Equal(seen, []states{{mad.Down, 2}, {mad.Down, 4}, {mad.Init, 5}}) || took < 2e3*ms || took > 4e3*ms {
		t.Errorf("it went through %v in %v", seen, took)
	}
}

func TestAWildSwitchKeepsItsLFT(t *testing.T) {
	b := newBench(t, func(c *sim.Conditions) { c.Wild = true })
	b.ask(mad.Set, mad.AttrLFT, 0, mad.Data{5: 3})
	b.leaf.Reboot()
	top := mad.DecodeSwitchInfo(b.ask(mad.Get, mad.AttrSwitchInfo, 0, mad.Data{}).Data()).LinearFDBTop
	portInfo := b.ask(mad.Get, mad.AttrPortInfo, 0, mad.Data{}).Data()
	lid := binary.BigEndian.Uint16(portInfo[16:]) // decoding would hide it
	entry := b.ask(mad.Get, mad.AttrLFT, 0, mad.Data{}).Data()[5]
	if top < 0xc000 || lid != 0xffff || entry != 3 {
		t.Errorf("LinearFDBTop is %#x, the LID %#x, and the entry %d", top, lid, entry)
	}
}
