package fabric

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Widen makes room for at least this many LIDs in Homes, and so in Routes.
func (g *Graph) Widen(entries int) {
	for len(g.Homes) < entries {
		g.Homes = append(g.Homes, Home{Switch: NoSwitch})
	}
}

// Without returns the graph after these switches lost cables, as the topology now shows. Indexes and the
// length of Homes stay, so a switch that is gone remains as a vertex with no links and no LID.
func (g *Graph) Without(touched []Switch, t *Topology, lidOf Addresses) *Graph {
	after := &Graph{slices.Clone(g.Switches), slices.Clone(g.Homes)}
	for _, s := range touched {
		was := g.Switches[s]
		after.setHome(was.Range(), Home{Switch: NoSwitch})
		for _, host := range was.Hosts {
			after.setHome(host.Range(), Home{Switch: NoSwitch})
		}
		if node := t.Nodes[was.GUID]; node != nil {
			after.describe(s, node, t, lidOf, anyCable)
		} else {
			after.Switches[s] = Vertex{GUID: was.GUID, Far: slices.Repeat([]Switch{NoSwitch}, len(was.Far))}
		}
	}
	return after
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
