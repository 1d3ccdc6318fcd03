package verify

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Values of tracer.hops that are not the length of a path.
const (
	untraced int32 = -1
	lost     int32 = math.MaxInt32
)

// tracer follows the paths from all switches to one LID, and steps through each switch once.
type tracer struct {
	*wiring
	ports  []events.Port   // by switch: its entry
	onward []fabric.Switch // by switch: where that leads
	hops   []int32         // by switch: the cables between switches on its path, or lost
	order  []fabric.Switch // those that arrive by way of another switch, each after that one
	path   []fabric.Switch
}

func newTracer(w *wiring) *tracer {
	n := w.switches()
	return &tracer{wiring: w, ports: make([]events.Port, n), onward: make([]fabric.Switch, n), hops: make([]int32, n)}
}

func (t *tracer) trace(routes fabric.Routes, lid events.LID, home fabric.Home) {
	ports, onward, hops := t.ports[:len(routes)], t.onward[:len(routes)], t.hops[:len(routes)]
	for s, row := range routes { // alone in its loop, so that the cache misses overlap
		ports[s] = row[lid]
	}
	for s, port := range ports {
		onward[s], hops[s] = t.next(fabric.Switch(s), port), untraced
	}
	if ports[home.Switch] == home.Port {
		hops[home.Switch] = 0
	}
	t.order = t.order[:0]
	for s, next := range onward {
		switch {
		case hops[s] != untraced:
		case next != fabric.NoSwitch && hops[next] != untraced && hops[next] != lost: // by far the usual case
			hops[s], t.order = hops[next]+1, append(t.order, fabric.Switch(s))
		default:
			t.follow(fabric.Switch(s))
		}
	}
}

// longest returns, by switch, the most hops to any LID of the range that begins at this one.
func (t *tracer) longest(g *fabric.Graph, routes fabric.Routes, lid events.LID) []int32 {
	t.trace(routes, lid, g.Homes[lid])
	for lid++; int(lid) < len(g.Homes) && g.IsAlias(lid); lid++ {
		earlier := slices.Clone(t.hops)
		t.trace(routes, lid, g.Homes[lid])
		for s, hops := range earlier {
			t.hops[s] = max(t.hops[s], hops)
		}
	}
	return t.hops
}

// follow walks until it meets a traced switch. Those on the way count as lost meanwhile, which settles loops.
func (t *tracer) follow(s fabric.Switch) {
	t.path = t.path[:0]
	for ; s != fabric.NoSwitch && t.hops[s] == untraced; s = t.onward[s] {
		t.hops[s], t.path = lost, append(t.path, s)
	}
	if s == fabric.NoSwitch || t.hops[s] == lost {
		return
	}
	for _, earlier := range slices.Backward(t.path) {
		t.hops[earlier], t.order = t.hops[t.onward[earlier]]+1, append(t.order, earlier)
	}
}
