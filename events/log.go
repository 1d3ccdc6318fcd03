package events

import (
	"context"
	"errors"
	"fmt"
	"regexp"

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
}

// Open finds a fabric's log on a NATS server.
func Open(ctx context.Context, conn *nats.Conn, fabric Fabric) (*Log, error) {
	log, err := newLog(conn, fabric)
	if err != nil {
		return nil, err
	}
	if _, err := log.js.Stream(ctx, fabric.Stream()); err != nil {
		return nil, fmt.Errorf("open the log of fabric %q: %w", fabric, err)
	}
	return log, nil
}

// Create is Open, but begins an empty log if the fabric has none.
func Create(ctx context.Context, conn *nats.Conn, fabric Fabric) (*Log, error) {
	if log, err := Open(ctx, conn, fabric); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return log, err
	}
	log, err := newLog(conn, fabric)
	if err != nil {
		return nil, err
	}
	_, err = log.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:               fabric.Stream(),
		Subjects:           []string{fabric.Subject("*", ">")},
		Storage:            jetstream.FileStorage,
		DenyDelete:         true,
		DenyPurge:          true,
		AllowAtomicPublish: true,
	})
	if err != nil {
		return nil, fmt.Errorf("create the log of fabric %q: %w", fabric, err)
	}
	return log, nil
}

func newLog(conn *nats.Conn, fabric Fabric) (*Log, error) {
	if err := fabric.Validate(); err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn)
	return &Log{fabric, js}, err
}

// Fabric returns the name of the fabric.
func (l *Log) Fabric() Fabric { return l.fabric }

// Last returns the sequence of the newest event, or 0.
func (l *Log) Last(ctx context.Context) (Seq, error) {
	stream, err := l.js.Stream(ctx, l.fabric.Stream())
	if err != nil {
		return 0, err
	}
	return Seq(stream.CachedInfo().State.LastSeq), nil
}

// Head is a place in a log. Kept outside it, it reveals a lost tail, which leaves no gap.
type Head struct {
	Seq Seq `json:"seq"`
	Sum Sum `json:"sum"`
}

// Holds returns a Damage unless the log has this head. Every log holds the zero Head.
func (l *Log) Holds(ctx context.Context, head Head) error {
	if head.Seq == 0 {
		return nil
	}
	m, err := l.get(ctx, head.Seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &Damage{head.Seq, "was once stored and is missing"}
	}
	if err == nil && m.sum != head.Sum {
		return &Damage{head.Seq, "is not the one that was stored"}
	}
	return err
}

func (l *Log) get(ctx context.Context, seq Seq) (message, error) {
	stream, err := l.js.Stream(ctx, l.fabric.Stream())
	if err != nil {
		return message{}, err
	}
	stored, err := stream.GetMsg(ctx, uint64(seq))
	if err != nil {
		return message{}, err
	}
	return unseal(seq, stored.Data)
}
