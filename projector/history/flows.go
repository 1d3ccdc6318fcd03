package history

import (
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// flowPaths follow, through an incident on Ethernet, the flows that had a port and were not cut off before it.
type flowPaths struct {
	state    *ethernet.State
	wiring   *ethernet.Wiring
	names    ethernet.Names
	paths    []*flowPath
	bySender map[netip.Addr][]*flowPath
}

type flowPath struct {
	*ethernet.Flow
	job         *ethernet.Job
	first, last ethernet.Way
	turns       []int // the steps at which it was cut off, was back, was cut off…
}

func followFlows(s *ethernet.State) *flowPaths {
	f := &flowPaths{state: s, wiring: s.Wiring(), names: s.Names(), bySender: map[netip.Addr][]*flowPath{}}
	for flow := range s.Flows() {
		way := f.wiring.Trace(flow)
		if way.Port != 0 && way.Broke == "" {
			t := &flowPath{Flow: flow, job: s.Jobs[flow.Job], first: way, last: way}
			f.paths, f.bySender[flow.From] = append(f.paths, t), append(f.bySender[flow.From], t)
		}
	}
	return f
}

// retrace looks again at the flows that an event, which was just folded, may have touched.
func (f *flowPaths) retrace(event events.Event, step int) {
	paths := f.paths
	switch body := event.Body.(type) {
	case *events.Ethernet:
		f.wiring = f.state.Wiring()
	case *events.Delivered:
		paths = f.bySender[body.Host]
	}
	for _, t := range paths {
		way := t.first // once its job has ended, nothing more happens to it
		if f.state.Jobs[t.Job] == t.job {
			way = f.wiring.Trace(t.Flow)
		}
		if (way.Broke == "") != (t.last.Broke == "") {
			t.turns = append(t.turns, step)
		}
		t.last = way
	}
}

func (t *flowPath) cutOffAt(step int) bool {
	turns, _ := slices.BinarySearch(t.turns, step+1)
	return turns%2 == 1
}

func (t *flowPath) moved() bool {
	return t.last.Broke == "" && (t.first.Port != t.last.Port || !slices.Equal(t.first.Hops, t.last.Hops))
}

// measure counts a pair of hosts once, whichever of its flows were hit.
func (f *flowPaths) measure(focus *Focus, steps int) Impact {
	impact := Impact{cutOff: make([]int, steps)}
	for _, paths := range f.touched(focus) {
		some := func(test func(*flowPath) bool) int {
			if slices.ContainsFunc(paths, test) {
				return 1
			}
			return 0
		}
		impact.Affected += some(func(t *flowPath) bool { return len(t.turns) > 0 })
		impact.Lost += some(func(t *flowPath) bool { return t.last.Broke != "" })
		impact.Moved += some((*flowPath).moved)
		for step := range steps {
			impact.cutOff[step] += some(func(t *flowPath) bool { return t.cutOffAt(step) })
		}
		for _, t := range paths {
			if t.first.Port != t.last.Port {
				impact.Entries++
			}
		}
		if len(impact.Examples) < mostExamples {
			from, to := f.names.Of(paths[0].From), f.names.Of(paths[0].To)
			impact.Examples = append(impact.Examples, Pair{NamedPort{Name: from}, NamedPort{Name: to}})
		}
	}
	return impact
}

// touched returns the trails in focus that were cut off or moved, by pair.
func (f *flowPaths) touched(focus *Focus) (pairs [][]*flowPath) {
	places := map[events.Pair]int{}
	for _, t := range f.paths {
		if len(t.turns) == 0 && !t.moved() || !focus.roleAt(t.From).talksTo(focus.roleAt(t.To)) {
			continue
		}
		if _, seen := places[t.Pair]; !seen {
			places[t.Pair], pairs = len(pairs), append(pairs, nil)
		}
		pairs[places[t.Pair]] = append(pairs[places[t.Pair]], t)
	}
	return pairs
}
