package router

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// tick is how often the router is asked although no event came, since a quarantine ends by the clock.
const tick = 500 * time.Millisecond

type service struct {
	sync.Mutex
	router   *Router
	writer   *stream.Writer
	logger   *slog.Logger
	began    events.Seq
	answered events.Seq // our latest decision; until it has come back, the state cannot show it
}

// Serve follows a log from a state, and appends a decision whenever one is due, until ctx ends.
// It says nothing until the bridge has reported after the sequence since: what is older may be long out of date.
func Serve(ctx context.Context, log *stream.Log, state *projector.State, since events.Seq, logger *slog.Logger) error {
	writer, err := log.Writer(ctx, events.ByRouter)
	if err != nil {
		return err
	}
	s := &service{router: New(state), writer: writer, logger: logger, began: since}
	after := state.Seq
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for event, err := range log.Follow(ctx, after) {
			if err == nil {
				event.Data = nil // 40 MB of a first observation would be held while it is planned
				err = s.step(ctx, &event)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() (err error) {
		for err == nil {
			select {
			case <-time.After(tick):
				err = s.step(ctx, nil)
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return err
	})
	return group.Wait()
}

func (s *service) step(ctx context.Context, event *events.Event) (err error) {
	s.Lock()
	defer s.Unlock()
	if event != nil {
		s.router.Apply(*event)
	}
	state := s.router.State()
	if state.LastObservation() <= s.began || state.Seq < s.answered {
		return nil
	}
	decision, cause := s.router.Next(time.Now())
	if decision == nil {
		return nil
	}
	s.answered, err = s.writer.Append(ctx, time.Now(), cause, decision)
	if err != nil {
		return err
	}
	switch decided := decision.(type) {
	case *events.Plan:
		logPlan(s.logger, s.answered, decided)
	case *events.Quarantine:
		logQuarantine(s.logger, s.answered, s.router.State(), decided)
	case *events.Rebalance:
		s.logger.Warn("routing afresh", "seq", s.answered, "why", decided.Why)
	case *events.Trees:
		logTrees(s.logger, s.answered, decided)
	}
	return nil
}

func logPlan(logger *slog.Logger, seq events.Seq, plan *events.Plan) {
	if plan.Refused {
		logger.Error("there is no safe plan, so nothing is written", "seq", seq, "why", plan.Reason)
		return
	}
	logger.Info("planned", "seq", seq, "reason", plan.Reason, "waves", len(plan.Waves), "entries", plan.Entries())
	for _, note := range plan.Notes {
		logger.Warn("about that plan", "seq", seq, "note", note)
	}
}

func logQuarantine(logger *slog.Logger, seq events.Seq, s *projector.State, decided *events.Quarantine) {
	name := s.Topology.CableName
	for _, verdict := range decided.Held {
		logger.Warn("a cable is quarantined", "seq", seq, "cable", name(verdict.Cable), "why", verdict.Why)
	}
	for _, verdict := range decided.Freed {
		logger.Info("a cable is released", "seq", seq, "cable", name(verdict.Cable), "why", verdict.Why)
	}
}

func logTrees(logger *slog.Logger, seq events.Seq, decided *events.Trees) {
	entries := len(decided.Prune) + len(decided.Graft)
	logger.Debug("planned multicast", "seq", seq, "mlids", len(decided.MLIDs), "entries", entries)
	for _, note := range decided.Notes {
		logger.Warn("about multicast", "seq", seq, "note", note)
	}
}
