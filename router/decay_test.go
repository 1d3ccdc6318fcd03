package router_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// An outage is some cables that are cut or drained.
type outage struct {
	cables  []fabric.Cable
	drained bool
}

// churn makes mixed changes, calls settle after each, and ends with the fabric whole. Cables and nodes fail or are
// drained, up to eight at a time. The hosts of a switch that returns come back one by one.
func churn(w *world, random *rand.Rand, changes int, settle func()) {
	nodes, cables, trunks := w.whole.Sorted(), w.cables(false), w.cables(true)
	switches := slices.DeleteFunc(slices.Clone(nodes), func(n *fabric.Node) bool { return !n.IsSwitch() })
	var open []outage
	for step := 0; step < changes || len(open) > 0; step++ {
		if step < changes && random.IntN(8) >= len(open) {
			var next outage
			switch kind := random.IntN(10); {
			case kind < 3:
				next.cables = []fabric.Cable{cables[random.IntN(len(cables))]}
			case kind < 8 && len(trunks) > 0:
				next = outage{[]fabric.Cable{trunks[random.IntN(len(trunks))]}, kind == 7}
			default:
				next.cables = w.at(switches[random.IntN(len(switches))].GUID.String())
			}
			open = append(open, next)
			w.change(next, true)
		} else {
			i := random.IntN(len(open))
			over := open[i]
			open = slices.Delete(open, i, i+1)
			toHost := func(c fabric.Cable) bool { return !slices.Contains(trunks, c) }
			if len(over.cables) > 1 {
				for _, cable := range over.cables {
					if toHost(cable) {
						open = append(open, outage{cables: []fabric.Cable{cable}})
					}
				}
				over.cables = slices.DeleteFunc(over.cables, toHost)
			}
			w.change(over, false)
		}
		settle()
	}
}

func (w *world) change(o outage, begins bool) {
	if o.drained {
		w.drain(!begins, o.cables)
	} else {
		w.set(begins, o.cables...)
	}
}

func (w *world) settleUnchecked() {
	_, err := w.Settle()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// permutationShare is a flow's mean part of a link, over 200 random permutations of the servers.
func permutationShare(w *world) float64 {
	const rounds = 200
	g := w.graph()
	routes, random := g.Routes(w.State().LFTs), rand.New(rand.NewPCG(1, 1))
	var from []events.LID
	for _, v := range g.Switches {
		for _, host := range v.Hosts {
			if !host.InSwitch {
				from = append(from, host.LID)
			}
		}
	}
	to, flows, sum := slices.Clone(from), make([][256]int, len(routes)), 0.0
	walk := func(i int, visit func(flows *int)) {
		for s := g.Homes[from[i]].Switch; s != fabric.NoSwitch; s = g.Next(s, routes[s][to[i]]) {
			visit(&flows[s][routes[s][to[i]]])
		}
	}
	for range rounds {
		random.Shuffle(len(to), reflect.Swapper(to))
		clear(flows)
		for i := range from {
			walk(i, func(flows *int) { *flows++ })
		}
		for i := range from {
			most := 1
			walk(i, func(flows *int) { most = max(most, *flows) })
			sum += 1 / float64(most)
		}
	}
	return sum / float64(rounds*len(from))
}

// BenchmarkDecay compares the balance of fresh routes with that after 1,000 mixed changes, and with that after a new
// leaf has come and then its hosts one by one, or a new top switch. DUMP may name a topology file.
func BenchmarkDecay(b *testing.B) {
	fabrics := map[string]*fabric.Topology{
		"regular": shapes.Tree3(6, 8), "irregular": shapes.Shuffle(shapes.Cut(shapes.Tree3(6, 8), 12, 1), 1),
	}
	if path := os.Getenv("DUMP"); path != "" {
		dump, err := formats.LoadTopology(path)
		if err != nil {
			b.Fatal(err)
		}
		fabrics = map[string]*fabric.Topology{filepath.Base(path): unconfigured(dump)}
	}
	for name, whole := range fabrics {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, whole, auto)
			w.observe()
			w.settleUnchecked()
			load, share := w.maxLoad(), permutationShare(w)
			report := func(what string, w *world) {
				fmt.Printf("%-14s busiest link %d (fresh %d), permutation share %.3f (fresh %.3f)\n",
					what, w.maxLoad(), load, permutationShare(w), share)
			}
			g := w.graph()
			churn(w, rand.New(rand.NewPCG(1, 2)), 1000, w.settleUnchecked)
			report("1,000 changes", w)
			byServers := func(x, y fabric.Vertex) int {
				return cmp.Or(x.Servers()-y.Servers(), len(y.Links)-len(x.Links))
			}
			report("new leaf", grown(b, whole, slices.MaxFunc(g.Switches, byServers).GUID, false))
			report("new top switch", grown(b, whole, slices.MinFunc(g.Switches, byServers).GUID, false))
		})
	}
}

