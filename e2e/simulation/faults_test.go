package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// faultCommands are about what is broken now.
//
//	faults [TEXT...]           require one open fault for each text, in this order, and no other
//	accept|unaccept TEXT       the fault with this text, as an operator does
//	ongoing N                  require so many incidents whose harm goes on
var faultCommands = commands{
	"accept":   changeAcceptance(false),
	"unaccept": changeAcceptance(true),
	"faults": func(s *story, args []string) {
		open := faults.Open(faultsOf(s.w))
		if !slices.EqualFunc(open, args, func(f faults.Fault, text string) bool { return faultSays(f, text) }) {
			s.t.Fatalf("the faults are:\n%s", faultLines(open...))
		}
	},
	"ongoing": func(s *story, args []string) {
		recorder, harms := history.NewRecorder(projector.NewState()), history.OpenHarms{}
		for _, event := range s.w.log {
			for _, record := range recorder.Apply(event) {
				harms.Close(record)
			}
		}
		ongoing := 0
		for _, some := range harms {
			if slices.ContainsFunc(some, func(harm history.Harm) bool { return harm.Until == 0 }) {
				ongoing++
			}
		}
		s.requireSame(fmt.Sprint(ongoing), args[0])
	},
}

func faultsOf(w *world) []faults.Fault { return faults.Find(faults.Live(w.router.State(), w.now)) }

func faultLines(found ...faults.Fault) (lines string) {
	for _, f := range found {
		lines += fmt.Sprintf("%s %s: %s %v\n", f.Severity, f.Kind, f.Summary, f.Hosts)
	}
	return lines
}

func faultSays(f faults.Fault, text string) bool { return strings.Contains(faultLines(f), text) }

func changeAcceptance(undo bool) command {
	return func(s *story, args []string) {
		found := faultsOf(s.w)
		at := slices.IndexFunc(found, func(f faults.Fault) bool { return faultSays(f, args[0]) })
		if at < 0 {
			s.t.Fatalf("the faults are:\n%s", faultLines(found...))
		}
		s.w.Append(s.w.now, 0, found[at].Acceptance("ann", "known", undo))
	}
}

// A planted fault is one that the test has caused, and can mend.
type planted struct {
	kind  faults.Kind
	place events.PortID
	mend  func()
}

// A planter breaks things so that no fault hides another, and every switch stays in reach.
type planter struct {
	*world
	random *rand.Rand
	used   map[events.GUID]bool // nodes at or beside a fault

	sending bool
}

// TestPlantedFaults plants 1 to 10 faults of random kinds. Each is found once and nothing else is, also after a
// restart, and each closes when it is mended.
func TestPlantedFaults(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds/7); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 3))
			all := []*fabric.Topology{shapes.Tree2(12, 8, 2, 1), shapes.Tree3(4, 3), shapes.Torus([]int{6, 5}, 2)}
			cabling := sim.WithModels(shapes.Shuffle(pick(random, all), seed))
			p := &planter{world: newWorld(t, cabling, events.UpDown, seed), random: random}
			p.used = map[events.GUID]bool{p.cabling.Origin.Node: true, p.cabling.Port(p.cabling.Origin).Peer.Node: true}
			p.counting = sweep
			policy := events.FlapPolicy{Failures: 3, Within: time.Minute, Hold: time.Hour}
			p.configure(func(c *events.Config) { c.Flaps = policy })
			p.restart()
			p.run(2 * sweep)
			var open []planted
			p.require(open)
			for tries, want := 0, 1+random.IntN(10); len(open) < want && tries < 200; tries++ {
				if fault, done := p.plant(); done {
					open = append(open, fault)
					p.run(pick(random, []time.Duration{100 * time.Millisecond, 2 * time.Second}))
				}
			}
			p.run(6 * sweep)
			before := p.require(open)
			p.restart()
			p.run(6 * sweep)
			if after := p.require(open); !slices.Equal(before, after) {
				p.fail("the IDs were %v, and after a restart are %v", before, after)
			}
			random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
			for ; len(open) > 0; open = open[1:] {
				open[0].mend()
				p.run(6 * sweep)
				p.require(open[1:])
			}
			requireReplayable(p.world)
		})
	}
}

func (p *planter) require(want []planted) (ids []string) {
	found := faultsOf(p.world)
	for _, fault := range want {
		is := func(f faults.Fault) bool { return f.Kind == fault.kind && f.IsAt([]events.PortID{fault.place}) }
		at := slices.IndexFunc(found, is)
		if at < 0 {
			p.fail("no %s at %s among:\n%s", fault.kind, p.cabling.PortName(fault.place), faultLines(found...))
		}
		ids = append(ids, found[at].ID)
	}
	if len(found) != len(want) {
		p.fail("%d were planted, and found are:\n%s", len(want), faultLines(found...))
	}
	return ids
}

// claim takes some nodes, unless one is taken or is a host on a switch that is.
func (p *planter) claim(nodes ...events.GUID) bool {
	for _, guid := range slices.Clone(nodes) {
		if node := p.cabling.Nodes[guid]; node.IsHost() {
			nodes = append(nodes, node.Ports[1].Peer.Node)
		}
	}
	if slices.ContainsFunc(nodes, func(guid events.GUID) bool { return p.used[guid] }) {
		return false
	}
	for _, guid := range nodes {
		p.used[guid] = true
	}
	return true
}

