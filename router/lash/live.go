package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// maxLiveWaves bounds the waves that are spent on one stretch of moving live traffic without a pause.
const maxLiveWaves = 16

// moveTowards adds waves for as long as some live entry can change without a pause. Pending must have all the entries
// in which the routes differ.
func (sc *scheduler) moveTowards(routes fabric.Routes) {
	sc.aim = routes
	sc.pending = distinct(slices.DeleteFunc(sc.pending, sc.done))
	for wave := 0; wave < maxLiveWaves && sc.stuck() && sc.advance(); wave++ {
	}
}

// advance adds a wave of the pending entries that can safely change together, and says whether there were any.
func (sc *scheduler) advance() bool {
	t := sc.now
	var moving []entry
	var trial []flow
	for _, e := range sc.pending {
		if sc.ready(e) {
			diverted := through(t, e, sc.target(e))
			if t.vls.add(diverted) {
				moving, trial = append(moving, e), append(trial, diverted...)
			}
		}
	}
	t.written = nil
	for _, e := range sc.pending {
		if !t.settled(e) && !sc.liveFirst {
			sc.fill(e)
		} else if next, found := sc.next(e); found && t.settled(e) && sc.liveFirst {
			sc.fill(next)
		}
	}
	for _, e := range moving {
		t.vls.add(through(t, e, sc.target(e))) // cannot fail: each is part of a path that the VLs hold
		t.vls.remove(through(t, e, t.port(e)))
		t.set(e, sc.target(e))
	}
	t.vls.remove(trial)
	sc.write(t.written, sc.aim)
	sc.pending = slices.DeleteFunc(sc.pending, sc.done)
	return len(t.written) > 0
}

// ready says whether a live entry waits for no other.
func (sc *scheduler) ready(e entry) bool {
	next, found := sc.next(e)
	return sc.now.settled(e) && found && sc.onTarget(next)
}

// next returns the entry that follows this one in the target.
func (sc *scheduler) next(e entry) (next entry, found bool) {
	net := sc.now.net
	c := net.At(e.at, sc.target(e))
	if c == channels.None || net.Homes[e.lid].Switch == fabric.NoSwitch {
		return entry{}, false
	}
	return entry{net.Head[c], e.lid}, true
}

// onTarget says whether packets that come to an entry keep to the target from there on, and arrive.
func (sc *scheduler) onTarget(e entry) bool {
	for found := true; found; e, found = sc.next(e) {
		if !sc.done(e) || !sc.now.settled(e) {
			return false
		}
	}
	return true
}

// fill writes a blank entry, and the blank ones after it, if they lead to one that is on target and their paths fit.
func (sc *scheduler) fill(e entry) bool {
	if sc.now.settled(e) {
		return sc.onTarget(e)
	}
	next, found := sc.next(e)
	return found && sc.fill(next) && sc.now.settle(e, sc.target(e))
}

// through returns the flows that come to an entry, from the channel before it, as they would go on by a port.
func through(t *traffic, e entry, port events.Port) (flows []flow) {
	first := t.net.At(e.at, port)
	onward := t.path(path{first}, entry{t.net.Head[first], e.lid})
	add := func(source entry, p path) {
		if sl := t.slOf(source); sl != unassigned {
			flows = append(flows, flow{sl, p})
		}
	}
	add(e, onward)
	for _, feeder := range t.feeders(nil, e) {
		p := append(path{t.channel(feeder)}, onward...)
		for _, source := range t.upstream(feeder) {
			add(source, p)
		}
	}
	return flows
}
