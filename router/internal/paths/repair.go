package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Mend is LFTs that may hold anything, and the fabric that they are to fit.
type Mend struct {
	Graph     *fabric.Graph
	Parts     []fabric.Switch // the graph's
	Order     *order.Order
	Reordered bool // it is not the one on record
	Held      fabric.Routes
	Closed    fabric.PortSet // no entry may lead into these
	Baseline  *projector.Baseline
	Gains     Gains

	// Last, if not nil, had sound LFTs, from which the held ones differ by Drift. It saves time, and changes no result.
	Last  *Net
	Drift fabric.Drift
}

// Gains is what has come, or come back, since the last completed plan.
type Gains struct {
	Ports fabric.PortSet  // at both ends of cables between switches
	Ends  []fabric.Switch // those that have such ports, rising
	LIDs  []events.LID    // of hosts, rising
	New   fabric.PortSet  // those of Ports that the baseline has never used
}

// Add takes in a cable.
func (gains *Gains) Add(g *fabric.Graph, s fabric.Switch, link fabric.Link) {
	gains.Ports = gains.Ports.With(g, s, link.Port).With(g, link.To, link.ToPort)
	for _, end := range []fabric.Switch{s, link.To} {
		at, listed := slices.BinarySearch(gains.Ends, end)
		if !listed {
			gains.Ends = slices.Insert(gains.Ends, at, end)
		}
	}
}

// Growth is those gains for which the baseline has no routes.
type Growth struct {
	Cables bool
	Hosts  int
}

// Do returns a net whose LFTs are sound. They are the held ones, edited in place until the net's TakeBack.
//
// Entries go back to the baseline where they can. Of the others only unsound ones change, and those that it takes to
// give the gains their share.
func (m *Mend) Do() (*Net, Growth) {
	n := bareNet(m.Graph, m.Order, m.Held, m.Parts)
	n.closed, n.journal = m.Closed, &journal{rerouted: map[events.LID]bool{}}
	returns := findReturns(m)
	isBlank := func(s fabric.Switch) bool { return schedule.Blank(m.Held[s : s+1]) }
	routed := slices.DeleteFunc(slices.Clone(m.Gains.Ends), isBlank) // the others are about to get shortest paths
	var suspects []damage
	inherited := false
	if m.Last != nil {
		suspects, inherited = inherit(n, m.Last, m.Drift, returns)
	}
	weigh := func() { n.carrySuspects(suspects) }
	if !inherited {
		n.lay()
		suspects, weigh = everything(m.Graph), n.tally
	}
	for _, r := range returns {
		n.set(r.Switch, r.LID, r.Is)
	}
	newHosts := repairDamage(n, findDamage(n, suspects), weigh)
	share(n, m, routed, newHosts)
	return n, Growth{Cables: m.Gains.New != nil, Hosts: len(newHosts)}
}

// repairDamage first reconnects all switches with no regard for load. Once weigh has brought the loads up to date,
// it moves the reconnected traffic to where there is most room. It returns the servers that had no sound entry at all.
func repairDamage(n *Net, damaged []damage, weigh func()) (newHosts []events.LID) {
	connector := connector{net: n, marks: make([]mark, len(n.Routes))}
	held, closed := make([][]events.Port, len(damaged)), make([][]fabric.Switch, len(damaged))
	for i, w := range damaged {
		held[i] = make([]events.Port, len(w.switches))
		for j, s := range w.switches {
			held[i][j] = n.Routes[s][w.lid]
		}
		closed[i] = connector.reconnect(w)
	}
	weigh()
	pairs, was := make([]int64, len(n.Routes)), make([]events.Port, len(n.Routes))
	for i, w := range damaged {
		isNew := slices.Contains(w.switches, n.Graph.Homes[w.lid].Switch)
		if isNew {
			n.journal.rerouted[w.lid] = true
		}
		if isNew && n.serves[w.lid] {
			newHosts = append(newHosts, w.lid)
		} else if n.serves[w.lid] {
			for j, s := range w.switches {
				was[s] = held[i][j]
			}
			rebalanceEntries(n, w.lid, closed[i], was, pairs)
		}
	}
	return newHosts
}

// rebalanceEntries makes the best move of each reconnected entry that carries traffic. One that is still as the switch
// holds it costs a packet to change, so it moves only for a clear gain.
func rebalanceEntries(n *Net, lid events.LID, nearestFirst []fabric.Switch, held []events.Port, pairs []int64) {
	n.flows(nearestFirst, lid, pairs)
	for _, s := range nearestFirst {
		if pairs[s] == 0 {
			continue
		}
		m, found := bestMove(n, s, lid, pairs[s])
		if found && (n.Routes[s][lid] != held[s] || m.is.peak < m.was.peak-m.was.peak/32) {
			commit(n, m)
		}
	}
}
