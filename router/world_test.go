package router_test

import (
	"maps"
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A world is a fabric whose cables come and go, and a router whose every plan is checked.
type world struct {
	*whatif.Rehearsal
	t     tester
	whole *fabric.Topology
	cut   map[fabric.Cable]bool
}

// newWorld has observed nothing yet.
func newWorld(t tester, whole *fabric.Topology, config events.Config) *world {
	w := &world{whatif.RehearseFrom(projector.NewState()), t, whole, map[fabric.Cable]bool{}}
	w.Feed(&config)
	return w
}

func upWorld(t tester, whole *fabric.Topology, config events.Config) *world {
	w := newWorld(t, whole, config)
	w.observe()
	w.settle()
	return w
}

// cables returns the whole fabric's cables: all, or those between switches.
func (w *world) cables(trunksOnly bool) (cables []fabric.Cable) {
	for _, node := range w.whole.Sorted() {
		for _, port := range node.Ports {
			trunk := port.Cabled() && node.IsSwitch() && w.whole.Nodes[port.Peer.Node].IsSwitch()
			if port.Cabled() && port.PortID.Compare(port.Peer) < 0 && (trunk || !trunksOnly) {
				cables = append(cables, fabric.CableAt(&port))
			}
		}
	}
	return cables
}

func (w *world) at(places ...string) (cables []fabric.Cable) {
	w.t.Helper()
	for _, place := range places {
		found, err := w.whole.Cables(place)
		if err != nil {
			w.t.Fatalf("%v", err)
		}
		cables = append(cables, found...)
	}
	return cables
}

// set cuts or restores cables, and reports that.
func (w *world) set(cut bool, cables ...fabric.Cable) {
	for _, cable := range cables {
		w.cut[cable] = cut
	}
	w.observe()
}

// observe reports how the fabric differs from the state. A node with no cable is gone.
func (w *world) observe() {
	known := w.State().Topology
	seen := &events.Observation{Trigger: events.OnTrap, Origin: w.whole.Origin}
	live := func(port events.PortStatus) bool { return port.Cabled() && !w.cut[fabric.CableAt(&port)] }
	for _, node := range w.whole.Sorted() {
		present := known.Nodes[node.GUID] != nil
		if !slices.ContainsFunc(node.Ports, live) {
			if present {
				seen.Gone = append(seen.Gone, node.GUID)
			}
			continue
		}
		if !present {
			seen.Nodes = append(seen.Nodes, node.Node)
		}
		for _, port := range node.Ports {
			if port.Cabled() && !live(port) {
				port = events.PortStatus{PortID: port.PortID}
			}
			if !present || known.Port(port.PortID).Peer != port.Peer {
				seen.Ports = append(seen.Ports, port)
			}
		}
	}
	w.Feed(seen)
}

// decide returns the next plan, having checked that a router with no caches decides the same.
func (w *world) decide() *events.Plan {
	w.t.Helper()
	restarted := router.New(cloneState(w.State()))
	restarted.Engines = w.Engines
	uncached := restarted.Decide()
	plan := w.Decide()
	if plan.Refused {
		w.t.Fatalf("refused: %s", plan.Reason)
	}
	uncached.Reason = plan.Reason
	if !reflect.DeepEqual(plan, uncached) {
		w.t.Fatalf("the plan depends on more than the state:\ncached %+v\nuncached %+v", plan, uncached)
	}
	return plan
}

// settle decides and plays a plan, and checks each wave and the end.
func (w *world) settle() (*events.Plan, *checker) {
	w.t.Helper()
	plan := w.decide()
	a := w.play(plan, len(plan.Waves))
	g := w.graph()
	report := verify.Check(g, g.Routes(w.State().LFTs), verify.PathSLsOf(g, w.State().SLsIn(g)))
	if report.Unreachable+report.Unmanageable > 0 || report.CreditLoop {
		w.t.Fatalf("after %q: %+v", plan.Reason, report)
	}
	if !w.State().Converged() {
		w.t.Fatalf("not converged after %q", plan.Reason)
	}
	for _, node := range w.State().Topology.Nodes {
		for _, port := range node.Ports {
			if port.Cabled() && port.State != events.Active {
				w.t.Fatalf("%v is left %s", port.PortID, port.State)
			}
		}
	}
	return plan, a
}

// play applies the first waves of a plan under a checker.
func (w *world) play(plan *events.Plan, waves int) *checker {
	w.t.Helper()
	w.Feed(plan)
	a := newChecker(w.t, w.State())
	for wave := events.Wave(1); int(wave) <= waves; wave++ {
		a.wave(plan.Waves[wave-1], plan.TablesOf(wave))
		w.Feed(&events.Applied{Plan: w.State().Plan.Seq, Wave: wave})
	}
	return a
}

func (w *world) graph() *fabric.Graph { return fabric.NewGraph(w.State().Topology, fabric.HeldLID) }

func (w *world) maxLoad() int {
	g := w.graph()
	return verify.MaxLoad(g, g.Routes(w.State().LFTs))
}

func cloneState(s *projector.State) *projector.State {
	clone := *s
	clone.VLs = maps.Clone(s.VLs)
	clone.Topology, clone.LIDs, clone.LFTs = s.Topology.Clone(), maps.Clone(s.LIDs), fabric.LFTs{}
	for guid, lft := range s.LFTs {
		clone.LFTs[guid] = slices.Clone(lft)
	}
	clone.PKeyTables = maps.Clone(s.PKeyTables)
	return &clone
}

// blocks counts the packets that a plan's LFTs take.
func blocks(changes []events.TableChange) (count int) {
	for _, change := range changes {
		last := -1
		for lid := range change.Runs.All() {
			block := int(lid.Block())
			if block != last {
				count, last = count+1, block
			}
		}
	}
	return count
}
