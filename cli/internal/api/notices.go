package api

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/events"
)

type noticeKey struct{}

// WithNotices returns a context whose calls pass their warnings and their progress to a function, a line at a time.
func WithNotices(ctx context.Context, receive func(line string)) context.Context {
	return context.WithValue(ctx, noticeKey{}, receive)
}

// Notify tells the caller something that is no part of the result.
func Notify(ctx context.Context, line string) {
	if receive, ok := ctx.Value(noticeKey{}).(func(string)); ok {
		receive(line)
	}
}

// Progress returns a function that notifies of work, but only once a second.
func Progress(ctx context.Context) func(doing string) {
	last := time.Now()
	return func(doing string) {
		if time.Since(last) >= time.Second {
			Notify(ctx, doing+"...")
			last = time.Now()
		}
	}
}

// IsProgress tells such a line from a warning.
func IsProgress(line string) bool { return strings.HasSuffix(line, "...") }

// EventProgress is Progress for work on one event after another.
func EventProgress(ctx context.Context, doing string) func(events.Event) {
	progress := Progress(ctx)
	return func(event events.Event) { progress(doing + " event " + humanize.Comma(int64(event.Seq))) }
}

// WithProgress returns the same events, and notifies of how far they have been read.
func WithProgress(ctx context.Context, log iter.Seq2[events.Event, error]) iter.Seq2[events.Event, error] {
	return withProgress(log, EventProgress(ctx, "reading"))
}

func withProgress(log iter.Seq2[events.Event, error], progress func(events.Event)) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for event, err := range log {
			progress(event)
			if !yield(event, err) {
				return
			}
		}
	}
}
