package order

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Grow returns a connected order that starts at one switch and otherwise follows the depths as far as it can.
//
// It places the first switch and its ancestors, breadth first. Then, again and again, it places the highest
// switch next to those placed, and its ancestors. A tree has many tops and they are not neighbours, so no
// connected order can start with them all; one that starts at a leaf still allows every path that climbs and
// then descends, and adds a way between the tops through that leaf. Other parts start at their highest switch.
func Grow(g *fabric.Graph, depths Depths, first fabric.Switch) *Order {
	growth := growth{g: g, depths: depths, placed: make([]bool, len(depths)), met: make([]bool, len(depths))}
	for _, start := range append([]fabric.Switch{first}, depths.Highest()...) {
		for growth.climb(start); len(growth.border) > 0; {
			growth.climb(growth.takeHighest())
		}
	}
	return New(growth.order)
}

type growth struct {
	g           *fabric.Graph
	depths      Depths
	order       []fabric.Switch
	border      []fabric.Switch // neighbours of the placed switches: highest first, then as they were met
	placed, met []bool
}

// climb places a switch and its ancestors, unless it has a place.
func (w *growth) climb(from fabric.Switch) {
	next := len(w.order)
	for w.place(from); next < len(w.order); next++ {
		s := w.order[next]
		for _, link := range w.g.Switches[s].Links {
			if w.depths[link.To] < w.depths[s] {
				w.place(link.To)
			} else {
				w.meet(link.To)
			}
		}
	}
}

func (w *growth) place(s fabric.Switch) {
	if !w.placed[s] {
		w.placed[s], w.met[s], w.order = true, true, append(w.order, s)
	}
}

func (w *growth) meet(s fabric.Switch) {
	if w.met[s] {
		return
	}
	at := len(w.border)
	for at > 0 && w.depths[w.border[at-1]] > w.depths[s] {
		at--
	}
	w.met[s], w.border = true, slices.Insert(w.border, at, s)
}

func (w *growth) takeHighest() fabric.Switch {
	s := w.border[0]
	w.border = w.border[1:]
	return s
}
