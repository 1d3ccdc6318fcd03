package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/waves"
	"github.com/fabricctl/fabricctl/router/lash"
)

// takesOver says whether hosts run on tables that no plan in this log has written or accepted.
func (j *job) takesOver() bool {
	s := j.state
	foreign := s.Routing.Engine == "" || s.Addresses.Overwritten > max(s.Settled, s.Routing.Renewed)
	return foreign && j.running && s.Rebalance <= s.Settled && !waves.Blank(j.Held)
}

// takeOver accepts the held tables, unless they can deadlock or most of them is missing.
func takeOver(j *job) (*draft, error) {
	report, hosts := verify.Check(j.Start.Graph, j.Held, nil), 0
	for _, v := range j.Graph.Switches {
		hosts += v.Servers()
	}
	if report.CreditLoop {
		if d := recogniseLASH(j); d != nil {
			return d, nil
		}
		return nil, fmt.Errorf("on one lane it has a credit loop through %s", j.state.Topology.PortName(report.Loop[0]))
	}
	if pairs := hosts * (hosts - 1); 2*report.Unreachable > pairs {
		return nil, fmt.Errorf("it leaves %d of %d pairs of hosts apart", report.Unreachable, pairs)
	}
	name, _ := choose(j)
	if name != events.FatTree {
		name = events.UpDown
	}
	const why = "the tables that were found in place are kept, and only repaired, until `rebalance`"
	d, err := repairFound(j, events.Routing{Engine: name, Why: why, Lanes: 1, Found: true})
	if err == nil && report.Unreachable > 0 {
		note := fmt.Sprintf("the routing found in place left %d pairs of hosts apart, so those get new paths", report.Unreachable)
		d.notes = slices.Insert(d.notes, 0, note)
	}
	return d, err
}

// recogniseLASH returns nil unless the held tables are our own fresh routes by LASH. No device says which levels
// hosts use, but those routes depend on the cabling alone, and so do their levels.
func recogniseLASH(j *job) *draft {
	_, grid := lash.Recognise(j.Graph)
	if !grid && j.state.Config.Engine != events.LASH || j.laneBudget() == 0 {
		return nil
	}
	fresh, err := lash.Route(j.Graph, j.laneBudget())
	if err != nil || !slices.EqualFunc(fresh.Routes, j.Held, slices.Equal) {
		return nil
	}
	return &draft{
		relevelling: &relevelling{before: fresh.SLs, after: fresh.SLs, rows: fresh.Ledger.Rows},
		routing: &events.Routing{
			Engine: events.LASH, Why: "its routes were found in place", Lanes: fresh.VLs, Lists: digest(j.state.Config),
			Dormant: fresh.Ledger.Dormant, Spare: fresh.Ledger.Spare, GroupLevel: j.groupLevel(max(1, fresh.VLs)),
		},
	}
}
