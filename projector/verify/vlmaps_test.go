package verify

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ringMaps gives the clockwise port of each switch of the ring, in turn, a map.
func ringMaps(g *fabric.Graph, sl2vls ...events.SL2VL) fabric.SL2VLs {
	maps := fabric.SL2VLs{}
	for s, vertex := range g.Switches {
		maps[events.PortID{Node: vertex.GUID, Port: 2}] = sl2vls[s%len(sl2vls)]
	}
	return maps
}

// twoHopRing sends packets clockwise, but for those to the previous switch. With dateline, no SL has a loop.
func twoHopRing() (*fabric.Graph, fabric.Routes) {
	g := graphOf(ring())
	routes := clockwise(g)
	for s := range routes {
		routes[s][5+(s+3)%4] = 3
	}
	return g, routes
}

func TestLoopsAreFoundOnVLs(t *testing.T) {
	g, routes := twoHopRing()
	apart, swapped := events.SL2VL{0, 1}, events.SL2VL{1, 0}
	// SL 0 turns at switches 1 and 2, and SL 1 at 3 and 0. So the two meet on the links that leave 0 and 2.
	for name, test := range map[string]struct {
		maps []events.SL2VL
		want string
	}{
		"each SL has its VL":            {[]events.SL2VL{apart}, ""},
		"both share one":                {[]events.SL2VL{{3, 3}}, "credit loop on VL 3"},
		"the VL changes at each hop":    {[]events.SL2VL{apart, swapped}, ""},
		"one link keeps them apart":     {[]events.SL2VL{apart, {}, {}, {}}, ""},
		"they share where they meet":    {[]events.SL2VL{{0, 0}, apart, {1, 1}, apart}, "(VL 1)"},
		"an SL in use is dropped":       {[]events.SL2VL{{0, events.DropVL}}, "drops the packets"},
		"an SL that is unused may drop": {[]events.SL2VL{{0, 1, events.DropVL}}, ""},
	} {
		maps := ringMaps(g, test.maps...)
		gate := NewGate(g, clone(routes), dateline)
		gate.SetSL2VLs(maps)
		requireVerdict(t, name, gate.Complete(), test.want)
		report := CheckOnVLs(g, routes, PathSLsOf(g, dateline), maps)
		if report.Sound() != (test.want == "") {
			t.Errorf("%s: Check gives %+v", name, report)
		}
	}
}

func TestTwoSafeMapsCanLoopWhileTheyChange(t *testing.T) {
	g, routes := twoHopRing()
	gate := NewGate(g, routes, dateline)
	wantError(t, gate.ChangeSL2VLs(ringMaps(g, events.SL2VL{1, 0})), "old and new SL2VL maps")
	must(t, gate.Complete())
	for _, step := range []events.SL2VL{{2, 1}, {2, 0}, {1, 0}} {
		must(t, gate.ChangeSL2VLs(ringMaps(g, step)), gate.Complete())
	}
}

func TestMulticastIsProvedOnItsVL(t *testing.T) {
	g := graphOf(ring())
	gate := NewGate(g, upDown(g, 0, g.BlankRoutes()), nil)
	trees := fabric.Trees{1: entries(g, "- 2 23 3"), 2: entries(g, "2 23 3 -"), 3: entries(g, "3 - 2 23")}
	gate.SetMFTs(g, trees, 1)
	must(t, gate.Safe())
	wantError(t, gate.ChangeSL2VLs(ringMaps(g, events.SL2VL{})), "credit loop on VL 0")

	gate.SetSL2VLs(ringMaps(g, events.SL2VL{0, events.DropVL}))
	backbone, err := gate.ProveBackbone(g, entries(g, "23 23 3 2"), 1)
	must(t, err)
	wantError(t, backbone.Check(entries(g, "12 23 13 -"), twoAndASender(g)), "drops SL 1")
}

func TestCheckCountsVLsAfterMapping(t *testing.T) {
	g, routes := twoHopRing()
	for want, sl2vl := range map[int]events.SL2VL{2: {0, 0}, 4: {2, 3}} { // the other way round, SL n is VL n
		if got := CheckOnVLs(g, routes, PathSLsOf(g, dateline), ringMaps(g, sl2vl)).VLs; got != want {
			t.Errorf("with %v, traffic takes %d VLs, want %d", sl2vl, got, want)
		}
	}
}
