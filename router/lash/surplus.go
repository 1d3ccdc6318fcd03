package lash

import (
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Surplus returns how many VLs fresh routes would save, and whether they would shorten any path. It answers
// only for a fabric that is a whole grid, where that is known without routing it.
func (r *Routing) Surplus(g *fabric.Graph, budget int) (vls int, detours bool) {
	net := channels.New(g)
	parts := net.Parts()
	if len(parts) != 1 || !largeWholeGrid(net, parts[0]) {
		return 0, false
	}
	plan, fresh := planGrid(net, parts[0], min(budget, maxVLs)), 1
	for pair := range pairsAmong(withHosts(g, parts[0])) {
		fresh = max(fresh, int(plan.sl(pair))+1)
	}
	return max(0, r.VLs-fresh), hasDetours(net, r.Routes, parts[0])
}
