package lash

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// maxDisplacements bounds the turns that one displacer may take out of use.
const maxDisplacements = 128

// A displacer makes room on a VL for a path that does not fit. It takes the least used turn out of each cycle that the
// path would close, by releasing the paths that make it. A turn grows dearer each time that it wins, so that two paths
// do not displace each other for ever.
type displacer struct {
	*draft
	wins map[vlTurn]int
	left int
	goal *vlStack // or nil: its turns are the last to be taken out
}

type vlTurn struct {
	sl   events.SL
	turn channels.Turn
}

func newDisplacer(d *draft) *displacer {
	return &displacer{draft: d, wins: map[vlTurn]int{}, left: maxDisplacements}
}

// makeRoom grows a tree as far as it goes, and joins one more switch to it by force.
func (d *displacer) makeRoom(lid events.LID, g *growth) bool {
	g.grow()
	if g.left > 0 {
		o := g.cheapestUnsafe()
		e, p := entry{d.net.Tail[o.channel], lid}, g.offered(o)
		if !d.clear(p, d.lfts.slOf(e)) || !d.lfts.settle(e, o.port) {
			return false
		}
	}
	d.missing[lid] = slices.DeleteFunc(d.missing[lid], d.lfts.settled)
	return true
}

func (d *displacer) clear(p path, sl events.SL) bool {
	for cycle := d.lfts.vls.on(sl).obstacle(p); cycle != nil; cycle = d.lfts.vls.on(sl).obstacle(p) {
		if d.left == 0 {
			return false
		}
		d.left--
		in, out := d.cheapestTurn(cycle, p, sl)
		for _, e := range d.makers(in, out, sl) {
			d.lfts.release(e)
		}
	}
	for j := 1; j < len(p); j++ {
		d.wins[vlTurn{sl, d.net.Turn(p[j-1], p[j])}]++
	}
	return true
}

// cheapestTurn chooses among the turns of a cycle that a path does not make itself.
func (d *displacer) cheapestTurn(cycle, p path, sl events.SL) (in, out channels.Channel) {
	lowest := math.MaxInt
	for j := 1; j < len(cycle); j++ {
		at := slices.Index(p, cycle[j])
		if at > 0 && p[at-1] == cycle[j-1] {
			continue
		}
		turn := d.net.Turn(cycle[j-1], cycle[j])
		wins := d.wins[vlTurn{sl, turn}]
		if d.goal != nil && d.goal.on(sl).uses[turn] > 0 {
			wins = maxDisplacements
		}
		if cost := int(d.lfts.vls.on(sl).uses[turn]) * (1 + 3*wins*wins); cost < lowest {
			lowest, in, out = cost, cycle[j-1], cycle[j]
		}
	}
	return in, out
}

// makers returns the entries at which the paths of an SL start that make a turn.
func (d *displacer) makers(in, out channels.Channel, sl events.SL) (sources []entry) {
	for _, port := range d.net.Ports[in] {
		for _, e := range d.lfts.entriesOn(d.net.Tail[in], port) {
			if d.lfts.channel(entry{d.net.Head[in], e.lid}) == out {
				sources = append(sources, d.lfts.upstream(e)...)
			}
		}
	}
	return slices.DeleteFunc(sources, func(e entry) bool { return d.lfts.slOf(e) != sl })
}
