package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// maxSidesteps bounds the detours that are tried on the way to a change's routes.
const maxSidesteps = 6

// scheduleByDetours orders a change so that it stops no working path, and says whether it could.
//
// When a ring closes again, the paths that went the long way round and those that are to replace them often make a
// credit loop together, so that none can move first. A third path, such as through the next ring, can fit beside both.
func scheduleByDetours(s *start, change *Change) bool {
	sc := moveLive(s, change)
	for attempt := 0; attempt < maxSidesteps && sc.stuck(); attempt++ {
		sc.moveTowards(sc.sidestep(attempt))
		sc.moveTowards(change.Routes)
	}
	sc.finish()
	return change.Paused == 0
}

func (sc *scheduler) moveTowards(routes fabric.Routes) {
	sc.aim = routes
	sc.findPending()
	live := newTraffic(sc)
	if live != nil {
		live.move()
	}
}

// sidestep returns the present LFTs with other paths in place of the pending ones, for each LID that has paths which
// fit on their VLs both beside the present ones and beside the change's.
func (sc *scheduler) sidestep(attempt int) fabric.Routes {
	released := map[events.LID][]bool{}
	for _, e := range sc.pending {
		if released[e.lid] == nil {
			released[e.lid] = make([]bool, len(sc.now))
		}
		released[e.lid][e.at] = true
	}
	d := newDraft(sc.midway(), nil, attempt)
	d.later = &vlStack{net: sc.net}
	load(sc.start, d.later, sc.change.Routes, sc.change.SLs) // they fit, or the change would not have been made
	d.keep(released)
	d.regrowBeside(sc.now)
	routes := make(fabric.Routes, len(sc.now))
	for at := range routes {
		routes[at] = slices.Clone(sc.now[at])
		for lid := range released {
			if d.missing[lid] == 0 {
				routes[at][lid] = d.routes[at][lid]
			}
		}
	}
	return routes
}

// midway returns the start as the waves so far leave it, with every pair bound to the change's SL.
func (sc *scheduler) midway() *start {
	s := *sc.start
	s.held, s.sls = sc.now, pairSLs(sc.change.SLs)
	s.active, s.untrusted = make([]bool, len(s.held)), make([]bool, len(s.held))
	for at := range fabric.Switch(len(s.held)) {
		s.active[at] = hasHosts(s.net.Graph, at)
	}
	return &s
}
