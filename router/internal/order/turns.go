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
	tracer, counted := fabric.NewTracer(g, routes), make([]bool, len(g.Switches))
	for lid, home := range g.Homes {
		if !home.IsHost() {
			continue
		}
		home.Port = routes[home.Switch][lid] // packets make their turns even if the last entry is wrong
		tracer.SetDestination(events.LID(lid), home)
		clear(counted)
		counted[home.Switch] = true
		for from := range fabric.Switch(len(counted)) {
			for sends := g.Switches[from].Sends(); sends && !counted[from] && tracer.Arrives(from); {
				port, via := tracer.Next(from)
				if via != home.Switch {
					*t.between(via, entrance[from][port], routes[via][lid])++
					t.through[via]++
				}
				counted[from], from = true, via
			}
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
