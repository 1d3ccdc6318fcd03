package paths

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// damage is the switches, in rising order, whose entries for one LID cannot be trusted.
type damage struct {
	lid      events.LID
	switches []fabric.Switch
}

// findDamage reads every entry, and returns the damage by rising LID.
//
// In its home's part an entry is sound if its path arrives and is legal. Any other entry, such as one for a
// host that left, leads nowhere but still carries packets. It may stay for that host's return while it is harmless.
func findDamage(n *Net, closed fabric.PortSet) []damage {
	return slices.Concat(cores.Split(len(n.Graph.Homes), func(from, to int) (damaged []damage) {
		next, sound := make([]fabric.Switch, len(n.Routes)), make([]bool, len(n.Routes))
		for lid := events.LID(from); int(lid) < to; lid++ {
			for s := range next {
				next[s] = n.next(fabric.Switch(s), lid)
			}
			home := n.Graph.Homes[lid]
			markSound(n, next, home, lid, sound)
			w := damage{lid: lid}
			for s := range fabric.Switch(len(next)) {
				if !sound[s] && (n.inPart(s, home) || closed.Has(s, n.Routes[s][lid]) || turnsBadly(n, s, next)) {
					w.switches = append(w.switches, s)
				}
			}
			if w.switches != nil {
				damaged = append(damaged, w)
			}
		}
		return damaged
	})...)
}

// markSound marks the sound entries: from the last switch to the first those that descend to the home, and then
// from the first to the last those that climb to a sound one.
func markSound(n *Net, next []fabric.Switch, home fabric.Home, lid events.LID, sound []bool) {
	clear(sound)
	if home.Switch == fabric.NoSwitch || n.Routes[home.Switch][lid] != home.Port {
		return
	}
	for _, s := range slices.Backward(n.Order.Switches) {
		sound[s] = s == home.Switch || next[s] != fabric.NoSwitch && sound[next[s]]
	}
	for _, s := range n.Order.Switches {
		sound[s] = sound[s] || next[s] != fabric.NoSwitch && n.Order.Up(s, next[s]) && sound[next[s]]
	}
}

func turnsBadly(n *Net, s fabric.Switch, next []fabric.Switch) bool {
	via := next[s]
	return via != fabric.NoSwitch && next[via] != fabric.NoSwitch && !n.Order.Allows(s, via, next[via])
}

// applyLoss moves a sound net on to a graph in which the touched switches have lost cables. It returns what findDamage
// would, but reads only the entries that lead to those cables, and it lifts the traffic of the damage.
func applyLoss(n *Net, after *fabric.Graph, parts, touched []fabric.Switch) []damage {
	removeServers(n, after, touched)
	var damaged []damage
	cut := cutEntries(n, after, touched)
	before := *n
	n.Graph = after
	for _, lid := range slices.Sorted(maps.Keys(cut)) {
		broken, home := n.upstream(cut[lid], lid), after.Homes[lid].Switch
		if n.serves[lid] {
			for _, s := range broken {
				before.carry(s, lid, -n.servers[s])
			}
		}
		broken = slices.DeleteFunc(broken, func(s fabric.Switch) bool { return parts[s] != parts[home] })
		if len(broken) > 0 {
			slices.Sort(broken)
			damaged = append(damaged, damage{lid, broken})
		}
	}
	n.parts = parts
	for _, s := range touched {
		n.cable(s)
	}
	if n.guessed {
		n.rate()
	}
	return damaged
}

// cutEntries returns, for each LID that remains, the switches that sent it into a cable that is lost.
func cutEntries(n *Net, after *fabric.Graph, touched []fabric.Switch) map[events.LID][]fabric.Switch {
	cut := map[events.LID][]fabric.Switch{}
	for _, s := range touched {
		if len(after.Switches[s].Links) == 0 && n.servers[s] == 0 {
			continue // nothing starts here, and nothing leads here any more
		}
		var lost [256]bool
		for _, link := range n.Graph.Switches[s].Links {
			lost[link.Port] = after.Next(s, link.Port) != link.To
		}
		for lid, port := range n.Routes[s] {
			if lost[port] && n.inPart(s, after.Homes[lid]) {
				cut[events.LID(lid)] = append(cut[events.LID(lid)], s)
			}
		}
	}
	return cut
}

// removeServers lifts the traffic to and from the servers that are no longer in the graph.
func removeServers(n *Net, after *fabric.Graph, touched []fabric.Switch) {
	for _, s := range touched {
		left := int64(0)
		for _, host := range n.Graph.Switches[s].Hosts {
			if n.serves[host.LID] && !after.Homes[host.LID].IsHost() {
				n.carryAll(host.LID, -1)
				n.serves[host.LID] = false
				left++
			}
		}
		if left == 0 {
			continue
		}
		for lid, serves := range n.serves {
			if serves {
				n.carry(s, events.LID(lid), -left)
			}
		}
		n.servers[s] -= left
	}
}
