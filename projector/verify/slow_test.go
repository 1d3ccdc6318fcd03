package verify

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// slow answers the verifier's questions from their definitions, with no thought for speed.
type slow struct {
	*fabric.Graph
	choices []fabric.Routes // each switch may forward by any of these
}

type hop struct {
	from fabric.Switch
	port events.Port
	lane events.SL
}

// path returns the hops between switches by the first choice of routes, and whether the packet arrives.
func (o slow) path(s fabric.Switch, lid int) (hops []hop, arrives bool) {
	for len(hops) <= len(o.Switches) {
		port := o.choices[0][s][lid]
		if o.Next(s, port) == fabric.NoSwitch {
			return hops, o.Homes[lid] == fabric.Home{Switch: s, Port: port}
		}
		hops, s = append(hops, hop{from: s, port: port}), o.Next(s, port)
	}
	return hops, false
}

func (o slow) partOf(s fabric.Switch) []fabric.Switch {
	part := []fabric.Switch{s}
	for i := 0; i < len(part); i++ {
		for _, link := range o.Switches[part[i]].Links {
			if !slices.Contains(part, link.To) {
				part = append(part, link.To)
			}
		}
	}
	return part
}

func (o slow) allArrive() bool {
	for lid, home := range o.Homes {
		if home.Switch == fabric.NoSwitch {
			continue
		}
		for _, s := range o.partOf(home.Switch) {
			if _, arrives := o.path(s, lid); !arrives {
				return false
			}
		}
	}
	return true
}

// hopsFrom returns the ways in which a switch may pass a packet to another.
func (o slow) hopsFrom(s fabric.Switch, lid int, lane events.SL) (hops []hop) {
	for _, routes := range o.choices {
		if o.Next(s, routes[s][lid]) != fabric.NoSwitch {
			hops = append(hops, hop{s, routes[s][lid], lane})
		}
	}
	return hops
}

// waits holds the turns that packets make.
type waits map[hop][]hop

// send adds the turns of a packet, wherever it may go.
func (o slow) send(w waits, from fabric.Switch, lid int, lane events.SL) {
	hops := o.hopsFrom(from, lid, lane)
	for i := 0; i < len(hops); i++ {
		for _, next := range o.hopsFrom(o.Next(hops[i].from, hops[i].port), lid, lane) {
			if !slices.Contains(w[hops[i]], next) {
				w[hops[i]] = append(w[hops[i]], next)
			}
			if !slices.Contains(hops, next) {
				hops = append(hops, next)
			}
		}
	}
}

// cyclic removes hops that wait for nothing, until only those behind a cycle are left.
func (w waits) cyclic() bool {
	for size := -1; size != len(w); {
		size = len(w)
		maps.DeleteFunc(w, func(_ hop, nexts []hop) bool {
			return !slices.ContainsFunc(nexts, func(next hop) bool { return w[next] != nil })
		})
	}
	return len(w) > 0
}

// canDeadlock is for packets to the given homes: from every switch if there are no levels, or else from hosts.
func (o slow) canDeadlock(homes []fabric.Home, levels ...fabric.SLs) bool {
	w := waits{}
	for lid, home := range homes {
		if !home.IsHost() {
			continue
		}
		for s, vertex := range o.Switches {
			if len(levels) == 0 {
				o.send(w, fabric.Switch(s), lid, 0)
			}
			for _, choice := range levels {
				if len(vertex.Hosts) > 0 {
					o.send(w, fabric.Switch(s), lid, levelOf(choice, fabric.Switch(s), home.Switch))
				}
			}
		}
	}
	return w.cyclic()
}

func levelOf(levels fabric.SLs, from, to fabric.Switch) events.SL {
	if levels == nil {
		return 0
	}
	return levels[from][to]
}

func (o slow) canCircle(homes []fabric.Home) bool {
	for lid, home := range homes {
		if home.Switch == fabric.NoSwitch {
			continue
		}
		w := waits{}
		for s := range o.Switches {
			o.send(w, fabric.Switch(s), lid, 0)
		}
		if w.cyclic() {
			return true
		}
	}
	return false
}

// figures goes through all pairs.
func (o slow) figures() (unreachable, unmanageable, maxLoad int) {
	load := map[hop]int{}
	for home, vertex := range o.Switches {
		for _, to := range vertex.Hosts {
			for _, s := range o.partOf(fabric.Switch(home)) {
				if _, arrives := o.path(fabric.Switch(home), int(o.Switches[s].LID)); !arrives {
					unmanageable++
				}
				hops, arrives := o.path(s, int(to.LID))
				if !arrives {
					unmanageable++
				}
				for _, from := range o.Switches[s].Hosts {
					if !arrives && from != to {
						unreachable++
					}
					for _, hop := range hops {
						if arrives && !from.InSwitch && !to.InSwitch {
							load[hop]++
							maxLoad = max(maxLoad, load[hop])
						}
					}
				}
			}
		}
	}
	return unreachable, unmanageable, maxLoad
}
