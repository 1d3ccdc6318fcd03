package router_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/whatif"
)

var broadcast = events.DefaultPartition.Broadcast().MGID

// groupWorld has converged, on switches that have multicast LFTs and links that have VLs.
func groupWorld(t tester, whole *fabric.Topology) (w *world, hosts []events.PortID) {
	for _, node := range whole.Sorted() {
		if node.IsSwitch() {
			node.Groups = 1 << 13
		}
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() {
				port.Lanes = 8
				if !node.IsSwitch() {
					hosts = append(hosts, port.PortID)
				}
			}
		}
	}
	w = newWorld(t, whole, auto)
	w.observe()
	w.Play(w.Decide())
	settleTrees(w)
	return w, hosts
}

// settleTrees plays what is due for multicast, and counts the entries that change.
func settleTrees(w *world) (entries int) {
	for {
		decision, _ := w.Next(w.State().Time)
		trees, ok := decision.(*events.Trees)
		if !ok {
			return entries
		}
		if len(trees.Notes) > 0 {
			w.t.Fatalf("%v", trees.Notes)
		}
		entries += len(trees.Prune) + len(trees.Graft)
		w.Feed(trees)
		for plan := &w.State().MFTPlan; plan.Live; {
			w.Feed(&events.TreesApplied{Trees: plan.Seq, Branches: len(plan.NextMFTs())})
		}
	}
}

func joining(mgid events.MGID, hosts ...events.PortID) *events.Memberships {
	granted := &events.Memberships{Created: []events.Group{{MGID: mgid}}}
	for _, host := range hosts {
		granted.Changes = append(granted.Changes, events.Membership{MGID: mgid, PortID: host, Join: events.FullMember})
	}
	return granted
}

func requireBroadcast(w *world) {
	s := w.State()
	group := s.Multicast.Groups[broadcast]
	delivery := verify.NewDelivery(fabric.NewGraph(s.Topology, fabric.HeldLID))
	if err := delivery.Check(s.Multicast.Trees[group.MLID], group.Attached(s.Topology)); err != nil {
		w.t.Fatalf("%v", err)
	}
}

// A repair never stops multicast on these fabrics, and a cable that no tree uses changes none.
func TestTreesOutliveAnyCut(t *testing.T) {
	fabrics := map[string]*fabric.Topology{
		"tree":  shapes.Shuffle(shapes.Tree3(2, 2), 1),
		"torus": shapes.Torus([]int{4, 3}, 1),
	}
	for name, whole := range fabrics {
		t.Run(name, func(t *testing.T) {
			w, hosts := groupWorld(t, whole)
			for _, cable := range w.cables(true) {
				w, _ = groupWorld(t, whole)
				w.Feed(joining(broadcast, hosts...))
				settleTrees(w)
				used := w.State().Multicast.Trees[events.FirstMLID][cable[0].Node].Has(cable[0].Port)
				w.set(true, cable)
				plan := w.Decide()
				w.Play(plan)
				entries := settleTrees(w)
				if slices.Contains(plan.Waves, events.PauseMulticast) || used != (entries > 0) {
					t.Fatalf("%s was used: %t, but %d entries changed after %v",
						whole.CableName(cable), used, entries, plan.Waves)
				}
				requireBroadcast(w)
			}
		})
	}
}

// LFTs that were found in place may come with no order of the switches.
func TestATreeIsFoundBesideRoutesWithNoOrder(t *testing.T) {
	for name, whole := range map[string]*fabric.Topology{
		"tree":    shapes.Shuffle(shapes.Tree3(3, 3), 2),
		"damaged": shapes.Cut(shapes.Tree3(3, 3), 4, 1),
		"service": shapes.Service(),
	} {
		t.Run(name, func(t *testing.T) {
			w, hosts := groupWorld(t, whole)
			state := w.State()
			state.Routing.Order, w.Rehearsal = nil, whatif.RehearseFrom(state)
			w.Feed(joining(broadcast, hosts...))
			settleTrees(w)
			requireBroadcast(w)
		})
	}
}

// BenchmarkGroups has the 3,888 hosts of a tree join the broadcast group, and each a group of its own to which
// another sends, in batches of 64. Then it times the unicast repair of a cut, and that of the trees.
func BenchmarkGroups(b *testing.B) {
	join := func(w *world, hosts []events.PortID) {
		for first := 0; first < len(hosts); first += 64 {
			batch := hosts[first:min(first+64, len(hosts))]
			granted := joining(broadcast, batch...)
			for i, host := range batch {
				mgid := events.MGID{0xff, 0x12, 14: byte((first + i) >> 8), byte(first + i)}
				own := joining(mgid, host)
				sender := events.Membership{MGID: mgid, PortID: hosts[len(hosts)-1-first-i], Join: events.SendOnly}
				granted.Created = append(granted.Created, own.Created...)
				granted.Changes = append(granted.Changes, own.Changes[0], sender)
			}
			w.Feed(granted)
			settleTrees(w)
		}
	}
	b.Run("joins", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			w, hosts := groupWorld(b, shapes.Tree3(12, 18))
			b.StartTimer()
			join(w, hosts)
		}
	})
	for _, timed := range []string{"unicast alone", "unicast", "trees"} {
		b.Run(fmt.Sprint("cut/", timed), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				w, hosts := groupWorld(b, shapes.Tree3(12, 18))
				if timed != "unicast alone" {
					join(w, hosts)
				}
				w.set(true, w.at("leaf5-5:19")...)
				if timed == "trees" {
					w.Play(w.Decide())
					b.StartTimer()
					b.ReportMetric(float64(settleTrees(w)), "entries")
				} else {
					b.StartTimer()
					w.Decide()
				}
			}
		})
	}
}
