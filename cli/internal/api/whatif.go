package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

var (
	// WhatIf says who would be hurt if cables or nodes failed together.
	WhatIf = query("whatif", whatIf)
	// PreviewRebalance says what routes computed afresh would change.
	PreviewRebalance = query("rebalance", previewRebalance)
	// Rebalance writes them, if they are better.
	Rebalance = command("rebalance", rebalance)
)

// WhatIfRequest has the places that fail, each a NODE or a NODE:PORT.
type WhatIfRequest struct {
	Places []string       `json:"places"`
	At     projector.When `json:"at,omitzero"`
	Focus
}

// WhatIfResult is the answer of WhatIf.
type WhatIfResult struct {
	AsOf
	Cables []string `json:"cables"`
	whatif.Preview
	Hosts HostSet `json:"hosts_cut_off"` // that would lose a port, or their way to the others
}

func whatIf(ctx context.Context, s *Service, r WhatIfRequest) (result WhatIfResult, err error) {
	end, err := s.beginPreview(ctx)
	if err != nil {
		return result, err
	}
	defer end()
	state, err := s.fabricAt(ctx, r.At)
	if err != nil {
		return result, err
	}
	focus, err := r.Focus.resolve(ctx, s)
	if err != nil {
		return result, err
	}
	result = WhatIfResult{AsOf: asOf(state).local(), Cables: []string{}}
	known := state.LastKnown()
	var cables []fabric.Cable
	for _, place := range r.Places {
		more, err := known.Cables(place)
		if err != nil {
			return result, err
		}
		for _, cable := range more {
			if !slices.Contains(cables, cable) {
				cables, result.Cables = append(cables, cable), append(result.Cables, known.CableName(cable))
			}
		}
	}
	result.Hosts = hostsCutOff(known, cables)
	result.Preview, err = whatif.PreviewFor(focus, state, known.Severing(cables), func() error { return s.yield(ctx) })
	if result.Unknown > 0 {
		const note = "the manager would lose sight of hosts that keep their paths: nobody would repair those"
		result.Notes = append(result.Notes, note)
	}
	if state.Config.Source == history.Imported {
		const note = "another manager made these routes, so the repair is fabricctl's own routing from scratch"
		result.Notes = append(result.Notes, note)
	}
	return result, Fault(err)
}

// hostsCutOff goes by the cables alone, since the manager may itself be among the hosts that lose the rest.
func hostsCutOff(t *fabric.Topology, cables []fabric.Cable) HostSet {
	after := t.Clone()
	after.Observe(t.Losing(cables))
	staying := inLargestPart(after)
	var names []string
	for id := range inLargestPart(t) {
		if node := t.Nodes[id.Node]; !staying[id] && node.IsHost() {
			names = append(names, cmp.Or(slurm.NodeName(node), node.GUID.String()))
		}
	}
	return hostSet(names)
}

// inLargestPart returns the hosts' ports in the part of a fabric that has the most, and of equal parts the manager's.
func inLargestPart(t *fabric.Topology) (largest map[events.PortID]bool) {
	anyLID := func(*events.PortStatus) fabric.Range { return fabric.Range{LID: 1} } // hosts may have none yet
	g := fabric.NewGraph(t, anyLID)
	parts := make([]map[events.PortID]bool, len(g.Switches))
	for s, part := range g.Parts() {
		if parts[part] == nil {
			parts[part] = map[events.PortID]bool{}
		}
		for _, host := range g.Switches[s].Hosts {
			parts[part][host.PortID] = true
		}
	}
	for _, ports := range parts {
		if len(ports) > len(largest) || len(ports) == len(largest) && ports[t.Origin] {
			largest = ports
		}
	}
	return largest
}

// UserRequest says who asks, for the log.
type UserRequest struct {
	User string `json:"user,omitzero"`
}

// RebalanceResult is the answer of PreviewRebalance and of Rebalance.
type RebalanceResult struct {
	whatif.Preview
	Kept    bool `json:"kept"` // the routes in place stay, since fresh ones differ and are no better
	Applied bool `json:"applied"`
}

func previewRebalance(ctx context.Context, s *Service, r AtRequest) (result RebalanceResult, err error) {
	end, err := s.beginPreview(ctx)
	if err != nil {
		return result, err
	}
	defer end()
	state, err := s.Projection.At(ctx, r.At)
	if err != nil {
		return result, err
	}
	result.Preview, err = whatif.PreviewFor(nil, state, &events.Rebalance{}, func() error { return s.yield(ctx) })
	result.Kept = state.Routing.Renewed < state.Marks.Latest(projector.Rebalance)
	return result, Fault(err)
}

func rebalance(ctx context.Context, s *Service, r UserRequest) (RebalanceResult, error) {
	result, err := previewRebalance(ctx, s, AtRequest{})
	if err != nil || result.Kept {
		return result, err
	}
	asked, err := s.Manager.Append(ctx, &events.Rebalance{User: r.User})
	if err != nil {
		return result, err
	}
	status, err := s.Manager.settleAfter(ctx, asked)
	if err != nil {
		return result, err
	}
	result.Applied = true
	return result, RequireConverged(status)
}
