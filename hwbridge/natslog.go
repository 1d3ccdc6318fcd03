package hwbridge

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// NATSLog is the Log of a running SM.
type NATSLog struct {
	ctx      context.Context
	log      *stream.Log
	writer   *stream.Writer
	incoming chan events.Event
	err      error // why incoming was closed
}

// Attach returns the bridge's side of a log, from after a sequence until ctx ends.
func Attach(ctx context.Context, log *stream.Log, after events.Seq) (*NATSLog, error) {
	l := &NATSLog{ctx: ctx, log: log, incoming: make(chan events.Event)}
	go func() {
		defer close(l.incoming)
		for event, err := range log.Follow(ctx, after) {
			l.err = l.waitIfUnreadable(ctx, err)
			if err != nil {
				return
			}
			select {
			case l.incoming <- event:
			case <-ctx.Done():
			}
		}
	}()
	return l, nil
}

// Claim goes on from the latest event of any bridge. It waits for the log until ctx ends.
func (l *NATSLog) Claim(ctx context.Context) (err error) {
	l.writer, err = l.log.Writer(ctx, events.ByBridge)
	return l.waitIfUnreadable(ctx, err)
}

// Append stores an event. On a log that cannot be read it waits for ever, as the bridge goes on answering hosts.
func (l *NATSLog) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	if l.writer == nil {
		if err := l.Claim(l.ctx); err != nil {
			return 0, err
		}
	}
	seq, err := l.writer.Append(l.ctx, at, cause, body)
	return seq, l.waitIfUnreadable(l.ctx, err)
}

func (l *NATSLog) waitIfUnreadable(ctx context.Context, err error) error {
	if !stream.Unreadable(err) {
		return err
	}
	l.log.Suspend(err)
	<-ctx.Done()
	return ctx.Err()
}

// Next returns the next event, and whether one came within wait.
func (l *NATSLog) Next(wait time.Duration) (events.Event, bool, error) {
	select {
	case event, open := <-l.incoming:
		if !open {
			return event, false, l.err
		}
		return event, true, nil
	case <-time.After(wait):
		return events.Event{}, false, nil
	}
}
