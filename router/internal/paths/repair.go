package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// RepairAll is what it takes to make a net's LFTs sound. The net's loads are those of the repaired LFTs, but
// the LFTs themselves are left as they were, since they are what the switches hold.
type Repair struct {
	Columns []schedule.Column
	New     []events.LID // of servers that had no sound entry at all
}

// RepairAll checks all the LFTs, which may hold anything. No entry may lead into a closed port.
func RepairAll(n *Net, closed fabric.PortSet) Repair {
	return repairDamage(n, findDamage(n, closed), n.tally)
}

// RepairLoss is Repair for LFTs that were sound until the touched switches lost cables. Its work grows with
// the damage alone. The new order must allow every turn that the old one did.
func RepairLoss(n *Net, after *fabric.Graph, parts, touched []fabric.Switch, o *order.Order) Repair {
	damaged := applyLoss(n, after, parts, touched)
	n.Order = o
	return repairDamage(n, damaged, func() {
		for _, w := range damaged {
			if n.serves[w.lid] {
				for _, s := range w.switches {
					n.carry(s, w.lid, n.servers[s])
				}
			}
		}
	})
}

// repairDamage first reconnects all switches with no regard for load. Once weigh has brought the loads up to date,
// it moves the reconnected traffic to where there is most room.
func repairDamage(n *Net, damaged []damage, weigh func()) (repair Repair) {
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
		for j, s := range w.switches {
			was[s] = held[i][j]
		}
		if n.serves[w.lid] {
			rebalanceEntries(n, w.lid, closed[i], was, pairs)
			if slices.Contains(w.switches, n.Graph.Homes[w.lid].Switch) {
				repair.New = append(repair.New, w.lid)
			}
		}
		column := takeBack(n, w, was)
		if len(column.Changes) > 0 {
			repair.Columns = append(repair.Columns, column)
		}
	}
	return repair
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

// takeBack restores the damaged entries, and returns how they had changed.
func takeBack(n *Net, w damage, held []events.Port) schedule.Column {
	column := schedule.Column{LID: w.lid, Changes: make([]schedule.Change, 0, len(w.switches))}
	for _, s := range w.switches {
		if entry := &n.Routes[s][w.lid]; *entry != held[s] {
			column.Changes = append(column.Changes, schedule.Change{Switch: s, Port: *entry})
			*entry = held[s]
		}
	}
	return column
}
