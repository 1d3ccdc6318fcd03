package lash

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// PutBack proposes the LFTs and SLs that the fabric had before a drain.
func PutBack(r *engine.Request, routes fabric.Routes, rows events.SLs) (*engine.Proposal, error) {
	p, err := propose(r, func(live, g *fabric.Graph, held fabric.Routes, record Record, _ int) (*Change, error) {
		routing := newRouting(channels.New(g), routes, Record{Rows: rows}.sls(g), record)
		return changeTo(newStart(channels.New(live), held, record, maxVLs), routing, false), nil
	})
	if err == nil {
		p.Routing.Renewed = r.State.Routing.Renewed
	}
	return p, err
}