func (p *planter) plant() (fault planted, done bool) {
	if p.random.IntN(2) == 0 {
		cable := pick(p.random, p.cables())
		if p.claim(cable[0].Node, cable[1].Node) {
			return p.breakCable(cable), true
		}
		return fault, false
	}
	node, other := pick(p.random, p.cabling.Sorted()), pick(p.random, p.cabling.Sorted())
	switch {
	case node != other && node.IsHost() && other.IsHost() && p.claim(node.GUID, other.GUID):
		return p.copyHost(node, other), true
	case p.random.IntN(4) == 0 && isSpare(p, node) && p.claim(node.GUID):
		return p.breakNode(node), true
	}
	return fault, false
}

// isSpare says whether a node has at most one neighbouring switch that is taken, so that its loss strands no other.
func isSpare(p *planter, node *fabric.Node) bool {
	return len(slices.DeleteFunc(slices.Clone(node.Ports), func(port events.PortStatus) bool {
		return !p.used[port.Peer.Node]
	})) < 2
}

func (p *planter) breakCable(cable fabric.Cable) planted {
	one := []fabric.Cable{cable}
	reseat := func() { p.devices.Retrain(cable, 0) }
	switch p.random.IntN(4) {
	case 0:
		p.devices.Retrain(cable, 1)
		return planted{faults.LinkSlow, cable[0], reseat}
	case 1:
		p.devices.Port(cable[p.random.IntN(2)]).AddErrors(events.SymbolErrors, 500)
		return planted{faults.LinkErrors, cable[1], reseat}
	case 2:
		for turn := range 2 * 12 {
			p.devices.SetCut(one, turn%2 == 0)
			p.run(100 * time.Millisecond)
		}
		release := func() { p.Append(p.now, 0, &events.Release{Cables: [][2]events.PortID{cable}}) }
		return planted{faults.LinkFlapping, cable[0], release}
	}
	p.devices.SetCut(one, true)
	kind := faults.LinkDown
	if p.cabling.Nodes[cable[0].Node].IsHost() || p.cabling.Nodes[cable[1].Node].IsHost() {
		kind = faults.HostDown
	}
	return planted{kind, cable[1], func() { p.devices.SetCut(one, false) }}
}

func (p *planter) breakNode(node *fabric.Node) planted {
	place, device := events.PortID{Node: node.GUID}, p.devices.Node(node.GUID)
	switch way := p.random.IntN(4); {
	case way == 0 && node.IsHost():
		device.SetFirmware(fmt.Sprint("16.1.", len(p.used))) // all of one version would be one fault
		return planted{faults.FirmwareMismatch, place, func() { device.SetFirmware("") }}
	case way == 2 && node.IsHost() && !p.sending:
		hosts := p.devices.Hosts()
		p.sending = true
		p.must(hosts.Send(sim.Incast(hosts.Ports(), node.Ports[1].PortID, 6, 1)...))
		return planted{faults.Congestion, place, func() { p.must(hosts.Stop()) }}
	case way == 1:
		device.SetFault(sim.Unresponsive)
		p.Append(p.now, 0, &events.Sweep{})
		return planted{faults.Unresponsive, place, func() { device.SetFault(sim.Healthy) }}
	}
	cables, err := p.cabling.Cables(node.GUID.String())
	p.must(err)
	p.devices.SetCut(cables, true)
	kind := faults.HostDown
	if node.IsSwitch() {
		kind = faults.SwitchDown
	}
	return planted{kind, place, func() { p.devices.SetCut(cables, false) }}
}

func (p *planter) copyHost(host, original *fabric.Node) planted {
	device := p.devices.Node(host.GUID)
	if p.random.IntN(2) == 0 {
		device.Rename(original.Description)
		return planted{faults.DuplicateName, events.PortID{Node: host.GUID}, func() { device.Rename(host.Description) }}
	}
	device.DuplicateGUID(original.GUID, sim.NodeGUID)
	device.Reboot()
	return planted{faults.DuplicateGUID, host.Ports[1].Peer, func() { device.DuplicateGUID(original.GUID, sim.Nothing) }}
}

// TestFaultsUnderAnyFailures lets failures overlap, and accepts some. Every host that is away is then in some fault,
// and once all is mended no fault is left.
func TestFaultsUnderAnyFailures(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds/7); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 4))
			w := newWorld(t, shapes.Shuffle(someShape(random).build(random), seed), events.UpDown, seed)
			w.run(time.Second)
			for range 8 {
				someFailure(w, random)()
				w.run(pick(random, []time.Duration{time.Second, time.Minute}))
				found := faultsOf(w)
				requireEveryAbsentHost(w, found)
				if len(found) > 0 && random.IntN(2) == 0 && !w.router.State().CutOff() {
					w.Append(w.now, 0, pick(random, found).Acceptance("ann", "known", false))
					w.run(time.Second)
					requireEveryAbsentHost(w, faultsOf(w))
				}
			}
			w.devices.SetCut(w.cables(), false)
			for _, node := range w.cabling.Nodes {
				setNodeFault(w, node, sim.Healthy)
				setNodeDelay(w, node, 0)
			}
			w.rest(2 * time.Minute)
			requireSound(w)
			requireComplete(w)
			if found := faultsOf(w); len(found) > 0 {
				w.fail("all is mended, and still:\n%s", faultLines(found...))
			}
		})
	}
}

func requireEveryAbsentHost(w *world, found []faults.Fault) {
	for _, node := range w.cabling.Nodes {
		awaits := func(f faults.Fault) bool { return slices.Contains(f.Away, node.Ports[1].PortID) }
		if node.IsHost() && w.router.State().Topology.Nodes[node.GUID] == nil && !slices.ContainsFunc(found, awaits) {
			w.fail("%s is away, and in none of:\n%s", node.Name(), faultLines(found...))
		}
	}
}
