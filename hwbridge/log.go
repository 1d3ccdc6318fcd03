package hwbridge

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// natsLog is the Log of a running manager.
type natsLog struct {
	ctx      context.Context
	writer   *events.Writer
	incoming chan events.Event
	err      error // why incoming was closed
}

// Attach returns the bridge's side of a log, from after a sequence until ctx ends.
func Attach(ctx context.Context, log *events.Log, after events.Seq) (Log, error) {
	writer, err := log.Writer(ctx, events.ByBridge)
	if err != nil {
		return nil, err
	}
	l := &natsLog{ctx: ctx, writer: writer, incoming: make(chan events.Event)}
	go func() {
		defer close(l.incoming)
		for event, err := range log.Follow(ctx, after) {
			if l.err = err; err != nil {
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

func (l *natsLog) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	return l.writer.Append(l.ctx, at, cause, body)
}

func (l *natsLog) Next(wait time.Duration) (events.Event, bool, error) {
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
