// Package client reads a fabric's JetStream stream, through outages. The public reader and package stream share it.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Client reaches one fabric's stream. It may be copied.
type Client struct {
	Fabric wire.Fabric
	JS     jetstream.JetStream
	Files  Files        // in place of JS, to read a stream that no server has open
	Damage *wire.Damage // known from outside the stream; any reading that reaches it ends with it
}

// Files are a stream as JetStream left it on disk. For a message that they lack they return jetstream.ErrMsgNotFound.
type Files interface {
	First() wire.Seq
	Last() wire.Seq
	Get(wire.Seq) (*jetstream.RawStreamMsg, error)
	LastOn(subject string) (*jetstream.RawStreamMsg, error)
}

// Find is the way to Open a stream that must exist.
func Find(ctx context.Context, c Client) error {
	_, err := c.JS.Stream(ctx, c.Fabric.Stream())
	return err
}

// Open returns a client once find has found the fabric's stream, or made it.
func Open(
	ctx context.Context, conn *nats.Conn, fabric wire.Fabric, find func(context.Context, Client) error,
) (Client, error) {
	if err := fabric.Validate(); err != nil {
		return Client{}, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return Client{}, err
	}
	c := Client{Fabric: fabric, JS: js}
	var absent error // final here, though later the same error would be an outage
	err = c.request(ctx, func(ctx context.Context) error {
		err := find(ctx, c)
		noJetStream := errors.Is(err, nats.ErrNoResponders) && conn.ConnectedClusterName() == ""
		if noJetStream || errors.Is(err, jetstream.ErrStreamNotFound) {
			absent, err = err, nil
		}
		return err
	})
	if err != nil || absent != nil {
		return Client{}, fmt.Errorf("open the log of fabric %q: %w", fabric, cmp.Or(err, absent))
	}
	return c, nil
}

// First returns the sequence of the oldest message that the stream still has, or else of the next that it will take.
func (c Client) First(ctx context.Context) (first wire.Seq, err error) {
	if c.Files != nil {
		return c.Files.First(), nil
	}
	err = c.withLeader(ctx, func(_ context.Context, stream jetstream.Stream) error {
		first = max(1, wire.Seq(stream.CachedInfo().State.FirstSeq))
		return nil
	})
	return first, err
}

// Last returns the sequence of the newest message, or 0.
func (c Client) Last(ctx context.Context) (last wire.Seq, err error) {
	if c.Files != nil {
		last = c.Files.Last()
	} else {
		err = c.withLeader(ctx, func(_ context.Context, stream jetstream.Stream) error {
			last = wire.Seq(stream.CachedInfo().State.LastSeq)
			return nil
		})
	}
	if c.Damage != nil {
		last = max(last, c.Damage.Seq)
	}
	return last, err
}

// Get returns the message that has a sequence, if the stream still has it.
func (c Client) Get(ctx context.Context, seq wire.Seq) (wire.Message, error) {
	if c.Files != nil {
		return c.parse(c.Files.Get(seq))
	}
	return c.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, uint64(seq))
	})
}

// NextBy returns the first message on an author's subjects after a sequence.
func (c Client) NextBy(ctx context.Context, author wire.Author, after wire.Seq) (wire.Message, error) {
	return c.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, uint64(after+1), jetstream.WithGetMsgSubject(c.Fabric.Subject(author, ">")))
	})
}

// LastOn returns the newest message on a subject.
func (c Client) LastOn(ctx context.Context, subject string) (wire.Message, error) {
	if c.Files != nil {
		return c.parse(c.Files.LastOn(subject))
	}
	return c.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, subject)
	})
}

type getter func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)

func (c Client) fetch(ctx context.Context, get getter) (m wire.Message, err error) {
	err = c.withLeader(ctx, func(ctx context.Context, stream jetstream.Stream) (err error) {
		m, err = c.parse(get(ctx, stream))
		return err
	})
	return m, err
}

func (c Client) parse(stored *jetstream.RawStreamMsg, err error) (wire.Message, error) {
	if err != nil {
		return wire.Message{}, err
	}
	m := wire.Parse(c.Fabric, wire.Seq(stored.Sequence), stored.Subject, stored.Time, stored.Data)
	m.SetLogged(stored.Time, stored.Header.Get(wire.LoggedHeader))
	return m, nil
}

var errNoLeader = errors.New("the log's servers have no leader")

// withLeader waits until the stream has a leader. During an election a replica answers too, and may be behind.
func (c Client) withLeader(ctx context.Context, use func(context.Context, jetstream.Stream) error) error {
	return c.request(ctx, func(ctx context.Context) error {
		stream, err := c.JS.Stream(ctx, c.Fabric.Stream())
		if err != nil {
			return err
		}
		info := stream.CachedInfo()
		if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return errNoLeader
		}
		return use(ctx, stream)
	})
}
