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
	maps    []fabric.SL2VLs // each port may hold its map from any of these
	tree    fabric.Tree     // of multicast
	treeSL  events.SL
}

// vls returns those on which a port may send an SL.
func (o slow) vls(port events.PortID, sl events.SL) (vls []events.VL) {
	if len(o.maps) == 0 {
		return []events.VL{events.VL(sl)}
	}
	for _, maps := range o.maps {
		sl2vl, mapped := maps[port]
		if !mapped {
			vls = append(vls, events.VL(sl))
		} else if sl2vl[sl] != events.DropVL {
			vls = append(vls, sl2vl[sl])
		}
	}
	return vls
}

// hopsBy returns a hop for each VL on which a packet may leave a port for another switch.
func (o slow) hopsBy(s fabric.Switch, port events.Port, sl events.SL) (hops []hop) {
	for _, vl := range o.vls(events.PortID{Node: o.Switches[s].GUID, Port: port}, sl) {
		if o.Next(s, port) != fabric.NoSwitch {
			hops = append(hops, hop{s, port, vl})
		}
	}
	return hops
}

// dropped counts the pairs of hosts whose route arrives, and has a port that drops their SL.
func (o slow) dropped(sls fabric.SLs) (pairs int) {
	for lid, home := range o.Homes {
		for s := range fabric.Switch(len(o.Switches)) {
			hops, arrives := o.path(s, lid)
			for _, from := range o.Switches[s].Hosts {
				if !home.IsHost() || !arrives || int(from.LID) == lid {
					continue
				}
				ports := []events.PortID{from.PortID, {Node: o.Switches[home.Switch].GUID, Port: home.Port}}
				for _, hop := range hops {
					ports = append(ports, events.PortID{Node: o.Switches[hop.from].GUID, Port: hop.port})
				}
				sl := slOf(sls, s, home.Switch)
				if slices.ContainsFunc(ports, func(port events.PortID) bool { return o.vls(port, sl) == nil }) {
					pairs++
				}
			}
		}
	}
	return pairs
}

// flood adds the turns of multicast: from each cable of the tree to every other.
func (o slow) flood(w waits) {
	for s, vertex := range o.Switches {
		for _, link := range vertex.Links {
			if !o.tree[vertex.GUID].Has(link.Port) {
				continue
			}
			for _, in := range o.hopsBy(fabric.Switch(s), link.Port, o.treeSL) {
				for port := range o.tree[o.Switches[link.To].GUID].All() {
					if port != link.ToPort {
						w[in] = append(w[in], o.hopsBy(link.To, port, o.treeSL)...)
					}
				}
			}
		}
	}
}

type hop struct {
	from fabric.Switch
	port events.Port
	vl   events.VL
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
func (o slow) hopsFrom(s fabric.Switch, lid int, sl events.SL) (hops []hop) {
	for _, routes := range o.choices {
		hops = append(hops, o.hopsBy(s, routes[s][lid], sl)...)
	}
	return hops
}

// waits holds the turns that packets make.
type waits map[hop][]hop

// send adds the turns of a packet, wherever it may go.
func (o slow) send(w waits, from fabric.Switch, lid int, sl events.SL) {
	hops := o.hopsFrom(from, lid, sl)
	for i := 0; i < len(hops); i++ {
		for _, next := range o.hopsFrom(o.Next(hops[i].from, hops[i].port), lid, sl) {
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

// canDeadlock is for packets to the given homes: from every switch if there are no SLs, or else from hosts.
func (o slow) canDeadlock(homes []fabric.Home, sls ...fabric.SLs) bool {
	w := waits{}
	for lid, home := range homes {
		if !home.IsHost() {
			continue
		}
		for s, vertex := range o.Switches {
			if len(sls) == 0 {
				o.send(w, fabric.Switch(s), lid, 0)
			}
			for _, choice := range sls {
				if len(vertex.Hosts) > 0 {
					o.send(w, fabric.Switch(s), lid, slOf(choice, fabric.Switch(s), home.Switch))
				}
			}
		}
	}
	o.flood(w)
	return w.cyclic()
}

func slOf(sls fabric.SLs, from, to fabric.Switch) events.SL {
	if sls == nil {
		return 0
	}
	return sls[from][to]
}

func (o slow) canLoop(homes []fabric.Home) bool {
	o.maps = nil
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
