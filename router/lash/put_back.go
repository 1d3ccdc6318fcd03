package lash

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
)

// PutBack proposes the LFTs and SLs that the fabric had before a drain.
func PutBack(r *engine.Request, routes fabric.Routes, rows events.SLs) (*engine.Proposal, error) {
	p, err := propose(r, func(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
		s := newStart(newCabling(live, g, budget), held, record, nil)
		sls := Record{Rows: rows}.sls(g).or(s.sls)
		record = record.updated(g, sls)
		record.Spare = newPortUse(s.net, routes).unused(g)
		routing := Routing{Routes: routes, SLs: sls.published(), VLs: sls.vls(s.net), Record: record}
		change := &Change{Routing: routing, Memory: &Memory{graph: live}}
		s.listSLChanges(change)
		scheduleAll(s, routes, pairSLs(change.SLs)).finish(change)
		return change, nil
	})
	if err == nil {
		p.Routing.Renewed = r.State.Routing.Renewed
	}
	return p, err
}
