package order

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Reconnect returns a connected order for a graph that has lost cables: o itself if that is still connected.
// Kept says that it allows every turn that o allows, so that no working path has to move.
//
// An orphan is a switch with no earlier neighbour. Turning one of its cables round, so that this neighbour
// comes first, forbids nothing: a forbidden turn needs two earlier neighbours. Where no cable can be turned
// alone, the order is grown anew along the old ranks, and some turns may be lost.
func (o *Order) Reconnect(g *fabric.Graph, parts []fabric.Switch) (connected *Order, kept bool) {
	for connected = o; ; {
		grounded, orphans := connected.ground(g, parts)
		if len(orphans) == 0 {
			return connected, true
		}
		connected = connected.attachOne(g, orphans, grounded)
		if connected == nil {
			return o.regrow(g), false
		}
	}
}

// ground finds the switches that can climb to the first of their part, and the orphans.
func (o *Order) ground(g *fabric.Graph, parts []fabric.Switch) (grounded []bool, orphans []fabric.Switch) {
	grounded = make([]bool, len(o.Switches))
	begun := make([]bool, len(o.Switches))
	for _, s := range o.Switches {
		links := g.Switches[s].Links
		grounded[s] = !begun[parts[s]] || slices.ContainsFunc(links, func(l fabric.Link) bool { return grounded[l.To] })
		begun[parts[s]] = true
		if !grounded[s] && !slices.ContainsFunc(links, func(l fabric.Link) bool { return o.Up(s, l.To) }) {
			orphans = append(orphans, s)
		}
	}
	return grounded, orphans
}

// attachOne gives some orphan a grounded neighbour for its parent, or returns nil.
func (o *Order) attachOne(g *fabric.Graph, orphans []fabric.Switch, grounded []bool) *Order {
	for _, orphan := range orphans {
		for _, link := range g.Switches[orphan].Links {
			if !grounded[link.To] {
				continue
			}
			turned := o.turn(g, orphan, link.To)
			if turned != nil {
				return turned
			}
		}
	}
	return nil
}

// turn moves the parent and all that it climbs to ahead of the orphan, which changes the direction of no other
// cable. It returns nil if one of those climbs to the orphan as well.
func (o *Order) turn(g *fabric.Graph, orphan, parent fabric.Switch) *Order {
	ahead := make([]bool, len(o.Switches))
	ahead[parent] = true
	for stack := []fabric.Switch{parent}; len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, link := range g.Switches[s].Links {
			if link.To == orphan && s != parent {
				return nil
			}
			if o.Up(s, link.To) && o.Up(link.To, orphan) && !ahead[link.To] {
				ahead[link.To], stack = true, append(stack, link.To)
			}
		}
	}
	front, back := slices.Clone(o.Switches[:o.rank[orphan]]), []fabric.Switch(nil)
	for _, s := range o.Switches[len(front):] {
		if ahead[s] {
			front = append(front, s)
		} else {
			back = append(back, s)
		}
	}
	return New(append(front, back...))
}

func (o *Order) regrow(g *fabric.Graph) *Order {
	depths := make(Depths, len(o.rank))
	for s, rank := range o.rank {
		depths[s] = int64(rank)
	}
	return Grow(g, depths, o.Switches[0])
}
