package client

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

const (
	// ReadAhead is the most bytes in flight. More trip the slow-consumer limit when events are large.
	ReadAhead = 8 << 20
	// A consumer lives on one server. When two heartbeats are missed, a new one is made.
	heartbeat = time.Second
	// With no consumer, this is how often the end of the log is polled, and how long until one is asked for again.
	pollPause     = 20 * time.Millisecond
	consumerPause = 10 * time.Second
)

// A cursor reads messages from the stream in order, through any outage. The ordered consumer of nats.go would do,
// but it can take half a minute to leave a dead server, and heeds no context meanwhile.
//
// A stream takes only so many consumers, and any reader can use them up. A cursor then asks for each message by itself.
type cursor struct {
	client    Client
	next      wire.Seq
	incoming  jetstream.MessagesContext // nil between consumers
	delivered uint64                    // by this consumer
	refused   time.Time                 // when the stream last had no room for a consumer
}

var errInterrupted = errors.New("messages were lost on the way")

// read returns the next message that the server has. If one is known to be stored, it does not wait for ever.
func (c *cursor) read(ctx context.Context, stored bool) (m wire.Message, err error) {
	if c.client.Files != nil && ctx.Err() != nil {
		return m, context.Cause(ctx)
	} else if c.client.Files != nil {
		return c.askLeader(ctx)
	}
	if stored {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, OutageTimeout, ErrOutage)
		defer cancel()
	}
	err = c.client.Retry(ctx, func(timeout time.Duration) (err error) {
		m, err = c.try(ctx, stored, timeout)
		if err != nil {
			c.close()
		}
		return err
	})
	if errors.Is(ctx.Err(), context.Canceled) || !stored && ctx.Err() != nil {
		return m, context.Cause(ctx)
	}
	return m, err
}

func (c *cursor) try(ctx context.Context, stored bool, timeout time.Duration) (wire.Message, error) {
	for {
		if time.Since(c.refused) > consumerPause {
			err := c.open(ctx, timeout)
			if err == nil {
				return c.receive(ctx, stored)
			}
			if !HasCode(err, tooManyConsumers) {
				return wire.Message{}, err
			}
			c.refused = time.Now()
		}
		if stored {
			return c.askLeader(ctx)
		}
		last, err := c.client.Last(ctx)
		if err != nil {
			return wire.Message{}, err
		}
		stored = last >= c.next
		if !stored {
			time.Sleep(pollPause)
		}
	}
}

func (c *cursor) open(ctx context.Context, timeout time.Duration) error {
	if c.incoming != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	consumer, err := c.client.JS.CreateConsumer(ctx, c.client.Fabric.Stream(), jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(c.next),
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: OutageTimeout,
	})
	if err != nil {
		return c.client.ExplainTimeout(err, "$JS.API.CONSUMER.CREATE.")
	}
	c.delivered = 0
	c.incoming, err = consumer.Messages(jetstream.PullMaxBytes(ReadAhead), jetstream.PullHeartbeat(heartbeat))
	return err
}

func (c *cursor) close() {
	if c.incoming != nil {
		c.incoming.Stop()
		c.incoming = nil
	}
}

func (c *cursor) receive(ctx context.Context, stored bool) (wire.Message, error) {
	wait := ctx
	if stored { // a consumer skips a damaged message without an error, so at the end of the log only slowness shows it
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, heartbeat)
		defer cancel()
	}
	for {
		received, err := c.incoming.Next(jetstream.NextContext(wait))
		if err != nil && stored && wait.Err() != nil {
			return c.askLeader(ctx)
		} else if err != nil {
			return wire.Message{}, err
		}
		meta, err := received.Metadata()
		if err != nil {
			return wire.Message{}, err
		}
		c.delivered++
		if meta.Sequence.Consumer != c.delivered {
			return wire.Message{}, errInterrupted
		}
		switch seq := wire.Seq(meta.Sequence.Stream); { // it is lower if the log was shorter than next when we began
		case seq == c.next:
			c.next++
			m := wire.Parse(c.client.Fabric, seq, received.Subject(), meta.Timestamp, received.Data())
			m.SetLogged(meta.Timestamp, received.Headers().Get(wire.LoggedHeader))
			return m, nil
		case seq > c.next:
			return c.askLeader(ctx)
		}
	}
}

// askLeader fetches a message that the consumer does not bring. Its replica may be the only one that lacks it.
func (c *cursor) askLeader(ctx context.Context) (wire.Message, error) {
	c.close()
	m, err := c.client.Get(ctx, c.next)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return m, &wire.Damage{Seq: c.next, Problem: "is missing or cannot be read"}
	} else if err == nil {
		c.next++
	}
	return m, err
}
