package lash

import (
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// maxDetours bounds the drafts that are tried for a drain.
const maxDetours = 12

// detourDrained returns a change that leaves only the cables of rest in use and stops no pair, or nil. Its new
// paths fit on the VLs beside the old ones, which the long way round a ring does not while the ring is still closed.
func detourDrained(s *start, rest *channels.Net, record Record) *Change {
	if !slices.Contains(s.active, true) {
		return nil
	}
	confined, released := s.confinedTo(rest.Graph), map[events.LID][]bool{}
	for attempt := range maxDetours {
		d := newDraft(confined, nil, attempt)
		d.keep(released)
		if d.regrowBeside(s.held) && d.placeUnbound() {
			change := unscheduled(s, newRouting(rest, d.routes, d.sls, record), false)
			scheduleGently(s, change, rest.Graph)
			if change.seamless() {
				return change
			}
		}
		for _, lid := range d.blocked {
			released[lid] = d.releaseNeighbours(lid, released[lid])
		}
	}
	return nil
}

// releaseNeighbours adds to a set the neighbours of the switches that find no path to a LID. Their healthy paths may
// have to move to make room.
func (d *draft) releaseNeighbours(lid events.LID, set []bool) []bool {
	if set == nil {
		set = make([]bool, len(d.routes))
	}
	g := d.newGrowth(lid, 0)
	g.grow()
	for _, o := range slices.DeleteFunc(g.unsafe, g.taken) {
		set[d.net.Head[o.channel]] = true
	}
	g.undo()
	return set
}

// regrowBeside finds the missing entries in rounds. A LID's old paths stay on their VLs until the end of the round
// in which it gets new ones, so those that detour first can open a ring for the rest.
func (d *draft) regrowBeside(old fabric.Routes) bool {
	waiting, lingering := d.incomplete(), map[events.LID][]flow{}
	for _, lid := range waiting {
		lingering[lid] = d.displaced(column{d.net, old, lid})
		if !addFlows(lingering[lid]) {
			return false
		}
	}
	for round := 0; round < maxLiveWaves && len(waiting) > 0; round++ {
		var moved, stuck []events.LID
		for _, lid := range waiting {
			d.regrowOnVLs(lid)
			if d.missing[lid] == 0 {
				moved = append(moved, lid)
			} else {
				stuck = append(stuck, lid)
			}
		}
		waiting = stuck
		if len(moved) == 0 {
			break
		}
		for _, lid := range moved {
			removeFlows(lingering[lid])
		}
	}
	d.blocked = waiting
	return len(waiting) == 0
}

// incomplete returns the LIDs that lack entries. Those that go first can shut others out, so each later attempt
// has its own order.
func (d *draft) incomplete() []events.LID {
	lids := slices.DeleteFunc(slices.Concat(d.start.lids...), func(lid events.LID) bool { return d.missing[lid] == 0 })
	if d.attempt > 0 {
		random := rand.New(rand.NewPCG(uint64(d.attempt), 0))
		random.Shuffle(len(lids), func(i, j int) { lids[i], lids[j] = lids[j], lids[i] })
	}
	return lids
}

// displaced returns the working paths of a column that the draft has not kept.
func (d *draft) displaced(old column) (flows []flow) {
	home := old.home()
	order, _ := old.trace()
	for _, from := range order[1:] {
		pair := pairOf(from, home.Switch)
		if home.IsHost() && d.bound(pair) && !d.settled(from, old.lid) {
			flows = append(flows, flow{d.vls.on(d.sls.of(pair)), from, old.path(nil, from)})
		}
	}
	return flows
}
