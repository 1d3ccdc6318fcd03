package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// These are corners that few seeds reach. Each test requires that it got there, which a seed's number cannot.

func TestAHostsLinkRestartsAfterItsSwitchPortWasArmed(t *testing.T) {
	w := newWorld(t, shapes.Tree2(3, 2, 2, 1), events.Auto, 1)
	host := w.cabling.Port((&story{t: t, w: w}).node("host00003"))
	w.devices.Node(host.Node).SetFault(sim.RejectsSets)
	for steps := 0; !strings.Contains(w.said.String(), "a write failed") && steps < 100; steps++ {
		w.step(1)
	}
	facing, _ := w.devices.Port(host.Peer).Settings()
	if facing.State != mad.Armed {
		w.fail("the switch's port is in state %d", facing.State)
	}
	w.devices.Node(host.Node).SetFault(sim.Healthy)
	w.said.Reset()
	w.run(time.Second)
	if strings.Contains(w.said.String(), "a write failed") {
		w.fail("the port was not armed again")
	}
	requireSound(w)
	requireComplete(w)
}

func TestATreeIsTrimmedWhereItLeadsIntoAnUnresponsiveSwitch(t *testing.T) {
	w := newWorld(t, shapes.Tree2(3, 2, 2, 1), events.Auto, 1)
	w.run(time.Second)
	recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
	w.run(time.Second)
	w.devices.Node((&story{t: t, w: w}).node("leaf2").Node).SetFault(sim.Unresponsive)
	w.run(2 * sweep)
	if !logHas(w, func(plan *events.Plan) bool { return slices.Contains(plan.Waves, events.TrimMulticast) }) {
		w.fail("no plan trims the tree")
	}
	requireSound(w)
}

func TestLFTsFoundInPlaceLeaveNoRoomForATree(t *testing.T) {
	for seed := range uint64(100) {
		w := newWorld(t, shapes.Random(8, 3, 1, seed), events.LASH, seed)
		w.run(time.Second)
		if w.router.State().Routing.Lanes > 1 {
			continue
		}
		w.log = w.log[:1]
		w.restart()
		w.configure(func(config *events.Config) { config.Engine = events.UpDown })
		w.run(time.Second)
		recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
		w.run(time.Second)
		if logHas(w, func(asked *events.Rebalance) bool { return asked.Why == multicast.NoRoom }) {
			requireSound(w)
			return
		}
	}
	t.Fatal("there was always room")
}

func logHas[Body events.Body](w *world, match func(Body) bool) bool {
	return slices.ContainsFunc(w.log, func(event events.Event) bool {
		body, ok := event.Body.(Body)
		return ok && match(body)
	})
}

// A new cable to a known switch is checked from both ends. Its link may fall and train between two of those SMPs.
func TestALinkThatBouncesAsItIsCheckedShowsNoDuplicate(t *testing.T) {
	for _, training := range []time.Duration{30 * time.Millisecond, 60 * time.Millisecond, 120 * time.Millisecond} {
		for smps := range 30 {
			w := newWorld(t, shapes.Tree2(2, 2, 1, 1), events.Auto, 1)
			cable, err := w.cabling.Cables("leaf1:3")
			w.must(err)
			w.devices.SetCut(cable, true)
			w.run(100 * time.Millisecond)
			w.devices.SetCut(cable, false)
			w.devices.SetConditions(func(c *sim.Conditions) { c.Training, c.SMATime = training, 10*time.Millisecond })
			w.wire.triggers[w.wire.sent+1+smps] = func() { w.devices.Retrain(cable[0], 0) }
			w.run(3 * time.Second)
			if strings.Contains(w.said.String(), "share a GUID") {
				w.fail("it bounced after %d SMPs, for %v", smps, training)
			}
		}
	}
}

// A switch in strict order takes its top before its blocks, which puts entries that nobody wrote into force.
func TestNoTopRisesOverTheLIDOfAnActiveHost(t *testing.T) {
	const lid, unused = 200, 201
	writesUnderTraffic := func(plan *events.Plan) bool {
		return slices.ContainsFunc(plan.Tables, func(change events.TableChange) bool {
			writes := func(other events.TableChange) bool {
				return other.Switch == change.Switch && other.Runs[len(other.Runs)-1].First == lid
			}
			earlier := func(other events.TableChange) bool { return writes(other) && other.Wave < change.Wave }
			activated := slices.Contains(plan.Waves[:change.Wave], events.Activate)
			return writes(change) && activated && !slices.ContainsFunc(plan.Tables, earlier)
		})
	}
	for seed := range uint64(100) {
		w := newWorld(t, shapes.Random(8, 3, 1, seed), []events.Engine{events.LASH, events.UpDown}[seed%2], seed)
		s := &story{t: t, w: w, commands: allCommands()}
		w.devices.SetConditions(func(c *sim.Conditions) { c.StrictOrder = true })
		s.do("guid2lid", []string{fmt.Sprint("host00007=", lid)})
		s.do("cut", []string{"sw7"})
		s.do("cut", []string{"sw6"})
		w.run(100 * time.Millisecond)
		var check func()
		check = func() {
			w.wire.triggers[w.wire.sent+1] = check
			host, _ := w.devices.Port(s.node("host00007")).Settings()
			for _, guid := range w.cabling.SwitchGUIDs() {
				var held sim.Forwarding
				w.devices.Node(guid).ReadForwarding(&held, unused+1)
				if host.State == mad.Active && held.LFT[unused] != events.NoRoute {
					w.fail("after SMP %d an entry that nobody wrote is in force", w.wire.sent)
				}
			}
		}
		check()
		w.devices.SetCut(w.cables(), false)
		w.run(time.Second)
		if logHas(w, writesUnderTraffic) {
			requireSound(w)
			return
		}
	}
	t.Fatal("every LFT grew before the new host was activated")
}

