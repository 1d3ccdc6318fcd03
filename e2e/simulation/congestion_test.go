package simulation

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var (
	congestionRuns = flag.Int("congestion-runs", 100, "seeded runs of each cause of congestion")
	congestionSeed = flag.Int("congestion-seed", 0, "the first of their seeds")
)

const countingEvery = 100 * time.Millisecond

// withSpeeds gives hosts' links one speed and trunks another, and makes the switches of one model.
func withSpeeds(t *fabric.Topology, hosts, trunks events.Speed, device uint16) *fabric.Topology {
	for _, node := range t.Nodes {
		if node.IsSwitch() {
			node.Device = device
		}
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() && node.IsSwitch() && t.Nodes[port.Peer.Node].IsSwitch() {
				port.Speed = trunks
			} else if port.Cabled() {
				port.Speed = hosts
			}
		}
	}
	return t
}

// countingWorld returns a fabric that is up, and whose counters are read.
func countingWorld(t *testing.T, cabling *fabric.Topology) *world {
	w := newWorld(t, cabling, events.Auto, 1)
	w.devices.SetConditions(func(c *sim.Conditions) { c.AfterSet = nil })
	w.counting = countingEvery
	w.restart()
	w.run(time.Second)
	return w
}

// countingWorlds returns several, of which the first four are regular trees.
func countingWorlds(t *testing.T) (worlds []*world) {
	const quantum2, switchIB2 = 0xd2f2, 0xcf08
	for _, cabling := range []*fabric.Topology{
		shapes.Tree2(6, 4, 4, 1),
		withSpeeds(shapes.Tree2(4, 2, 8, 1), "NDR", "NDR", quantum2),
		withSpeeds(shapes.Tree2(4, 2, 8, 2), "EDR", "HDR", switchIB2),
		shapes.Shuffle(shapes.Tree3(4, 3), 1),
		shapes.Cut(shapes.Tree2(6, 3, 6, 1), 3, 1),
		shapes.Torus([]int{4, 4}, 2),
		shapes.Random(10, 4, 3, 1),
	} {
		worlds = append(worlds, countingWorld(t, cabling))
	}
	return worlds
}

func congestionFaults(w *world) []faults.Fault {
	other := func(f faults.Fault) bool { return f.Kind != faults.Congestion }
	return slices.DeleteFunc(faultsOf(w), other)
}

// A scene is one seeded run. The hosts are in a random order, and those that play a part are taken from the front.
type scene struct {
	*rand.Rand
	w     *world
	hosts []events.PortID
}

func (s *scene) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

func (s *scene) take() (host events.PortID) {
	host, s.hosts = s.hosts[0], s.hosts[1:]
	return host
}

func (s *scene) sendTo(to events.PortID, senders int, low, high float64) (flows []sim.Flow) {
	for range senders {
		flows = append(flows, sim.Flow{From: s.take(), To: to, Share: s.between(low, high)})
	}
	return flows
}

func (s *scene) switchPort(host events.PortID) events.PortID { return s.w.cabling.Port(host).Peer }

// causes plant congestion, and return its flows and its root.
var causes = map[string]func(*scene) ([]sim.Flow, events.PortID){
	"incast": func(s *scene) ([]sim.Flow, events.PortID) {
		to := s.take()
		return s.sendTo(to, 3+s.IntN(10), 0.6, 1), s.switchPort(to)
	},
	"slow receiver": func(s *scene) ([]sim.Flow, events.PortID) {
		to := s.take()
		s.w.must(s.w.devices.Hosts().Slow(to, s.between(0.05, 0.5)))
		return s.sendTo(to, 1+s.IntN(3), 0.6, 0.9), s.switchPort(to)
	},
	"overloaded trunk": func(s *scene) ([]sim.Flow, events.PortID) {
		for {
			path := s.w.devices.Hosts().Path(s.hosts[s.IntN(len(s.hosts))], s.hosts[s.IntN(len(s.hosts))])
			if len(path) < 3 {
				continue
			}
			trunk := path[1+s.IntN(len(path)-2)]
			flows, _ := s.w.devices.Hosts().Across(trunk, s.hosts, 2+s.IntN(4), s.between(0.8, 1))
			if s.overloadsOnly(trunk, flows) {
				for _, flow := range flows {
					plays := func(host events.PortID) bool { return host == flow.From || host == flow.To }
					s.hosts = slices.DeleteFunc(s.hosts, plays)
				}
				return flows, trunk
			}
		}
	},
}

