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
)

// A tap draws messages from the stream in order, through any outage. The ordered consumer of nats.go would do,
// but it can take half a minute to leave a dead server, and heeds no context meanwhile.
type tap struct {
	log       *Log
	next      Seq
	incoming  jetstream.MessagesContext // nil between consumers
	delivered uint64                    // by this consumer
}

var errInterrupted = errors.New("messages were lost on the way")

// draw returns the next message that the server has. If one is known to be stored, it does not wait for ever.
func (t *tap) draw(ctx context.Context, stored bool) (m message, err error) {
	if stored {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, outagePatience, errOutage)
		defer cancel()
	}
	err = t.log.persist(ctx, func(patience time.Duration) (err error) {
		if err = t.open(ctx, patience); err == nil {
			m, err = t.receive(ctx, stored)
		}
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
	for {
		received, err := t.await(ctx, stored)
		if err != nil {
			return message{}, err
		}
		about, err := received.Metadata()
		if err != nil {
			return message{}, err
		}
		if t.delivered++; about.Sequence.Consumer != t.delivered {
			return message{}, errInterrupted
		}
		if seq := Seq(about.Sequence.Stream); seq >= t.next { // else the log was shorter than that when we began
			t.next = seq + 1
			return t.log.admit(seq, received.Subject(), about.Timestamp, received.Data()), nil
		}
	}
}

// await asks for a stored message by number if it is slow to come, since a consumer skips a damaged one in silence.
func (t *tap) await(ctx context.Context, stored bool) (jetstream.Msg, error) {
	if !stored {
		return t.incoming.Next(jetstream.NextContext(ctx))
	}
	soon, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	received, err := t.incoming.Next(jetstream.NextContext(soon))
	if err != nil && soon.Err() != nil {
		if _, err := t.log.get(ctx, t.next); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, &Damage{t.next, "is missing or cannot be read"}
		}
	}
	return received, err
}
