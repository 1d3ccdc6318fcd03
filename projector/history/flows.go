package history

import (
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// flowTrails follow, through an incident on Ethernet, the flows that had a port and were not cut off before it.
type flowTrails struct {
	state    *ethernet.State
	wiring   *ethernet.Wiring
	names    ethernet.Names
	trails   []*trail
	bySender map[netip.Addr][]*trail
}

type trail struct {
	*ethernet.Flow
	job         *ethernet.Job
	first, last ethernet.Way
	turns       []int // the steps at which it was cut off, was back, was cut off…
}

func followFlows(s *ethernet.State) *flowTrails {
	f := &flowTrails{state: s, wiring: s.Wiring(), names: s.Names(), bySender: map[netip.Addr][]*trail{}}
	for flow := range s.Flows() {
		if way := f.wiring.Trace(flow); way.Port != 0 && way.Broke == "" {
			t := &trail{Flow: flow, job: s.Jobs[flow.Job], first: way, last: way}
			f.trails, f.bySender[flow.From] = append(f.trails, t), append(f.bySender[flow.From], t)
		}
	}
	return f
}

// retrace looks again at the flows that an event, which was just folded, may have touched.
func (f *flowTrails) retrace(event events.Event, step int) {
	trails := f.trails
	switch body := event.Body.(type) {
	case *events.Ethernet:
		f.wiring = f.state.Wiring()
	case *events.Delivered:
		trails = f.bySender[body.Host]
	}
	for _, t := range trails {
		way := t.first // once its job has ended, nothing more befalls it
		if f.state.Jobs[t.Job] == t.job {
			way = f.wiring.Trace(t.Flow)
		}
		if (way.Broke == "") != (t.last.Broke == "") {
			t.turns = append(t.turns, step)
		}
		t.last = way
	}
}

func (t *trail) cutOffAt(step int) bool {
	turns, _ := slices.BinarySearch(t.turns, step+1)
	return turns%2 == 1
}

func (t *trail) moved() bool {
	return t.last.Broke == "" && (t.first.Port != t.last.Port || !slices.Equal(t.first.Hops, t.last.Hops))
}

// measure counts a pair of hosts once, whichever of its flows were hit.
func (f *flowTrails) measure(focus *Focus, steps int) Impact {
	impact := Impact{cutOff: make([]int, steps)}
	for _, trails := range f.touched(focus) {
		some := func(test func(*trail) bool) int {
			if slices.ContainsFunc(trails, test) {
				return 1
			}
			return 0
		}
		impact.Affected += some(func(t *trail) bool { return len(t.turns) > 0 })
		impact.Lost += some(func(t *trail) bool { return t.last.Broke != "" })
		impact.Moved += some((*trail).moved)
		for step := range steps {
			impact.cutOff[step] += some(func(t *trail) bool { return t.cutOffAt(step) })
		}
		for _, t := range trails {
			if t.first.Port != t.last.Port {
				impact.Entries++
			}
		}
		if len(impact.Examples) < mostExamples {
			impact.Examples = append(impact.Examples, Pair{NamedPort{Name: f.names.Of(trails[0].From)}, NamedPort{Name: f.names.Of(trails[0].To)}})
		}
	}
	return impact
}

// touched returns the trails in focus that were cut off or moved, by pair.
func (f *flowTrails) touched(focus *Focus) (pairs [][]*trail) {
	places := map[events.Pair]int{}
	for _, t := range f.trails {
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
