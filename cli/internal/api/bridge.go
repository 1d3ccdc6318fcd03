package api

import (
	"context"
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// These are requests to the bridge, which answers in the log.
var (
	// Sweep runs a heavy sweep, and waits for the repair of what it finds.
	Sweep = command("sweep", sweep)
	// Handover passes the fabric to a standby.
	Handover = command("handover", handover)
)

// SweepResult is the answer of Sweep.
type SweepResult struct {
	Changed bool `json:"changed"` // the fabric differed from the log
	projector.Status
}

func sweep(ctx context.Context, s *Service, r UserRequest) (result SweepResult, err error) {
	err = askBridge(ctx, s, &events.Sweep{User: r.User}, func(seen *events.Observation) bool {
		result.Changed = true
		return seen.Trigger == events.OnStart // which reads as much
	})
	if err != nil {
		return result, err
	}
	last, err := s.Log.Last(ctx)
	if err != nil {
		return result, err
	}
	result.Status, err = s.Manager.settleAfter(ctx, last)
	return result, err
}

// HandoverResult is the answer of Handover.
type HandoverResult struct {
	Master events.GUID `json:"master"`
}

func handover(ctx context.Context, s *Service, r events.Handover) (result HandoverResult, err error) {
	err = askBridge(ctx, s, &r, func(seen *events.Observation) bool {
		result.Master = seen.Master
		if seen.Trigger == events.OnStart && result.Master == 0 { // the new master shares the log, and was quicker
			state, err := s.Projection.At(ctx, projector.When{})
			if err == nil {
				result.Master = state.Topology.Port(seen.Origin).GUID
			}
		}
		return result.Master != 0
	})
	return result, err
}

// askBridge appends a request, and follows the log until it has the outcome, or an observation that shows as much.
func askBridge(ctx context.Context, s *Service, request events.Body, shows func(*events.Observation) bool) error {
	if s.Manager.RoCEOnly {
		return errors.New("this server manages no InfiniBand")
	}
	asked, err := s.Manager.Append(ctx, request)
	if err != nil {
		return err
	}
	for event, err := range s.Log.Follow(ctx, asked) {
		if err != nil {
			return err
		}
		switch body := event.Body.(type) {
		case *events.Observation:
			if shows(body) {
				return nil
			}
		case *events.Outcome:
			if event.Cause == asked && body.Refusal != "" {
				return Fault(errors.New(body.Refusal))
			}
			if event.Cause == asked {
				return nil
			}
		}
	}
	return ctx.Err()
}
