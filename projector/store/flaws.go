package store

import (
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/fabricctl/fabricctl/events"
)

// A reporter logs the events that the fold passes over, at a limited rate.
type reporter struct {
	logger *slog.Logger
	pace   rate.Sometimes
	count  int
}

func newReporter(logger *slog.Logger) *reporter {
	return &reporter{logger: logger, pace: rate.Sometimes{First: 20, Interval: time.Second}}
}

func (r *reporter) consider(event events.Event) {
	if event.Flaw == "" && !event.Unknown() {
		return
	}
	r.count++
	r.pace.Do(func() {
		if event.Unknown() {
			r.logger.Warn("passed over an event of an unknown kind",
				"seq", event.Seq, "kind", event.Kind, "author", event.Author, "so_far", r.count)
		} else {
			r.logger.Warn("found a malformed event", "seq", event.Seq, "flaw", event.Flaw, "so_far", r.count)
		}
	})
}
