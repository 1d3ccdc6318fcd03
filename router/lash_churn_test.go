package router_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// churnLASH has cables, switches and hosts fail and return, up to so many at a time, and leaves the fabric whole.
func churnLASH(w *world, seed uint64, changes, atOnce int, settle func(gain bool)) {
	random, trunks, g := rand.New(rand.NewPCG(seed, 0)), w.cables(true), w.graph()
	var down [][]fabric.Cable
	for left := changes; left > 0; left-- {
		gain := len(down) >= min(left-1, atOnce) || len(down) > 0 && random.IntN(5) < 2
		v := g.Switches[random.IntN(len(g.Switches))]
		switch kind := random.IntN(4); {
		case gain:
			i := random.IntN(len(down))
			down = slices.Delete(down, i, i+1)
		case kind == 0:
			down = append(down, w.at(v.GUID.String()))
		case kind == 1:
			down = append(down, w.at(v.Hosts[random.IntN(len(v.Hosts))].Node.String()))
		default:
			down = append(down, []fabric.Cable{trunks[random.IntN(len(trunks))]})
		}
		clear(w.cut)
		w.set(true, slices.Concat(down...)...)
		settle(gain)
	}
}

// settleQuickly is settle with no checks but the router's own proof.
func settleQuickly(w *world) *events.Plan {
	plan, err := w.Settle()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return plan
}

func TestAGridIsAsGoodAsFreshAfterChurn(t *testing.T) {
	for name, whole := range map[string]*fabric.Topology{
		"6x5":  shapes.Torus([]int{6, 5}, 1),
		"5x5":  shapes.Shuffle(shapes.Torus([]int{5, 5}, 2), 1),
		"mesh": shapes.Shuffle(shapes.Mesh([]int{5, 4}, 1), 1),
	} {
		t.Run(name, func(t *testing.T) {
			w := upWorld(t, whole, onLASH)
			load, vls, sls := w.maxLoad(), w.State().Routing.Lanes, w.State().SLs
			churnLASH(w, 1, 60, 4, func(gain bool) {
				plan, a := w.settle()
				if w.State().Routing.Lanes > vls || len(plan.Relevelled) > 0 || gain && len(a.dropped) > 0 {
					t.Fatalf("%q stops %d paths, with the notes %q", plan.Reason, len(a.dropped), plan.Notes)
				}
			})
			if w.maxLoad() != load || !slices.Equal(w.State().SLs, sls) {
				t.Errorf("the load is %d and was %d, or the SLs differ", w.maxLoad(), load)
			}
		})
	}
}

func TestAReplacedSwitchTakesThePlaceAndSLsOfTheOld(t *testing.T) {
	w := upWorld(t, shapes.Torus([]int{6, 5}, 1), onLASH)
	load, vls, old := w.maxLoad(), w.State().Routing.Lanes, w.graph().Switches[0].GUID
	w.set(true, w.at(old.String())...)
	w.settle()

	w.whole = w.whole.Clone()
	node := w.whole.Nodes[old]
	node.GUID += 1 << 32
	delete(w.whole.Nodes, old)
	w.whole.Nodes[node.GUID] = node
	for i := range node.Ports {
		port := &node.Ports[i]
		port.Node, port.GUID = node.GUID, node.GUID
		if port.Cabled() {
			w.whole.Port(port.Peer).Peer = port.PortID
		}
	}
	w.observe()
	settleSeamlessly(w, "replacing the switch at", w.at(node.GUID.String())[0])
	if w.maxLoad() != load || w.State().Routing.Lanes != vls {
		t.Errorf("the load is %d on %d VLs, and was %d on %d", w.maxLoad(), w.State().Routing.Lanes, load, vls)
	}
}

// seamlessDrains counts the cables that can each be drained from fresh routes, with no pause and no change of SL.
func seamlessDrains(up *world, cables []fabric.Cable, settle func(*world) *events.Plan) (seamless int) {
	for _, cable := range cables {
		w := fork(up)
		w.drain(false, []fabric.Cable{cable})
		if plan := settle(w); plan.Stopped+len(plan.Relevelled) == 0 {
			seamless++
		}
	}
	return seamless
}

func TestCablesOfARandomFabricDrainOnTheirSLs(t *testing.T) {
	up := upWorld(t, shapes.Random(40, 6, 1, 1), onLASH)
	cables := up.cables(true)[:12]
	seamless := seamlessDrains(up, cables, func(w *world) *events.Plan {
		plan, a := w.settle()
		if len(a.dropped) > 0 && plan.Stopped == 0 {
			t.Errorf("%q stops %d paths, and does not say so", plan.Reason, len(a.dropped))
		}
		return plan
	})
	if seamless < len(cables) {
		t.Errorf("%d of %d drains are seamless", seamless, len(cables))
	}
}

