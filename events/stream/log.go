// Package stream is the log as fabricctl itself uses it: creating it, appending, checking, exporting and replaying.
// It may change in any release. Other programs use package events.
package stream

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Managers are the authors whose events a manager writes itself. No other client may append as one of them.
var Managers = wire.Managers

// ClockTolerance is how far clocks may differ and still count as one.
const ClockTolerance = wire.ClockTolerance

// ErrOutage means that a call gave up on a log that could not be reached for half a minute.
var ErrOutage = client.ErrOutage

// Log is one fabric's stream of events.
type Log struct {
	kinds  []events.Kind // if not nil, other events come without their bodies
	client client.Client
	shared bool
	keeper Keeper
	end    *events.Seq // of a log that is limited to its undamaged part
	stalls *stalls     // shared with the logs that are derived from this one

	decoded *decoded // likewise
}

// Open finds a fabric's log on a NATS server.
func Open(ctx context.Context, conn *nats.Conn, fabric events.Fabric) (*Log, error) {
	return newLog(client.Open(ctx, conn, fabric, client.Find))
}

// Create is Open, but begins an empty log if the fabric has none. On a cluster it gives the log three replicas.
func Create(ctx context.Context, conn *nats.Conn, fabric events.Fabric) (*Log, error) {
	return newLog(client.Open(ctx, conn, fabric, findOrCreate))
}

// OpenFiles returns a log that is read from JetStream's files, with no server. Nothing can be appended to it.
func OpenFiles(fabric events.Fabric, stored client.Files) *Log {
	log, _ := newLog(client.Client{Fabric: fabric, Files: stored}, nil)
	return log
}

// Escape returns JSON or plain text with \uXXXX for each character that could act on a terminal or reorder a line.
func Escape(text []byte) []byte { return wire.Escape(text) }

func newLog(c client.Client, err error) (*Log, error) {
	if err != nil {
		return nil, err
	}
	return &Log{client: c, keeper: noKeeper{}, stalls: new(stalls), decoded: new(decoded)}, nil
}

func findOrCreate(ctx context.Context, c client.Client) error {
	replicas := 1
	if c.JS.Conn().ConnectedClusterName() != "" {
		replicas = 3
	}
	stream, err := c.JS.Stream(ctx, c.Fabric.Stream())
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		_, err = c.JS.CreateStream(ctx, jetstream.StreamConfig{
			Name:               c.Fabric.Stream(),
			Subjects:           []string{c.Fabric.Subject("*", ">")},
			Storage:            jetstream.FileStorage,
			Replicas:           replicas,
			MaxMsgSize:         wire.MaxMessageSize,
			DenyDelete:         true,
			AllowAtomicPublish: true,
		})
	case err == nil && stream.CachedInfo().Config.Replicas < replicas:
		config := stream.CachedInfo().Config
		config.Replicas = replicas
		_, err = c.JS.UpdateStream(ctx, config)
	}
	return err
}

// AlwaysReconnect is a nats.Option for a connection that outlives its servers: it soon notices one that has died,
// and never stops trying the others.
func AlwaysReconnect(o *nats.Options) error {
	o.MaxReconnect, o.ReconnectWait, o.IgnoreAuthErrorAbort = -1, client.MaxBackoff, true
	o.PingInterval, o.MaxPingsOut = time.Second, 3
	return nil
}

// Fabric returns the name of the fabric.
func (l *Log) Fabric() events.Fabric { return l.client.Fabric }

// Size returns how many bytes the log's events take on one server.
func (l *Log) Size(ctx context.Context) (uint64, error) {
	stream, err := l.client.JS.Stream(ctx, l.Fabric().Stream())
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Bytes, nil
}

// Shared returns the same log for one of several managers: each new Writer begins by appending a Claim, which
// fences off the author's earlier writers at once.
func (l *Log) Shared() *Log {
	shared := *l
	shared.shared = true
	return &shared
}

// Unshared undoes Shared, for authors whose writers need no Claim.
func (l *Log) Unshared() *Log {
	alone := *l
	alone.shared = false
	return &alone
}

// Stalled says why an Append has to try again, if one does now.
func (l *Log) Stalled() error { return l.stalls.any() }

// Suspend is for a manager that cannot read on, and must decide nothing from the part that it has. From then on
// Append fails and Stalled says why.
func (l *Log) Suspend(cause error) { l.stalls.suspend(cause) }

// Suspended returns an error that wraps the first cause that Suspend was given, or nil.
func (l *Log) Suspended() error { return l.stalls.suspended() }

// A Keeper manages the disk of the process that appends.
type Keeper interface {
	// MakeRoom is called before each try to append so many bytes. After an error it is called again.
	MakeRoom(bytes int) error
	// Stored is told of each event before Append returns or a reader gets it, and so of some more than once.
	Stored(Head)
}

// KeptBy returns the same log, with a Keeper.
func (l *Log) KeptBy(keeper Keeper) *Log {
	kept := *l
	kept.keeper = keeper
	return &kept
}

type noKeeper struct{}

func (noKeeper) MakeRoom(int) error { return nil }
func (noKeeper) Stored(Head)        {}

// Writer continues an author's chain. Of two writers, the first to append fences the other off; on a Shared log
// that is always the newer.
func (l *Log) Writer(ctx context.Context, author events.Author) (*Writer, error) {
	for {
		head, err := headOf(ctx, l, author)
		if errors.Is(err, ErrOutage) && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return nil, err
		}
		w := newWriter(l, author, head)
		if !l.shared {
			return w, nil
		}
		host, _ := os.Hostname() // a claim holds without it
		_, err = w.Append(ctx, time.Now(), 0, &events.Claim{Host: host})
		if err == nil {
			return w, nil
		}
		if !errors.Is(err, ErrFenced) {
			return nil, err
		}
	}
}

// Archives returns those whose events have left the stream.
func (l *Log) Archives(ctx context.Context) (Archives, error) { return readArchives(ctx, l) }

// Samples returns the stream of traffic beside the log, which need not exist.
func (l *Log) Samples() Samples { return Samples{l.client.JS, l.Fabric()} }
