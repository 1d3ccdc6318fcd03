package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// slack is by what part, as one in so many, the busiest channel may exceed that of fresh routes after a gain.
const slack = 25

// oneLane is an engine that needs nothing but an order of the switches. Such engines differ in the orders they offer.
type oneLane struct {
	name   events.Engine
	orders func(g *fabric.Graph, roots []fabric.Switch) []order.Candidate
}

func (e oneLane) route(j *job) (*draft, error) { return e.propose(j, e.fresh(j)), nil }

func (e oneLane) fresh(j *job) paths.Fresh {
	hosts, compute := lineup(j.Graph, j.state.Config)
	return paths.Route(j.Graph, e.orders(j.Graph, givenRoots(j.Graph, j.state.Config)), hosts, compute)
}

func (e oneLane) propose(j *job, fresh paths.Fresh, notes ...string) *draft {
	d := wholeDraft(j, fresh.Net)
	d.routing = &events.Routing{
		Engine: e.name, Why: j.state.Routing.Why, Lanes: 1, Roots: j.guids(fresh.Roots), Order: j.guids(fresh.Order.Switches),
		Lists: digest(j.state.Config), Renewed: j.state.Seq,
	}
	if len(j.state.Config.Roots) > 0 && len(givenRoots(j.Graph, j.state.Config)) == 0 {
		notes = append(notes, "none of the given roots is in the fabric, so roots were found from its shape")
	}
	d.notes = notes
	return d
}

func (e oneLane) repair(j *job) (*draft, error) {
	known := j.switches(j.state.Routing.Order)
	if len(known) < len(j.Graph.Switches) {
		return e.propose(j, e.fresh(j), "routed afresh, to make use of new switches"), nil
	}
	old := order.New(known)
	mended, kept := old.Mend(j.Graph, j.Graph.Parts())
	net := paths.NewNet(j.Graph, mended, j.Held)
	repair := net.Repair(j.Silent)
	d := repairDraft(j, net, repair, old)
	if grew := j.grew(); grew || len(repair.New) > 0 {
		return e.grow(j, d, net.With(repair), repair.New, grew), nil
	}
	if !kept {
		d.notes = append(d.notes, "the failure left switches with no way up, so they have a new order; working paths that it forbids have moved")
	}
	return d, nil
}

// grow spreads traffic over what the fabric has gained. If the fabric has outgrown the choices made for it, or
// is back as it was when they were made, it takes fresh routes instead.
func (e oneLane) grow(j *job, repaired *draft, net *paths.Net, hosts []events.LID, cables bool) *draft {
	if cables {
		net.Reclaim()
	} else {
		net.Welcome(hosts)
	}
	if peak := net.Peak() - net.Peak()/(slack+1); cables || peak > net.Floor() {
		fresh := e.fresh(j)
		switch {
		case peak > fresh.Peak():
			note := fmt.Sprintf("routed afresh, which takes %d%% off the busiest cable", 100-100*fresh.Peak()/net.Peak())
			return e.propose(j, fresh, note)
		case fresh.Regular || fresh.Peak() <= net.Peak() && differing(j.Held, fresh.Routes) <= 2*differing(j.Held, net.Routes):
			return e.propose(j, fresh)
		}
	}
	d := wholeDraft(j, net)
	if d.routing = repaired.routing; cables {
		if d.routing == nil {
			d.routing = new(j.state.Routing)
		}
		d.routing.Grown = j.state.Seq
	}
	return d
}

func differing(held, wanted fabric.Routes) (entries int) {
	for column := range waves.Diff(held, wanted) {
		entries += len(column.Changes)
	}
	return entries
}

// wholeDraft takes a net's tables for a draft. The net goes on with the held ones, which will be the same.
func wholeDraft(j *job, net *paths.Net) *draft {
	d := &draft{routes: net.Routes, rule: upDownRule{net.Order}, mender: netMender{net}}
	net.Routes = j.Held
	return d
}

func repairDraft(j *job, net *paths.Net, repair paths.Repair, old *order.Order) *draft {
	d := &draft{columns: repair.Columns, rule: upDownRule{net.Order}, mender: netMender{net}}
	if !slices.Equal(net.Order.Switches, old.Switches) {
		d.routing = new(j.state.Routing)
		d.routing.Order = j.guids(net.Order.Switches)
	}
	return d
}

type netMender struct{ net *paths.Net }

func (m netMender) mend(j *job, touched []fabric.Switch) *draft {
	old, parts := m.net.Order, j.Graph.Parts()
	mended, kept := old.Mend(j.Graph, parts)
	if !kept {
		return nil
	}
	return repairDraft(j, m.net, m.net.RepairLoss(j.Graph, parts, touched, mended), old)
}

type upDownRule struct{ order *order.Order }

func (r upDownRule) Allows(_ events.LID, from, via, to fabric.Switch) bool {
	return r.order.Allows(from, via, to)
}