func BenchmarkLASHDrain(b *testing.B) {
	for name, whole := range map[string]*fabric.Topology{
		"random": shapes.Shuffle(shapes.Random(64, 6, 4, 1), 1),
		"8x8":    shapes.Torus([]int{8, 8}, 1),
		"mesh":   shapes.Mesh([]int{6, 6}, 1),
	} {
		b.Run(name, func(b *testing.B) {
			up := upWorld(b, whole, onLASH)
			for b.Loop() {
				b.ReportMetric(float64(seamlessDrains(up, up.cables(true), settleQuickly)), "seamless")
			}
			b.ReportMetric(float64(len(up.cables(true))), "cables")
		})
	}
}

func BenchmarkLASHChurn(b *testing.B) {
	for name, whole := range map[string]*fabric.Topology{
		"6x6x6": shapes.Torus([]int{6, 6, 6}, 2),
		"8x8":   shapes.Shuffle(shapes.Torus([]int{8, 8}, 2), 1),
		"7x5x3": shapes.Shuffle(shapes.Torus([]int{7, 5, 3}, 1), 1),
		"mesh":  shapes.Mesh([]int{6, 6}, 2),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w := upWorld(b, whole, onLASH)
				load, share, vls := w.maxLoad(), shareUnderLASH(w), w.State().Routing.Lanes
				most, changedSLs, stopped := vls, 0, map[bool]int{}
				churnLASH(w, 1, 1000, 6, func(gain bool) {
					plan := settleQuickly(w)
					most, changedSLs = max(most, w.State().Routing.Lanes), changedSLs+len(plan.Relevelled)
					stopped[gain] += min(1, plan.Stopped)
				})
				b.ReportMetric(float64(w.maxLoad())/float64(load), "load/fresh")
				b.ReportMetric(shareUnderLASH(w)/share, "share/fresh")
				for unit, n := range map[string]int{
					"fresh-load": load, "fresh-VLs": vls, "most-VLs": most, "changed-SLs": changedSLs,
					"gains-with-pause": stopped[true], "losses-with-pause": stopped[false],
				} {
					b.ReportMetric(float64(n), unit)
				}
			}
		})
	}
}

// shareUnderLASH is a flow's mean part of its busiest link, over seeded permutations of the hosts.
func shareUnderLASH(w *world) (share float64) {
	const permutations = 200
	g, random := w.graph(), rand.New(rand.NewPCG(1, 0))
	paths := checker{g: g, routes: g.Routes(w.State().LFTs)}
	var hosts []events.LID
	for lid, home := range g.Homes {
		if home.IsHost() {
			hosts = append(hosts, events.LID(lid))
		}
	}
	for range permutations {
		flows, links := map[fabric.Home]int{}, make([][]fabric.Home, len(hosts))
		for from, to := range random.Perm(len(hosts)) {
			at := g.Homes[hosts[from]].Switch
			for _, port := range paths.path(pair{at, hosts[to]}) {
				link := fabric.Home{Switch: at, Port: port}
				flows[link]++
				links[from], at = append(links[from], link), g.Next(at, port)
			}
		}
		for _, path := range links {
			busiest := slices.MaxFunc(path, func(a, b fabric.Home) int { return flows[a] - flows[b] })
			share += 1 / float64(flows[busiest]*len(hosts)*permutations)
		}
	}
	return share
}

// BenchmarkLASHChanges gives the router's processor time for each LFT block that a change writes.
func BenchmarkLASHChanges(b *testing.B) {
	const rounds = 24
	for _, side := range []int{5, 8} {
		b.Run(fmt.Sprintf("%dx%[1]dx%[1]d", side), func(b *testing.B) {
			w := upWorld(b, shapes.Torus([]int{side, side, side}, 2), onLASH)
			random, trunks, g := rand.New(rand.NewPCG(1, 0)), w.cables(true), w.graph()
			spent, written := map[string]time.Duration{}, map[string]int{}
			flap := func(lose, regain string, cables ...fabric.Cable) {
				for i, kind := range []string{lose, regain} {
					w.set(i == 0, cables...)
					before := processorTime(b)
					plan := w.Decide()
					spent[kind] += processorTime(b) - before
					written[kind] += blocks(plan.Tables)
					w.Play(plan)
				}
			}
			flap("", "", trunks[0]) // the first repair after fresh routes reads all LFTs
			for b.Loop() {
				for range rounds {
					flap("cut", "restore", trunks[random.IntN(len(trunks))])
					flap("leave", "return", w.at(g.Switches[random.IntN(len(g.Switches))].Hosts[0].Node.String())...)
					flap("switch-lost", "switch-back", w.at(g.Switches[1+random.IntN(len(g.Switches)-1)].GUID.String())...)
				}
			}
			for _, kind := range []string{"cut", "restore", "leave", "return", "switch-lost", "switch-back"} {
				b.ReportMetric(float64(spent[kind].Microseconds())/float64(written[kind]), "µs/"+kind+"-SMP")
				b.ReportMetric(float64(written[kind])/float64(rounds*b.N), "SMPs/"+kind)
			}
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
