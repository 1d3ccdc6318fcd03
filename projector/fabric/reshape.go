package fabric

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Widen makes room for at least this many LIDs in Homes, and so in Routes.
func (g *Graph) Widen(entries int) {
	for len(g.Homes) < entries {
		g.Homes = append(g.Homes, Home{Switch: NoSwitch})
	}
}

// Updated returns the graph of the cables that both their ends report. It is made from this one, which may be empty,
// by reading only some nodes: all that have changed, and their peers. Homes does not shrink.
func (g *Graph) Updated(t *Topology, lidOf Addresses, touched []events.GUID) *Graph {
	after := &Graph{slices.Clone(g.Switches), slices.Clone(g.Homes)}
	after.Widen(1)
	gone := map[events.GUID]bool{}
	for _, guid := range touched {
		s, node := g.Find(guid), t.Nodes[guid]
		isSwitch := node != nil && node.IsSwitch()
		if s == NoSwitch {
			if isSwitch {
				after.Switches = append(after.Switches, Vertex{GUID: guid})
			}
			continue
		}
		after.setHome(g.Switches[s].Range(), Home{Switch: NoSwitch})
		for _, host := range g.Switches[s].Hosts {
			after.setHome(host.Range(), Home{Switch: NoSwitch})
		}
		if !isSwitch {
			gone[guid] = true
		}
	}
	if len(gone) > 0 || len(after.Switches) > len(g.Switches) {
		after.Switches = slices.DeleteFunc(after.Switches, func(v Vertex) bool { return gone[v.GUID] })
		slices.SortFunc(after.Switches, func(a, b Vertex) int { return cmp.Compare(a.GUID, b.GUID) })
		after.renumber(Renumbering(g, after))
	}
	for _, s := range after.findAll(touched...) {
		after.describe(s, t.Nodes[after.Switches[s].GUID], t, lidOf, reportedByBoth)
	}
	return after
}

func (g *Graph) renumber(to Numbers) {
	for s := range g.Switches {
		v := &g.Switches[s]
		v.Links, v.Far = slices.Clone(v.Links), slices.Clone(v.Far)
		for i := range v.Links {
			v.Links[i].To = to[v.Links[i].To]
		}
		for port, far := range v.Far {
			v.Far[port] = to.Of(far)
		}
	}
	for lid := range g.Homes {
		g.Homes[lid] = to.Home(g.Homes[lid])
	}
}

// Numbers gives each switch of one graph its index in another, or NoSwitch.
type Numbers []Switch

// Renumbering returns the indexes that the switches of one graph have in another.
func Renumbering(from, to *Graph) Numbers {
	numbers, next := make(Numbers, len(from.Switches)), 0
	for s := range numbers {
		guid := from.Switches[s].GUID
		for next < len(to.Switches) && to.Switches[next].GUID < guid {
			next++
		}
		numbers[s] = NoSwitch
		if next < len(to.Switches) && to.Switches[next].GUID == guid {
			numbers[s] = Switch(next)
		}
	}
	return numbers
}

// Of renumbers a switch, which may be NoSwitch.
func (n Numbers) Of(s Switch) Switch {
	if s == NoSwitch {
		return NoSwitch
	}
	return n[s]
}

// Home renumbers a home. One on a switch that is gone is none.
func (n Numbers) Home(home Home) Home {
	home.Switch = n.Of(home.Switch)
	if home.Switch == NoSwitch {
		home.Port = 0
	}
	return home
}

// Keep says whether they change nothing, given the graph that they lead to.
func (n Numbers) Keep(to *Graph) bool {
	return len(n) == len(to.Switches) && !slices.Contains(n, NoSwitch)
}

// SameCables says whether two vertices have the same cables to switches. That is quick for one that a graph has taken
// from another.
func (v *Vertex) SameCables(other *Vertex) bool {
	return same(v.Links, other.Links) && same(v.Far, other.Far)
}

func same[T comparable](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// Prune takes out the cables that only one of their ends reports, and says whether there were any.
func (g *Graph) Prune(t *Topology) (pruned bool) {
	for s := range Switch(len(g.Switches)) {
		v := &g.Switches[s]
		oneSided := func(port events.Port, far events.PortID) bool {
			if t.Port(far).Peer == (events.PortID{Node: v.GUID, Port: port}) {
				return false
			}
			pruned, v.Far[port] = true, NoSwitch
			return true
		}
		v.Links = slices.DeleteFunc(v.Links, func(l Link) bool {
			return oneSided(l.Port, events.PortID{Node: g.Switches[l.To].GUID, Port: l.ToPort})
		})
		v.Hosts = slices.DeleteFunc(v.Hosts, func(h Host) bool {
			g.setHome(h.Range(), Home{Switch: NoSwitch})
			return oneSided(h.SwitchPort, h.PortID)
		})
	}
	for s, v := range g.Switches {
		for _, host := range v.Hosts {
			g.setHome(host.Range(), Home{Switch(s), host.SwitchPort})
		}
	}
	return pruned
}
