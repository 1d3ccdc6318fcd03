package router_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// requireFanned fails unless a range leaves every other switch with hosts by as many ports as it has LIDs.
func requireFanned(t *testing.T, w *world, ports int) {
	t.Helper()
	g := w.graph()
	for _, to := range g.Switches {
		for _, host := range to.Hosts {
			for _, from := range g.Switches {
				exits := map[events.Port]bool{}
				for lid := range host.Range().All() {
					exits[w.State().LFTs[from.GUID].Port(lid)] = true
				}
				if len(from.Hosts) > 0 && from.GUID != to.GUID && len(exits) != ports {
					t.Fatalf("%v leave %v by %v", host.Range(), from.GUID, exits)
				}
			}
		}
	}
}

func TestTheLIDsOfAPortTakeDifferentPaths(t *testing.T) {
	for name, c := range map[string]struct {
		whole  *fabric.Topology
		engine events.Engine
	}{
		"ftree": {shapes.Tree3(2, 4), events.FatTree},
		"updn":  {shapes.Tree2(5, 4, 3, 1), events.UpDown},
		"lash":  {shapes.Tree2(3, 1, 4, 4), events.LASH},
	} {
		t.Run(name, func(t *testing.T) {
			narrow := upWorld(t, c.whole, events.Config{Engine: c.engine})
			w := newWorld(t, c.whole, events.Config{Engine: c.engine, LMC: 2})
			w.observe()
			w.settle()
			requireFanned(t, w, 4)
			if w.maxLoad() != narrow.maxLoad() {
				t.Errorf("first LIDs put %d pairs on a cable, and single ones %d", w.maxLoad(), narrow.maxLoad())
			}
		})
	}
}

func TestNewHostsAndReturningCablesAreFannedToo(t *testing.T) {
	w := newWorld(t, shapes.Tree2(5, 4, 3, 1), events.Config{LMC: 2})
	w.set(true, w.at("leaf1:1", "leaf2:1")...)
	w.settle()
	w.set(true, w.at("leaf3:4")...)
	w.settle()
	for _, place := range []string{"leaf3:4", "leaf1:1"} {
		w.set(false, w.at(place)...)
		w.settle()
		requireFanned(t, w, 4)
	}
}

func TestEveryLIDOfARangeIsRepaired(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		engine := rapid.SampledFrom([]events.Engine{events.FatTree, events.UpDown, events.LASH}).Draw(t, "engine")
		w := upWorld(t, drawFabric(t), events.Config{Engine: engine, LMC: uint8(between(t, "lmc", 1, 2))})
		place := drawPlace(t, w)
		for _, cut := range []bool{true, false} {
			w.set(cut, place...)
			w.settle()
		}
		for _, v := range w.graph().Switches {
			for _, host := range v.Hosts {
				if host.LMC != w.State().Config.LMC || v.LMC != 0 {
					t.Fatalf("a host has %v, and its switch %v", host.Range(), v.Range())
				}
			}
		}
	})
}

func TestAPairIsApartIfAnyLIDOfARangeIsLost(t *testing.T) {
	w := upWorld(t, shapes.FromCables("host1:A", "host2:B", "A:B"), events.Config{LMC: 2})
	a, b := w.graph().Switches[0], w.graph().Switches[1]
	lft := w.State().LFTs[a.GUID]
	lft[b.Hosts[0].LID+2], lft[b.Hosts[0].LID+3] = events.NoRoute, events.NoRoute
	report := checkLFTs(w, w.State().LFTs)
	if report.Unreachable != 1 {
		t.Errorf("got %+v", report)
	}
}
