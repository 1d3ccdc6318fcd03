// Package feed keeps an Ethernet state up with the log, for one of the log's writers.
package feed

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Feed is a state that moves only inside Wait and Append. It is not safe for concurrent use.
type Feed struct {
	*ethernet.State
	Seq events.Seq

	ctx      context.Context
	writer   *stream.Writer
	incoming chan events.Event
}

// Follow takes over a state that has the events up to a sequence. The feed lasts until ctx ends.
func Follow(
	ctx context.Context, log *stream.Log, author events.Author, state *ethernet.State, seq events.Seq,
) (*Feed, error) {
	writer, err := log.Writer(ctx, author)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	f := &Feed{state, seq, ctx, writer, make(chan events.Event)}
	go func() {
		defer fail(nil)
		for event, err := range log.Only(ethernet.Kinds...).Follow(ctx, seq) {
			if err != nil {
				fail(err)
				return
			}
			select {
			case f.incoming <- event:
			case <-ctx.Done():
			}
		}
	}()
	return f, nil
}

// Until is what ends a Wait. Any part may be left out.
type Until struct {
	State func() bool
	Nudge <-chan struct{}
	After time.Duration
}

// Wait folds events as they come.
func (f *Feed) Wait(until Until) error {
	var timeout <-chan time.Time
	if until.After > 0 {
		timeout = time.After(until.After)
	}
	for until.State == nil || !until.State() {
		select {
		case event := <-f.incoming:
			f.Seq = event.Seq
			f.Apply(event)
		case <-until.Nudge:
			return nil
		case <-timeout:
			return nil
		case <-f.ctx.Done():
			return context.Cause(f.ctx)
		}
	}
	return nil
}

// Append stores an event, and returns once the state shows it.
func (f *Feed) Append(cause events.Seq, body events.Body) error {
	seq, err := f.writer.Append(f.ctx, time.Now(), cause, body)
	if err != nil {
		return err
	}
	return f.Wait(Until{State: func() bool { return f.Seq >= seq }})
}
