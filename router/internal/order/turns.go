package order

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// turns counts the hosts' LIDs whose packets pass between each two ports of a switch, in either direction.
type turns struct {
	g       *fabric.Graph
	counts  [][]int32 // by switch, then both ports
	through []int64   // by switch: their sum
}

func (t *turns) between(s fabric.Switch, a, b events.Port) *int32 {
	return &t.counts[s][int(min(a, b))*len(t.g.Switches[s].Far)+int(max(a, b))]
}

func turnsOf(g *fabric.Graph, routes fabric.Routes) *turns {
	t := &turns{g: g, through: make([]int64, len(g.Switches))}
	entrance := make([][]events.Port, len(g.Switches)) // by switch and port: the port at the far end
	for s, v := range g.Switches {
		t.counts, entrance[s] = append(t.counts, make([]int32, len(v.Far)*len(v.Far))), make([]events.Port, len(v.Far))
		for _, link := range v.Links {
			entrance[s][link.Port] = link.ToPort
		}
	}
	c := column{g: g, routes: routes, fates: make([]fate, len(g.Switches))}
	for lid, home := range g.Homes {
		if home.IsHost() {
			c.eachTurn(events.LID(lid), func(from, via fabric.Switch) {
				*t.between(via, entrance[from][routes[from][lid]], routes[via][lid])++
				t.through[via]++
			})
		}
	}
	return t
}

func (t *turns) forbiddenBy(o *Order, via fabric.Switch) bool {
	links := t.g.Switches[via].Links
	for i, a := range links {
		for _, b := range links[:i] {
			if *t.between(via, a.Port, b.Port) > 0 && !o.Allows(a.To, via, b.To) {
				return true
			}
		}
	}
	return false
}

// A column follows all switches' entries for one LID, which may hold anything.
type column struct {
	g      *fabric.Graph
	routes fabric.Routes
	lid    events.LID
	fates  []fate // by switch
}

type fate uint8

const (
	untraced fate = iota
	lost
	arrives
	counted
)

// eachTurn visits once each hop of the hosts' working paths that is followed by another.
func (c *column) eachTurn(lid events.LID, visit func(from, via fabric.Switch)) {
	c.lid = lid
	clear(c.fates)
	home := c.g.Homes[lid].Switch
	c.fates[home] = counted
	for start := range fabric.Switch(len(c.fates)) {
		for s := start; c.g.Switches[start].Sends() && c.trace(s) == arrives; s = c.next(s) {
			c.fates[s] = counted
			if c.next(s) != home {
				visit(s, c.next(s))
			}
		}
	}
}

func (c *column) next(s fabric.Switch) fabric.Switch { return c.g.Next(s, c.routes[s][c.lid]) }

func (c *column) trace(s fabric.Switch) fate {
	if c.fates[s] == untraced {
		c.fates[s] = lost // which is also the answer for a forwarding loop
		if next := c.next(s); next != fabric.NoSwitch && c.trace(next) != lost {
			c.fates[s] = arrives
		}
	}
	return c.fates[s]
}
