package events

import (
	"context"
	"iter"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Fabric is a string that names a fabric in subjects and in its stream's name.
type Fabric = wire.Fabric

// DefaultFabric is the name that a fabric has unless it is given another.
const DefaultFabric Fabric = "default"

// Damage is the error for a log that is not as it was written. Its Seq is the first event that cannot be trusted.
type Damage = wire.Damage

// Log reads one fabric's events. It checks each, and joins those that are stored in parts.
type Log struct{ client client.Client }

// Open finds a fabric's log on a NATS server.
func Open(ctx context.Context, conn *nats.Conn, fabric Fabric) (*Log, error) {
	c, err := client.Open(ctx, conn, fabric, client.Find)
	if err != nil {
		return nil, err
	}
	return &Log{c}, nil
}

// History yields the events after a sequence, up to the newest that there is now. It ends with an error
// if ctx does, or with a *Damage if an event was changed or is missing. Events that were archived
// come from their files, if this process can read those.
func (l *Log) History(ctx context.Context, after Seq) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		last, err := l.client.Last(ctx)
		if err != nil {
			yield(Event{}, err)
			return
		}
		l.between(ctx, after, last)(yield)
	}
}

// Follow is History, but goes on to wait for new events until ctx ends.
func (l *Log) Follow(ctx context.Context, after Seq) iter.Seq2[Event, error] {
	return l.between(ctx, after, client.Forever)
}

func (l *Log) between(ctx context.Context, after, last Seq) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for e, err := range l.client.Scan(ctx, after, last) {
			header := Header(e.Header)
			event := Event{Seq: e.Seq, Header: header, Sum: e.Sum, Data: e.Data, Logged: e.Logged, Flaw: e.Flaw}
			if err == nil {
				err = event.Decode()
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}
