package router

import (
	"context"
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// Serve follows a log from a state, and appends a plan whenever one is awaited, until ctx ends.
// It says nothing before the bridge has reported, since what the state knows may be long out of date.
func Serve(ctx context.Context, log *events.Log, state *projector.State, logger *slog.Logger) error {
	writer, err := log.Writer(ctx, events.ByRouter)
	if err != nil {
		return err
	}
	r, began := New(state), state.Seq
	var answered events.Seq // our latest plan; until it has come back, the state cannot show it
	for event, err := range log.Follow(ctx, began) {
		if err != nil {
			return err
		}
		if r.Apply(event); state.Observed <= began || state.Seq < answered || !state.AwaitsPlan() {
			continue
		}
		plan := r.Decide()
		if answered, err = writer.Append(ctx, time.Now(), state.Need(), plan); err != nil {
			return err
		}
		tell(logger, answered, plan)
	}
	return nil
}

func tell(logger *slog.Logger, seq events.Seq, plan *events.Plan) {
	if plan.Refused {
		logger.Error("there is no safe plan, so nothing is written", "seq", seq, "why", plan.Reason)
		return
	}
	logger.Info("planned", "seq", seq, "reason", plan.Reason, "waves", len(plan.Waves), "entries", plan.Entries())
	for _, note := range plan.Notes {
		logger.Warn("about that plan", "seq", seq, "note", note)
	}
}
