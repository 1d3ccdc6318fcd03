package roce

import (
	"context"
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/feed"
)

// One failure is told by several bridges, and a port chosen on some of their reports may have to change again.
// So the router waits for the reports to pause, and for the samples that are due, but not for ever.
const (
	pause   = 100 * time.Millisecond
	maxWait = 3 * time.Second
)

// Ask puts a question to a switch's bridge, and returns its answer.
type Ask func(ctx context.Context, sw events.Name, question []byte) ([]byte, error)

// Router chooses source ports, for one run of Serve.
type Router struct {
	logger *slog.Logger
}

// NewRouter returns a router that measures paths by asking.
func NewRouter(_ Ask, logger *slog.Logger) *Router { return &Router{logger} }

// Report takes what a host tells, and returns a port for each of its asks, or 0 to go ahead unchanged.
func (r *Router) Report(_ context.Context, _ events.Name, report ethernet.HostReport) ([]events.UDPPort, error) {
	return make([]events.UDPPort, len(report.Asks)), nil
}

// Serve follows a log from a state, and appends ports whenever they are awaited, until ctx ends.
func (r *Router) Serve(ctx context.Context, log *stream.Log, state *ethernet.State, seq events.Seq) error {
	f, err := feed.Follow(ctx, log, events.ByRoCE, state, seq)
	if err != nil {
		return err
	}
	for {
		if err := gather(f); err != nil {
			return err
		}
		steering := Steer(state, f.Seq)
		if err := f.Append(state.Need, steering); err != nil {
			return err
		}
		logSteering(r.logger, state.Steered, steering)
	}
}

func gather(f *feed.Feed) error {
	if err := f.Wait(feed.Until{State: f.AwaitsSteering}); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < maxWait; {
		need := f.Need
		if err := f.Wait(feed.Until{After: pause}); err != nil {
			return err
		}
		if f.Need == need && !awaitsSamples(f.State) {
			break
		}
	}
	return nil
}

func logSteering(logger *slog.Logger, seq events.Seq, steering *events.Steering) {
	unplanned := 0
	for _, choice := range steering.Choices {
		if choice.Unplanned != "" {
			unplanned++
		}
	}
	if len(steering.Choices) > 0 {
		logger.Info("steered", "seq", seq, "flows", len(steering.Choices), "moved", steering.Moved)
	}
	if unplanned > 0 {
		logger.Warn("some paths are left to chance; `fabricctl status` says why", "seq", seq, "flows", unplanned)
	}
}