// overloadsOnly says whether flows offer a trunk half as much again as it carries, and overload no other link.
func (s *scene) overloadsOnly(trunk events.PortID, flows []sim.Flow) bool {
	rate := func(id events.PortID) float64 { return float64(fabric.RateOf(s.w.cabling.Port(id))) }
	offered := map[events.PortID]float64{}
	for _, flow := range flows {
		for _, out := range s.w.devices.Hosts().Path(flow.From, flow.To) {
			offered[out] += flow.Share * rate(flow.From) / rate(out)
		}
	}
	for out, share := range offered {
		if out != trunk && share > 1 {
			return false
		}
	}
	return offered[trunk] >= 1.5
}

// background has every host send a little to two others, and one pair on one switch, if any, fill its links.
func (s *scene) background() (flows []sim.Flow) {
	all, most := s.w.devices.Hosts().Ports(), s.between(0.02, 0.12)
	for _, from := range slices.Concat(all, all) {
		flows = append(flows, sim.Flow{From: from, To: all[s.IntN(len(all))], Share: s.between(0, most)})
	}
	from := s.hosts[len(s.hosts)-1]
	for _, to := range s.hosts[:len(s.hosts)-1] {
		if s.switchPort(to).Node == s.switchPort(from).Node {
			return append(flows, sim.Flow{From: from, To: to, Share: s.between(0.7, 0.95)})
		}
	}
	return flows
}

func TestTheRootOfCongestionIsNamedFirst(t *testing.T) {
	for name, plant := range causes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worlds, first, alone := countingWorlds(t), 0, 0
			for run := range *congestionRuns {
				seed := *congestionSeed + run
				w := worlds[seed%len(worlds)]
				s := &scene{rand.New(rand.NewPCG(uint64(seed), 4)), w, w.devices.Hosts().Ports()}
				s.Shuffle(len(s.hosts), func(i, j int) { s.hosts[i], s.hosts[j] = s.hosts[j], s.hosts[i] })
				flows, root := plant(s)
				w.must(w.devices.Hosts().Send(append(flows, s.background()...)...))
				w.run(5 * countingEvery)
				found := congestionFaults(w)
				if len(found) > 0 && found[0].Places[0].PortID == root {
					first++
					alone += 1 / len(found)
					requireSomeSender(t, w, found[0], flows)
				} else {
					t.Logf("seed %d: the root is %s, and the faults are %v", seed, w.cabling.PortName(root), found)
				}
				w.must(w.devices.Hosts().Stop())
				w.run(6 * countingEvery)
				if left := congestionFaults(w); len(left) > 0 {
					t.Fatalf("seed %d: with no traffic there is still %v", seed, left)
				}
			}
			t.Logf("named first in %d runs of %d, and alone in %d", first, *congestionRuns, alone)
			if 100*first < 95**congestionRuns {
				t.Fail()
			}
		})
	}
}

func requireSomeSender(t *testing.T, w *world, fault faults.Fault, flows []sim.Flow) {
	named := func(flow sim.Flow) bool { return slices.Contains(fault.Hosts, w.cabling.Name(flow.From.Node)) }
	if !slices.ContainsFunc(flows, named) {
		t.Errorf("no sender is among the hosts of %v", fault)
	}
}

