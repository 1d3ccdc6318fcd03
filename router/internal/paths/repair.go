package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Repair is what it takes to make a net's tables sound. The net's loads are those of the repaired tables, but
// the tables themselves are left as they were, since they are what the switches hold.
type Repair struct {
	Columns []schedule.Column
	New     []events.LID // of servers that had no sound entry at all
}

// Repair checks all the tables, which may hold anything. No entry may lead into a silent port.
func (n *Net) Repair(silent fabric.PortSet) Repair {
	return n.treat(n.survey(silent), n.tally)
}

// RepairLoss is Repair for tables that were sound until the touched switches lost cables. Its work grows with
// the damage alone. The new order must allow every turn that the old one did.
func (n *Net) RepairLoss(after *fabric.Graph, parts, touched []fabric.Switch, o *order.Order) Repair {
	wounds := n.lose(after, parts, touched)
	n.Order = o
	return n.treat(wounds, func() {
		for _, w := range wounds {
			if n.serves[w.lid] {
				for _, s := range w.switches {
					n.carry(s, w.lid, n.servers[s])
				}
			}
		}
	})
}

// treat first reconnects every wound with no regard for load. Once weigh has brought the loads up to date, it
// moves the reconnected traffic to where there is most room.
func (n *Net) treat(wounds []wound, weigh func()) (repair Repair) {
	connector := connector{Net: n, marks: make([]mark, len(n.Routes))}
	held, closed := make([][]events.Port, len(wounds)), make([][]fabric.Switch, len(wounds))
	for i, w := range wounds {
		held[i] = make([]events.Port, len(w.switches))
		for j, s := range w.switches {
			held[i][j] = n.Routes[s][w.lid]
		}
		closed[i] = connector.reconnect(w)
	}
	weigh()
	pairs, was := make([]int64, len(n.Routes)), make([]events.Port, len(n.Routes))
	for i, w := range wounds {
		for j, s := range w.switches {
			was[s] = held[i][j]
		}
		if n.serves[w.lid] {
			n.settle(w.lid, closed[i], was, pairs)
			if slices.Contains(w.switches, n.Graph.Homes[w.lid].Switch) {
				repair.New = append(repair.New, w.lid)
			}
		}
		if column := n.takeBack(w, was); len(column.Changes) > 0 {
			repair.Columns = append(repair.Columns, column)
		}
	}
	return repair
}

// settle makes the best move of each reconnected entry that carries traffic. One that is still as the switch
// holds it costs a packet to change, so it moves only for a clear gain.
func (n *Net) settle(lid events.LID, nearestFirst []fabric.Switch, held []events.Port, pairs []int64) {
	n.flows(nearestFirst, lid, pairs)
	for _, s := range nearestFirst {
		if pairs[s] == 0 {
			continue
		}
		m, found := n.bestMove(s, lid, pairs[s])
		if found && (n.Routes[s][lid] != held[s] || m.is.peak < m.was.peak-m.was.peak/32) {
			n.commit(m)
		}
	}
}

// takeBack restores a wound's entries, and returns how they had changed.
func (n *Net) takeBack(w wound, held []events.Port) schedule.Column {
	column := schedule.Column{LID: w.lid, Changes: make([]schedule.Change, 0, len(w.switches))}
	for _, s := range w.switches {
		if entry := &n.Routes[s][w.lid]; *entry != held[s] {
			column.Changes = append(column.Changes, schedule.Change{Switch: s, Port: *entry})
			*entry = held[s]
		}
	}
	return column
}

// With returns a copy of the net whose tables have taken a repair.
func (n *Net) With(repair Repair) *Net {
	clone := *n
	clone.channels, clone.Routes = slices.Clone(n.channels), n.Graph.BlankRoutes()
	for s, table := range n.Routes {
		copy(clone.Routes[s], table)
	}
	for _, column := range repair.Columns {
		for _, change := range column.Changes {
			clone.Routes[change.Switch][column.LID] = change.Port
		}
	}
	return &clone
}
