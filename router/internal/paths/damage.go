package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// damage is the switches, in rising order, whose entries for one LID cannot be trusted.
type damage struct {
	lid      events.LID
	switches []fabric.Switch
}

// everything returns all entries as suspects.
func everything(g *fabric.Graph) []damage {
	suspects, all := make([]damage, len(g.Homes)), allSwitches(g)
	for lid := range suspects {
		suspects[lid] = damage{events.LID(lid), all}
	}
	return suspects
}

func allSwitches(g *fabric.Graph) []fabric.Switch {
	all := make([]fabric.Switch, len(g.Switches))
	for s := range all {
		all[s] = fabric.Switch(s)
	}
	return all
}

// findDamage returns those of some suspects that must change.
//
// In its home's part an entry is sound if its path arrives and is legal. Any other entry, such as one for a
// host that left, leads nowhere but still carries packets. It may stay for that host's return while it is harmless.
func findDamage(n *Net, suspects []damage) []damage {
	return slices.Concat(cores.Split(len(suspects), func(from, to int) (damaged []damage) {
		paths := n.newJudge()
		for _, suspect := range suspects[from:to] {
			w, home := damage{lid: suspect.lid}, n.Graph.Homes[suspect.lid]
			paths.begin(w.lid)
			for _, s := range suspect.switches {
				inPart := n.inPart(s, home)
				if inPart && !paths.from(s).sound || !inPart && harms(n, s, w.lid) {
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

// harms says whether an entry leads into a closed port, or into a turn that the order forbids.
func harms(n *Net, s fabric.Switch, lid events.LID) bool {
	via := n.next(s, lid)
	if via == fabric.NoSwitch {
		return n.closed.Has(s, n.Routes[s][lid])
	}
	to := n.next(via, lid)
	return to != fabric.NoSwitch && !n.Order.Allows(s, via, to)
}

// A judge follows the paths to one LID, and steps through each switch once.
type judge struct {
	g     *fabric.Graph
	order *order.Order
	entry func(fabric.Switch, events.LID) events.Port

	lid   events.LID
	visit int32 // counts the LIDs, so that paths need no clearing
	paths []path
}

// A path is what is known of the one from a switch, if it is from this visit.
type path struct {
	visit  int32
	length int16
	sound  bool // it arrives and is legal
	falls  bool // it is sound and only goes down
}

func newJudge(g *fabric.Graph, o *order.Order, entry func(fabric.Switch, events.LID) events.Port) *judge {
	return &judge{g: g, order: o, entry: entry, paths: make([]path, len(g.Switches))}
}

func (n *Net) newJudge() *judge {
	return newJudge(n.Graph, n.Order, func(s fabric.Switch, lid events.LID) events.Port { return n.Routes[s][lid] })
}

func (j *judge) begin(lid events.LID) { j.lid, j.visit = lid, j.visit+1 }

func (j *judge) from(s fabric.Switch) path {
	p := &j.paths[s]
	if p.visit == j.visit {
		return *p
	}
	*p = path{visit: j.visit} // which is also the answer for a forwarding loop
	port, home := j.entry(s, j.lid), j.g.Homes[j.lid]
	next := j.g.Next(s, port)
	if s == home.Switch {
		p.sound, p.falls = port == home.Port, port == home.Port
	} else if next != fabric.NoSwitch {
		*p = j.via(s, next)
	}
	return *p
}

// via returns the path that a switch would have by way of a neighbour.
func (j *judge) via(s, next fabric.Switch) path {
	onward, up := j.from(next), j.order.Up(s, next)
	return path{j.visit, onward.length + 1, onward.falls || onward.sound && up, onward.falls && !up}
}
