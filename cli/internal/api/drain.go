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
	// Drain moves host traffic off cables or switches, in one plan.
	Drain = command("drain", changeDrains(DrainRequest.prepare))
	// Undrain lets it back.
	Undrain = command("undrain", changeDrains(UndrainRequest.prepare))
	// Release ends the quarantine of a cable.
	Release = command("release", release)
)

// These say what Drain and Undrain would do, or why they would be refused.
var (
	PreviewDrain   = query("drain", previewDrains(DrainRequest.prepare))
	PreviewUndrain = query("undrain", previewDrains(UndrainRequest.prepare))
)

// PlaceRequest names a NODE or a NODE:PORT, and says who asks and why, for the log.
type PlaceRequest struct {
	Place string `json:"place"`
	User  string `json:"user,omitzero"`
	Why   string `json:"why,omitzero"`
}

// UndrainRequest has one Place, or several Places, of which all or none are taken.
type UndrainRequest struct {
	PlaceRequest
	Places []string `json:"places,omitempty"`
}

func (r UndrainRequest) places() []string {
	if r.Place == "" && len(r.Places) > 0 {
		return r.Places
	}
	return append([]string{r.Place}, r.Places...)
}

// DrainRequest with Force is recorded even if some host has no other way, or pairs must stop for a moment.
type DrainRequest struct {
	UndrainRequest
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
	Preview   *whatif.Preview  `json:"preview,omitzero"` // only in a preview, whose Status is of the rehearsal
}

// A drainMaker returns the event for a request, or refuses it. It may use up the state, as a dry run's preview does.
type drainMaker[Request any] func(
	r Request, ctx context.Context, s *Service, state *projector.State, dryRun bool,
) (*events.Drain, whatif.Preview, error)

func (r DrainRequest) prepare(_ context.Context, _ *Service, state *projector.State, dryRun bool) (
	event *events.Drain, preview whatif.Preview, err error,
) {
	event, err = history.DrainOf(state, r.places(), r.Force)
	if err != nil {
		return nil, preview, err
	}
	event.User, event.Why = r.User, r.Why
	if dryRun || !r.Force {
		preview, err = whatif.PreviewDrain(state, event, event.Place, r.Force)
	}
	return event, preview, err
}

func (r UndrainRequest) prepare(ctx context.Context, s *Service, state *projector.State, dryRun bool) (
	event *events.Drain, preview whatif.Preview, err error,
) {
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, preview, err
	}
	event, err = history.UndrainOf(state, known, r.places())
	if err != nil {
		return nil, preview, err
	}
	event.User, event.Why = r.User, r.Why
	if dryRun {
		preview, err = whatif.PreviewOf(state, event)
	}
	return event, preview, err
}

func previewDrains[Request any](prepare drainMaker[Request]) handler[Request, DrainResult] {
	return func(ctx context.Context, s *Service, r Request) (result DrainResult, err error) {
		err = rehearse(ctx, s, func(state *projector.State) (events.Body, error) {
			event, preview, err := prepare(r, ctx, s, state, true)
			if err == nil {
				result = drainResult(state, event)
				result.Preview = &preview
			}
			return event, err
		})
		return result, err
	}
}

func changeDrains[Request any](prepare drainMaker[Request]) handler[Request, DrainResult] {
	return func(ctx context.Context, s *Service, r Request) (result DrainResult, err error) {
		var event *events.Drain
		asked, err := s.Manager.appendChecked(ctx, func(state *projector.State) (_ events.Body, err error) {
			event, _, err = prepare(r, ctx, s, state, false)
			return event, err
		})
		if err != nil {
			return result, err
		}
		status, err := s.Manager.settleAfter(ctx, asked)
		if err != nil {
			return result, err
		}
		state, err := s.Projection.At(ctx, projector.When{Seq: status.Seq})
		if err != nil {
			return result, err
		}
		result = drainResult(state, event)
		result.Asked = asked
		return result, nil
	}
}

// drainResult describes the state after a drain or an undrain.
func drainResult(state *projector.State, event *events.Drain) DrainResult {
	result := DrainResult{Place: event.Place, Drained: !event.Undo, Status: state.Status()}
	result.Carried = history.Carried(state, event.Ends)
	if event.Undo {
		result.Remaining = history.StillDrained(state, event.Ends)
	}
	return result
}

// A maintenanceCheck returns the event for a request in the present state, or refuses it. It may use up the state.
type maintenanceCheck func(*projector.State) (events.Body, error)

// appendChecked logs the event of a check, before any other check begins.
func (m *Manager) appendChecked(ctx context.Context, check maintenanceCheck) (events.Seq, error) {
	m.drains.Lock()
	defer m.drains.Unlock()
	state, err := m.Projection.At(ctx, projector.When{})
	if err != nil {
		return 0, err
	}
	event, err := check(state)
	if err != nil {
		return 0, err
	}
	return m.Append(ctx, event)
}

// rehearse runs a check, and logs nothing.
func rehearse(ctx context.Context, s *Service, check maintenanceCheck) error {
	end, err := s.beginPreview(ctx)
	if err != nil {
		return err
	}
	defer end()
	if err := s.yield(ctx); err != nil {
		return err
	}
	state, err := s.fabricAt(ctx, projector.When{})
	if err == nil {
		_, err = check(state)
	}
	return err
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
