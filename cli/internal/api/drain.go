package api

import (
	"cmp"
	"context"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Each of these answers once the fabric is at rest.
var (
	// Drain moves host traffic off a cable or a switch.
	Drain = command("drain", drain)
	// Undrain lets it back.
	Undrain = command("undrain", undrain)
	// Release ends the quarantine of a flapping cable.
	Release = command("release", release)
)

// PlaceRequest names a NODE or a NODE:PORT, and says who asks and why, for the log.
type PlaceRequest struct {
	Place string `json:"place"`
	User  string `json:"user,omitzero"`
	Why   string `json:"why,omitzero"`
}

// DrainRequest with Force is recorded even if some host has no other way, or pairs must stop for a moment.
type DrainRequest struct {
	PlaceRequest
	Force bool `json:"force,omitzero"`
}

// DrainResult is the answer of Drain and of Undrain.
type DrainResult struct {
	Place     string           `json:"place"`
	Drained   bool             `json:"drained"`
	Asked     events.Seq       `json:"asked"`
	Carried   int              `json:"pairs_carried"`           // whose path leads through the place
	Remaining []string         `json:"still_drained,omitempty"` // after an undrain, on the same node
	Status    projector.Status `json:"status"`
}

func drain(ctx context.Context, s *Service, r DrainRequest) (DrainResult, error) {
	event := &events.Drain{Place: r.Place, User: r.User, Why: r.Why}
	return changeDrains(ctx, s.Manager, event, func(state *projector.State) (err error) {
		event.Ends, err = history.PortsToDrain(state, r.Place, r.Force)
		if err != nil || r.Force {
			return err
		}
		return whatif.RequireSeamless(state, event)
	})
}

func undrain(ctx context.Context, s *Service, r PlaceRequest) (DrainResult, error) {
	event := &events.Drain{Place: r.Place, User: r.User, Why: r.Why, Undo: true}
	return changeDrains(ctx, s.Manager, event, func(state *projector.State) error {
		known, err := s.Projection.Known(ctx)
		if err != nil {
			return err
		}
		event.Ends, err = history.PortsToUndrain(state, known, r.Place)
		return err
	})
}

// A drainCheck finds an event's ports in the present state, or refuses it.
type drainCheck func(*projector.State) error

func changeDrains(ctx context.Context, m *Manager, event *events.Drain, check drainCheck) (r DrainResult, err error) {
	r = DrainResult{Place: event.Place, Drained: !event.Undo}
	r.Asked, err = appendDrain(ctx, m, event, check)
	if err != nil {
		return r, err
	}
	r.Status, err = m.settleAfter(ctx, r.Asked)
	if err != nil {
		return r, err
	}
	state, err := m.Projection.At(ctx, projector.When{Seq: r.Status.Seq})
	if err != nil {
		return r, err
	}
	r.Carried = history.Carried(state, event.Ends)
	if event.Undo {
		r.Remaining = history.StillDrained(state, event.Ends)
	}
	return r, nil
}

func appendDrain(ctx context.Context, m *Manager, event *events.Drain, check drainCheck) (events.Seq, error) {
	m.drains.Lock()
	defer m.drains.Unlock()
	state, err := m.Projection.At(ctx, projector.When{})
	if err != nil {
		return 0, err
	}
	if err := check(state); err != nil {
		return 0, err
	}
	return m.Append(ctx, event)
}

// ReleaseResult is the answer of Release.
type ReleaseResult struct {
	Released []string         `json:"released"` // cables
	Asked    events.Seq       `json:"asked"`
	Status   projector.Status `json:"status"`
}

func release(ctx context.Context, s *Service, r PlaceRequest) (result ReleaseResult, err error) {
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return result, err
	}
	event := &events.Release{Place: r.Place, User: r.User, Why: r.Why}
	var refusal error
	err = s.Manager.Projection.View(ctx, func(state *projector.State) {
		event.Cables, refusal = history.QuarantinedAt(state, known, r.Place)
	})
	if err != nil || refusal != nil {
		return result, cmp.Or(err, refusal)
	}
	for _, cable := range event.Cables {
		result.Released = append(result.Released, known.CableName(cable))
	}
	result.Asked, err = s.Manager.Append(ctx, event)
	if err != nil {
		return result, err
	}
	result.Status, err = s.Manager.settleAfter(ctx, result.Asked)
	return result, err
}