// Even traffic can fill a whole tier of a tree, and no link is then to blame. Other fabrics have links that it fills
// long before the rest.
func TestEvenTrafficRaisesNothing(t *testing.T) {
	t.Parallel()
	for i, w := range countingWorlds(t) {
		loads := []float64{0.1, 0.3}
		if i < 4 {
			loads = append(loads, 0.6, 0.9, 1)
		}
		for _, load := range loads {
			hosts, before := w.devices.Hosts(), len(w.log)
			w.must(hosts.Stop())
			w.must(hosts.Send(sim.Even(hosts.Ports(), load)...))
			w.run(6 * countingEvery)
			if len(w.log) > before {
				t.Errorf("fabric %d at a load of %v logs %s", i, load, w.log[before].Data)
			}
		}
	}
}

// A job on some of a tree's leaves can fill their uplinks, or its hosts' buses, while the rest of the fabric is idle.
func TestABusyJobOnSomeLeavesRaisesNothing(t *testing.T) {
	t.Parallel()
	for _, uplinks := range []int{2, 4} {
		w := countingWorld(t, shapes.Tree2(8, uplinks, 4, 1))
		hosts, before := w.devices.Hosts(), len(w.log)
		job := hosts.Ports()[:12]
		w.must(hosts.Send(sim.Even(job, 1)...))
		w.run(6 * countingEvery)
		for _, host := range job {
			w.must(hosts.Slow(host, 0.6))
		}
		w.run(6 * countingEvery)
		if len(w.log) > before {
			t.Fatalf("with %d uplinks it logs %s", uplinks, w.log[before].Data)
		}
		w.must(hosts.Slow(job[5], 0.1))
		w.run(6 * countingEvery)
		found := congestionFaults(w)
		if len(found) != 1 || found[0].Places[1].PortID != job[5] {
			t.Errorf("with %d uplinks and one host slower than the others, the faults are %v", uplinks, found)
		}
	}
}

// trafficCommands are about traffic, firmware and the counters' width.
//
//	flow FROM TO PERCENT       add a flow, until quiet
//	slow-receiver HOST PERCENT make it take in no more
//	congested N [PLACE]        require so many roots, the first of them there
//	narrow-counters NODE       give it 64 bits only for data and packets
//	models                     begin with the usual fabric, made of Nvidia's devices
//	flash NODE VERSION         reboot it into that firmware
//	firmware NODE VERSION      require it in the log
var trafficCommands = commands{
	"flow": func(s *story, args []string) {
		share := float64(s.number(args[2])) / 100
		s.must(s.w.devices.Hosts().Send(sim.Flow{From: s.node(args[0]), To: s.node(args[1]), Share: share}))
	},
	"slow-receiver": func(s *story, args []string) {
		s.must(s.w.devices.Hosts().Slow(s.node(args[0]), float64(s.number(args[1]))/100))
	},
	"quiet": func(s *story, _ []string) { s.must(s.w.devices.Hosts().Stop()) },
	"congested": func(s *story, args []string) {
		found := congestionFaults(s.w)
		if len(found) != s.number(args[0]) || len(args) > 1 && found[0].Names[0] != args[1] {
			s.t.Fatalf("the faults are %v", found)
		}
	},
	"narrow-counters": func(s *story, args []string) { s.w.devices.Node(s.node(args[0]).Node).NarrowCounters() },
	"models": func(s *story, _ []string) {
		s.w = newWorld(s.t, sim.WithModels(shapes.Tree2(3, 2, 2, 1)), events.Auto, 1)
	},
	"flash": func(s *story, args []string) { s.w.devices.Node(s.node(args[0]).Node).SetFirmware(args[1]) },
	"firmware": func(s *story, args []string) {
		node := s.w.replayed().Topology.Nodes[s.node(args[0]).Node]
		if node.Firmware != args[1] || node.Board == "" {
			s.t.Fatalf("it has %q, on board %q", node.Firmware, node.Board)
		}
	},
}
