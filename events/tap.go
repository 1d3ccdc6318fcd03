package events

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// More in flight than this trips the slow-consumer limit when events are large.
	readAhead = 8 << 20
	// A consumer lives on one server. When two heartbeats are missed, a new one is made.
	heartbeat = time.Second
	// With no consumer, this is how often the end of the log is looked at, and how long until one is asked for again.
	pollPause     = 20 * time.Millisecond
	consumerPause = 10 * time.Second
)

// A tap draws messages from the stream in order, through any outage. The ordered consumer of nats.go would do,
// but it can take half a minute to leave a dead server, and heeds no context meanwhile.
//
// A stream takes only so many consumers, and any reader can use them up. A tap then asks for each message by itself.
type tap struct {
	log       *Log
	next      Seq
	incoming  jetstream.MessagesContext // nil between consumers
	delivered uint64                    // by this consumer
	refused   time.Time                 // when the stream last had no room for a consumer
}

var errInterrupted = errors.New("messages were lost on the way")

// draw returns the next message that the server has. If one is known to be stored, it does not wait for ever.
func (t *tap) draw(ctx context.Context, stored bool) (m message, err error) {
	if stored {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, outagePatience, ErrOutage)
		defer cancel()
	}
	err = t.log.persist(ctx, func(patience time.Duration) (err error) {
		m, err = t.try(ctx, stored, patience)
		if err != nil {
			t.close()
		}
		return err
	})
	if errors.Is(ctx.Err(), context.Canceled) || !stored && ctx.Err() != nil {
		return m, context.Cause(ctx)
	}
	return m, err
}

func (t *tap) try(ctx context.Context, stored bool, patience time.Duration) (message, error) {
	for {
		if time.Since(t.refused) > consumerPause {
			err := t.open(ctx, patience)
			if err == nil {
				return t.receive(ctx, stored)
			}
			if !refusedWith(err, tooManyConsumers) {
				return message{}, err
			}
			t.refused = time.Now()
		}
		if stored {
			return t.askLeader(ctx)
		}
		last, err := t.log.Last(ctx)
		if err != nil {
			return message{}, err
		}
		stored = last >= t.next
		if !stored {
			time.Sleep(pollPause)
		}
	}
}

func (t *tap) open(ctx context.Context, patience time.Duration) error {
	if t.incoming != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	consumer, err := t.log.js.CreateConsumer(ctx, t.log.fabric.Stream(), jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(t.next),
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: outagePatience,
	})
	if err != nil {
		return t.log.explain(err, "$JS.API.CONSUMER.CREATE.")
	}
	t.delivered = 0
	t.incoming, err = consumer.Messages(jetstream.PullMaxBytes(readAhead), jetstream.PullHeartbeat(heartbeat))
	return err
}

func (t *tap) close() {
	if t.incoming != nil {
		t.incoming.Stop()
		t.incoming = nil
	}
}

func (t *tap) receive(ctx context.Context, stored bool) (message, error) {
	wait := ctx
	if stored { // a consumer skips a damaged message in silence, so at the end of the log only slowness shows it
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, heartbeat)
		defer cancel()
	}
	for {
		received, err := t.incoming.Next(jetstream.NextContext(wait))
		if err != nil && stored && wait.Err() != nil {
			return t.askLeader(ctx)
		} else if err != nil {
			return message{}, err
		}
		about, err := received.Metadata()
		if err != nil {
			return message{}, err
		}
		t.delivered++
		if about.Sequence.Consumer != t.delivered {
			return message{}, errInterrupted
		}
		switch seq := Seq(about.Sequence.Stream); { // it is lower if the log was shorter than next when we began
		case seq == t.next:
			t.next++
			m := t.log.admit(seq, received.Subject(), about.Timestamp, received.Data())
			return m.loggedAt(about.Timestamp, received.Headers()), nil
		case seq > t.next:
			return t.askLeader(ctx)
		}
	}
}

// askLeader fetches a message that the consumer does not bring. Its replica may be the only one that lacks it.
func (t *tap) askLeader(ctx context.Context) (message, error) {
	t.close()
	m, err := t.log.get(ctx, t.next)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return m, &Damage{t.next, "is missing or cannot be read"}
	} else if err == nil {
		t.next++
	}
	return m, err
}
