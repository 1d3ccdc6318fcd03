package events

import (
	"context"
	"errors"
	"iter"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	forever = Seq(math.MaxUint64)
	// JetStream skips a damaged message in silence, so at the end of the log only a timeout shows it.
	readPatience = 10 * time.Second
	// More in flight than this trips the slow-consumer limit when events are large.
	readAhead = 8 << 20
)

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
			if err := event.Decode(); err != nil {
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
	if after >= last {
		return nil
	}
	consumer, err := l.js.OrderedConsumer(ctx, l.fabric.Stream(), jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:   uint64(after + 1),
	})
	if err != nil {
		return err
	}
	incoming, err := consumer.Messages(jetstream.PullMaxBytes(readAhead))
	if err != nil {
		return err
	}
	defer incoming.Stop()
	links := newChain(after)
	for links.last < last || links.end() != nil {
		m, err := l.receive(ctx, incoming, links.last+1, last != forever)
		if err != nil {
			return err
		}
		if m.seq == after+1 && m.Part > 1 && Seq(m.Part) <= m.seq {
			return l.scan(ctx, m.seq-Seq(m.Part), last, visit) // after lies inside an event
		}
		if m.seq <= after {
			continue // the log was shorter than after when we began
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

func (l *Log) receive(ctx context.Context, incoming jetstream.MessagesContext, expected Seq, stored bool) (message, error) {
	if stored {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, readPatience, &Damage{expected, "cannot be read"})
		defer cancel()
	}
	received, err := incoming.Next(jetstream.NextContext(ctx))
	if ctx.Err() != nil {
		return message{}, context.Cause(ctx)
	}
	if err != nil {
		return message{}, err
	}
	about, err := received.Metadata()
	if err != nil {
		return message{}, err
	}
	m, err := unseal(Seq(about.Sequence.Stream), received.Data())
	if err == nil && received.Subject() != l.fabric.Subject(m.Author, m.Kind) { // rights are given by subject
		return message{}, &Damage{m.seq, "is not on the subject of its author and kind"}
	}
	return m, err
}