// No trap tells of a cut before ports have LIDs, and the first sweep clears PortStateChange after it has read them.
func TestACutAtAnyMomentOfTheFirstSweepIsFound(t *testing.T) {
	for smps := 1; ; smps += 4 {
		s := newStory(t, "")
		s.do("fabric", nil)
		s.do("wild", nil) // so that a link's MTU and VLs are set before it is armed
		s.do("power-cycle", nil)
		w, late := s.w, false
		w.wire.triggers[smps] = func() {
			late = w.router.State().LastObservation() > 0
			s.do("cut", []string{"leaf2:4"})
		}
		w.run(2 * time.Second)
		requireRested(w)
		state := projector.NewState()
		for _, event := range w.log {
			state.Apply(event)
			requireWholeCables(w, state.LastKnown())
		}
		if late {
			return
		}
	}
}

// Another SM gets the traps of a cut, clears PortStateChange and ends, all while we discover the fabric.
func TestACutThatAnotherMasterSweptDuringOurDiscoveryIsFound(t *testing.T) {
	for smps := 1; ; smps += 4 {
		s := newStory(t, "")
		s.do("fabric", nil)
		s.do("run", []string{"1s"})
		newLog(s)
		w, late, cut := s.w, false, events.PortID{Node: s.node("leaf2").Node, Port: 4}
		w.wire.loseTraps = true
		w.wire.triggers[w.wire.sent+smps] = func() {
			late = w.isMaster() // and so the other has ended
			if !late {
				s.do("cut", []string{"leaf2:4"})
				for _, node := range w.cabling.Nodes {
					w.devices.Node(node.GUID).ClearPortStateChange()
				}
			}
		}
		w.onUp = func() {
			if port := w.router.State().Topology.Port(cut); !late && port.State != events.Down {
				w.fail("after a cut at SMP %d, the subnet is up with that port %s", smps, port.State)
			}
		}
		w.run(2 * time.Second)
		requireRested(w)
		if late {
			return
		}
	}
}

// A slow switch drops many SMPs, so a sweep gives up on it while some of its own ports are still being probed.
func TestASwitchIsNeverLoggedWithPortsThatWereNotRead(t *testing.T) {
	for _, seed := range []uint64{25, 125, 137, 144} {
		w := newWorld(t, shapes.Shuffle(shapes.Random(6, 4, 10, seed), seed), events.UpDown, seed)
		w.devices.SetConditions(func(c *sim.Conditions) { c.SMATime, c.VL15Buffer = 200*time.Microsecond, 3 })
		slow := pick(w.random, otherSwitches(w))
		setNodeDelay(w, slow, 430*time.Millisecond)
		w.rest(time.Minute)
		state := projector.NewState()
		for _, event := range w.log {
			state.Apply(event)
			for _, port := range slow.Ports {
				if logged := state.Topology.Port(port.PortID); logged != nil && logged.State == events.Down {
					t.Fatalf("seed %d: event %d has %s down", seed, event.Seq, w.cabling.PortName(port.PortID))
				}
			}
		}
	}
}

func TestANodeDescriptionThatWasLostIsReadByTheNextSweep(t *testing.T) {
	w := newWorld(t, shapes.Tree2(20, 2, 1, 1), events.Auto, 1)
	late, _ := w.cabling.Find("leaf1")
	w.devices.SetCut(cablesOf(late), true)
	w.rest(2 * sweep)
	trace := w.wire.trace
	w.wire.trace = func(way string, packet *mad.Packet) {
		if way == "sent" && packet.Attribute() == mad.AttrNodeDescription {
			packet.SetDRPath(mad.DRPath{1, 99}) // which leads nowhere
		}
	}
	w.devices.SetCut(cablesOf(late), false)
	logged := w.router.State().Topology
	for logged.Nodes[late.GUID] == nil {
		w.step(1)
	}
	if logged.Nodes[late.GUID].Description != "" {
		t.Fatal("no NodeDescription was lost")
	}
	w.wire.trace = trace
	w.rest(sweep + time.Second)
	for guid, node := range w.cabling.Nodes {
		if description := logged.Nodes[guid].Description; description != node.Description {
			t.Errorf("%s is logged as %q", node.Name(), description)
		}
	}
}
