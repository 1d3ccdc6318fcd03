package events

import (
	"context"
	"errors"
	"iter"
	"math"
)

const forever = Seq(math.MaxUint64)

// History yields the events after a sequence, up to the newest that there is now. It ends with an error
// if ctx does, or with a *Damage if an event was changed or is missing.
func (l *Log) History(ctx context.Context, after Seq) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		last, err := l.Last(ctx)
		if err != nil {
			yield(Event{}, err)
			return
		}
		l.events(ctx, after, last)(yield)
	}
}

// Between is History, but ends at a sequence, which the log must have reached. An event that is stored in parts
// comes whole if any part lies between the two.
func (l *Log) Between(ctx context.Context, after, last Seq) iter.Seq2[Event, error] {
	return l.events(ctx, after, last)
}

// Follow is History, but goes on to wait for new events until ctx ends.
func (l *Log) Follow(ctx context.Context, after Seq) iter.Seq2[Event, error] {
	return l.events(ctx, after, forever)
}

var errEnough = errors.New("the caller wants no more")

func (l *Log) events(ctx context.Context, after, last Seq) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		err := l.scan(ctx, after, last, func(_ message, event *Event) error {
			if event == nil {
				return nil
			}
			if err := event.Examine(); err != nil {
				return err
			}
			if !yield(*event, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && err != errEnough {
			yield(Event{}, err)
		}
	}
}

// scan visits each message once it is checked, with the event that it completes, if any.
func (l *Log) scan(ctx context.Context, after, last Seq, visit func(message, *Event) error) error {
	if l.damage != nil && min(after, last) >= l.damage.Seq {
		return l.damage
	}
	if after >= last {
		return nil
	}
	source, links := &tap{log: l, next: after + 1}, newChain(after)
	defer source.close()
	for links.last < last || links.end() != nil {
		if l.damage != nil && links.last+1 >= l.damage.Seq {
			return l.damage
		}
		m, err := source.draw(ctx, last != forever)
		if err != nil {
			return err
		}
		if m.seq == after+1 && m.Part > 1 && Seq(m.Part) <= m.seq {
			source.close()
			return l.scan(ctx, m.seq-Seq(m.Part), last, visit) // after lies inside an event
		}
		event, err := links.add(m)
		if err != nil {
			return err
		}
		if err := visit(m, event); err != nil {
			return err
		}
	}
	return nil
}