// unconfigured returns a dump's fabric as it is before any manager has run.
func unconfigured(t *fabric.Topology) *fabric.Topology {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if node.Ports[i].Cabled() {
				node.Ports[i].State = events.Waiting
			}
		}
	}
	return t
}

// grown returns a world that was routed without a switch, and has then gained it and one by one its hosts, or all its
// cables one by one.
func grown(t tester, whole *fabric.Topology, guid events.GUID, bitByBit bool) *world {
	w := newWorld(t, whole, auto)
	cables, trunks := w.at(guid.String()), w.cables(true)
	w.set(true, cables...)
	w.settleUnchecked()
	for _, cable := range cables {
		w.cut[cable] = bitByBit || !slices.Contains(trunks, cable)
	}
	for _, cable := range slices.Backward(cables) {
		w.set(false, cable)
		w.settleUnchecked()
	}
	return w
}

func TestAFabricThatIsWholeAgainHasTheRoutesThatItHad(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *fabric.Topology, random *rand.Rand) {
		w := upWorld(t, tree, auto)
		fresh := cloneState(w.State())
		churn(w, random, 300, w.settleUnchecked)
		if s := w.State(); !reflect.DeepEqual(s.LFTs, fresh.LFTs) || s.Baseline.Moved+len(s.Baseline.LFTs) > 0 {
			t.Errorf("%d entries have not gone back", s.Baseline.Moved)
		}
	})
}

// Every plan is compared with that of a restarted router.
func TestTheCacheChangesNoPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawFabric(t)
		w := newWorld(t, whole, drawConfig(t, whole))
		var late []fabric.Cable
		for range between(t, "new", 0, 3) {
			late = append(late, drawPlace(t, w)...)
		}
		w.set(true, late...)
		w.settle()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "changes"), 0))
		churn(w, random, 8, func() {
			switch between(t, "then", 0, 9) {
			case 0: // the next change comes before any plan
			case 1:
				w.decide() // and this one is void
			case 2, 3:
				interrupt(t, w)
			case 4:
				w.set(false, late[:len(late)/2]...)
				late = late[len(late)/2:]
			case 5:
				trunk := rapid.SampledFrom(w.cables(false)).Draw(t, "unresponsive")
				if !w.cut[trunk] {
					w.Feed(&events.Observation{Ports: []events.PortStatus{
						{PortID: trunk[0], State: events.Unresponsive}, {PortID: trunk[1], State: events.Unresponsive},
					}})
					w.Play(w.decide())
				}
			default:
				w.observe()
				plan, a := w.settle()
				requireAdmitted(t, plan, a)
			}
		})
		w.set(false, late...)
		w.settle()
		requireStable(t, w)
	})
}

func TestANewSwitchTakesItsShareAndLeavesTheRestAlone(t *testing.T) {
	for _, name := range []string{"leaf2-1", "agg2-1", "core2-1"} {
		w := newWorld(t, shapes.Tree3(6, 6), auto)
		w.set(true, w.at(name)...)
		w.settleUnchecked()
		w.set(false, w.at(name)...)
		plan, a := w.settle()
		node, _ := w.whole.Find(name)
		requireBalanced(t, grown(t, w.whole, node.GUID, true))
		requireBalanced(t, w)
		hosts, leaves := 6*6*6, 6*6
		if len(a.dropped) > 0 || len(a.moved) > hosts*leaves/10 || name == "leaf2-1" && len(a.moved) > 0 {
			t.Errorf("%s moves %d paths and drops %d, with the notes %q", name, len(a.moved), len(a.dropped), plan.Notes)
		}
	}
}
