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
		err := l.scan(ctx, after, last, func(event entry) error {
			if err := event.Examine(); err != nil {
				return err
			}
			l.keeper.Stored(Head{event.Seq, event.Sum})
			if !yield(event.Event, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && err != errEnough {
			yield(Event{}, err)
		}
	}
}

// scan visits each event once it is checked.
func (l *Log) scan(ctx context.Context, after, last Seq, visit func(entry) error) error {
	if l.damage != nil && min(after, last) >= l.damage.Seq {
		return l.damage
	}
	if after >= last {
		return nil
	}
	return l.scanFrom(ctx, after, last, func(event entry) error {
		if event.Seq <= after || event.messages[0].seq > last { // read for the sake of a neighbour with parts
			return nil
		}
		return visit(event)
	})
}

func (l *Log) scanFrom(ctx context.Context, after, last Seq, visit func(entry) error) error {
	source, links := &tap{log: l, next: after + 1}, newChain(l.fabric, after)
	defer source.close()
	for links.last < last || links.open() {
		if l.damage != nil && links.last+1 >= l.damage.Seq {
			return l.damage
		}
		var done []entry
		m, err := source.draw(ctx, last != forever || links.open()) // parts are stored together
		switch {
		case errors.Is(err, ErrOutage) && last == forever:
			continue
		case errors.As(err, new(*Damage)) && links.open():
			done, err = links.end()
		case err != nil:
		case m.seq == after+1 && m.Part > 1 && Seq(m.Part) <= m.seq: // after lies inside an event
			source.close()
			return l.scanFrom(ctx, m.seq-Seq(m.Part), last, visit)
		default:
			done, err = links.add(m)
		}
		if err != nil {
			return err
		}
		for _, event := range done {
			if err := visit(event); err != nil {
				return err
			}
		}
	}
	return nil
}
