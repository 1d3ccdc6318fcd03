package stream

import (
	"context"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Unreadable says whether reading ended at an event that is damaged, or of a newer schema. No retry gets past one.
func Unreadable(err error) bool { return wire.Unreadable(err) }

// Last returns the sequence of the newest event, or 0.
func (l *Log) Last(ctx context.Context) (events.Seq, error) {
	if l.end != nil {
		return *l.end, nil
	}
	return l.client.Last(ctx)
}

// History yields the events after a sequence, up to the newest that there is now. It ends with an error
// if ctx does, or with an *events.Damage if an event was changed or is missing.
func (l *Log) History(ctx context.Context, after events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		last, err := l.Last(ctx)
		if err != nil {
			yield(events.Event{}, err)
			return
		}
		l.Between(ctx, after, last)(yield)
	}
}

// Follow is History, but goes on to wait for new events until ctx ends. Followers may get the same Body, and must
// not change it.
func (l *Log) Follow(ctx context.Context, after events.Seq) iter.Seq2[events.Event, error] {
	return l.Between(ctx, after, client.Forever)
}

// Between is History, but ends at a sequence, which the log must have reached. An event that is stored in parts
// comes whole if any part lies between the two.
func (l *Log) Between(ctx context.Context, after, last events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for entry, err := range l.client.Scan(ctx, after, last) {
			var event events.Event
			switch {
			case err != nil:
			case l.skips(events.Header(entry.Header)):
				event = events.Event{Seq: entry.Seq, Header: events.Header(entry.Header), Sum: entry.Sum}
			case last == client.Forever:
				event, err = l.decoded.decode(entry)
			default:
				event, err = decode(entry)
			}
			if err != nil {
				yield(events.Event{}, err)
				return
			}
			l.keeper.Stored(Head{event.Seq, event.Sum})
			if !yield(event, nil) {
				return
			}
		}
	}
}

// Only returns the same log for a reader that needs the bodies of some kinds alone. A plan can unpack to 160 MB.
func (l *Log) Only(kinds ...events.Kind) *Log {
	only := *l
	only.kinds = kinds
	return &only
}

func (l *Log) skips(header events.Header) bool {
	return l.kinds != nil && header.Schema <= events.Schema && !slices.Contains(l.kinds, header.Kind)
}

func withoutBody(e wire.Entry) events.Event {
	header := events.Header(e.Header)
	return events.Event{Seq: e.Seq, Header: header, Sum: e.Sum, Data: e.Data, Logged: e.Logged, Flaw: e.Flaw}
}

func decode(e wire.Entry) (events.Event, error) {
	event := withoutBody(e)
	err := event.Decode()
	return event, err
}
