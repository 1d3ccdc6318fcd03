package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Fabric names a fabric in subjects and in its stream's name.
type Fabric string

// DefaultFabric is the name that a fabric has unless it is given another.
const DefaultFabric Fabric = "default"

var fabricName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Validate refuses a name that would not be one word of a subject.
func (f Fabric) Validate() error {
	if !fabricName.MatchString(string(f)) {
		return fmt.Errorf("%q cannot name a fabric: use up to 64 letters, digits, - and _", f)
	}
	return nil
}

// Stream returns the name of the fabric's JetStream stream.
func (f Fabric) Stream() string { return "fabric_" + string(f) }

// Subject returns where an author's events of one kind go. Either may be a wildcard.
func (f Fabric) Subject(author Author, kind Kind) string {
	return fmt.Sprintf("fabric.%s.%s.%s", f, author, kind)
}

// Log is one fabric's stream of events.
type Log struct {
	fabric Fabric
	js     jetstream.JetStream
	shared bool
	keeper Keeper
	damage *Damage
	end    *Seq      // of a log that is kept to its sound part
	stalls *sync.Map // for each *Writer that is trying again, the error of its latest try
}

// Open finds a fabric's log on a NATS server.
func Open(ctx context.Context, conn *nats.Conn, fabric Fabric) (*Log, error) {
	return open(ctx, conn, fabric, func(ctx context.Context, l *Log) error {
		_, err := l.js.Stream(ctx, fabric.Stream())
		return err
	})
}

// replicas is how many servers of a cluster hold the log.
const replicas = 3

// Create is Open, but begins an empty log if the fabric has none. On a cluster it gives the log three replicas.
func Create(ctx context.Context, conn *nats.Conn, fabric Fabric) (*Log, error) {
	return open(ctx, conn, fabric, func(ctx context.Context, l *Log) error {
		wanted := 1
		if conn.ConnectedClusterName() != "" {
			wanted = replicas
		}
		stream, err := l.js.Stream(ctx, fabric.Stream())
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			_, err = l.js.CreateStream(ctx, jetstream.StreamConfig{
				Name:               fabric.Stream(),
				Subjects:           []string{fabric.Subject("*", ">")},
				Storage:            jetstream.FileStorage,
				Replicas:           wanted,
				MaxMsgSize:         longestMessage,
				DenyDelete:         true,
				DenyPurge:          true,
				AllowAtomicPublish: true,
			})
		case err == nil && stream.CachedInfo().Config.Replicas < wanted:
			config := stream.CachedInfo().Config
			config.Replicas = wanted
			_, err = l.js.UpdateStream(ctx, config)
		}
		return err
	})
}

func open(ctx context.Context, conn *nats.Conn, fabric Fabric, find func(context.Context, *Log) error) (*Log, error) {
	if err := fabric.Validate(); err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	l := &Log{fabric: fabric, js: js, keeper: nobodyKeeps{}, stalls: new(sync.Map)}
	var absent error // which later would be an outage
	err = l.ask(ctx, func(ctx context.Context) error {
		err := find(ctx, l)
		if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, nats.ErrNoResponders) && conn.ConnectedClusterName() == "" {
			absent, err = err, nil
		}
		return err
	})
	if err = cmp.Or(err, absent); err != nil {
		return nil, fmt.Errorf("open the log of fabric %q: %w", fabric, err)
	}
	return l, nil
}

// Shared returns the same log for a manager that has rivals: each new Writer begins by appending a Claim, which
// fences off the author's earlier writers at once.
func (l *Log) Shared() *Log {
	shared := *l
	shared.shared = true
	return &shared
}

// Stalled says why an Append has to try again, if one does now.
func (l *Log) Stalled() error {
	if err := l.Suspended(); err != nil {
		return err
	}
	for _, err := range l.stalls.Range {
		return fmt.Errorf("the log takes no events: %w", err.(error))
	}
	return nil
}

// Fabric returns the name of the fabric.
func (l *Log) Fabric() Fabric { return l.fabric }

// Last returns the sequence of the newest event, or 0.
func (l *Log) Last(ctx context.Context) (last Seq, err error) {
	if l.end != nil {
		return *l.end, nil
	}
	err = l.withStream(ctx, func(_ context.Context, stream jetstream.Stream) error {
		last = Seq(stream.CachedInfo().State.LastSeq)
		return nil
	})
	if l.damage != nil {
		last = max(last, l.damage.Seq)
	}
	return last, err
}

func (l *Log) get(ctx context.Context, seq Seq) (message, error) {
	return l.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, uint64(seq))
	})
}

func (l *Log) fetch(ctx context.Context, pick func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)) (m message, err error) {
	err = l.withStream(ctx, func(ctx context.Context, stream jetstream.Stream) error {
		stored, err := pick(ctx, stream)
		if err == nil {
			m = l.admit(Seq(stored.Sequence), stored.Subject, stored.Time, stored.Data)
			m = m.loggedAt(stored.Time, stored.Header)
		}
		return err
	})
	return m, err
}

var errNoLeader = errors.New("the log's servers have no leader")

// withStream hears only the stream's leader. During an election a replica answers too, and may be behind.
func (l *Log) withStream(ctx context.Context, use func(context.Context, jetstream.Stream) error) error {
	return l.ask(ctx, func(ctx context.Context) error {
		stream, err := l.js.Stream(ctx, l.fabric.Stream())
		if err != nil {
			return err
		}
		if about := stream.CachedInfo(); about.Config.Replicas > 1 && (about.Cluster == nil || about.Cluster.Leader == "") {
			return errNoLeader
		}
		return use(ctx, stream)
	})
}
