package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// The oldest samples are dropped past either of these.
const (
	samplesBytes = 64 << 20
	samplesAge   = 24 * time.Hour
)

// partHeader numbers the messages of one round, as in 2/3.
const partHeader = "Fabricctl-Part"

// ErrNoSamples means that the stream of samples is absent or empty.
var ErrNoSamples = errors.New("there are no samples")

// SamplesStream names a fabric's stream of samples.
func SamplesStream(fabric events.Fabric) string { return "samples_" + string(fabric) }

// SamplesSubject is apart from the log's subjects, so that those who subscribe to all of them get only events.
func SamplesSubject(fabric events.Fabric) string { return fmt.Sprintf("fabricctl.%s.samples", fabric) }

// Samples is the stream beside a log that holds its fabric's traffic, a round at a time. It is in memory and on one
// server, so it can neither fill the log's disk nor make an event wait for it.
type Samples struct {
	js     jetstream.JetStream
	fabric events.Fabric
}

// Create makes the stream, unless it is there. It ends with its NATS server.
func (s Samples) Create(ctx context.Context) error {
	_, err := s.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: SamplesStream(s.fabric), Subjects: []string{SamplesSubject(s.fabric)},
		Storage: jetstream.MemoryStorage, MaxBytes: samplesBytes, MaxAge: samplesAge,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // an operator has given it other limits
		return nil
	}
	return err
}

// Append stores one round. It returns ErrNoSamples if there is no stream.
func (s Samples) Append(ctx context.Context, round []byte) error {
	parts := slices.Collect(slices.Chunk(round, wire.PartSize))
	for i, part := range parts {
		header := nats.Header{partHeader: {fmt.Sprintf("%d/%d", i+1, len(parts))}}
		message := &nats.Msg{Subject: SamplesSubject(s.fabric), Header: header, Data: part}
		_, err := s.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
		if errors.Is(err, jetstream.ErrNoStreamResponse) {
			return ErrNoSamples
		} else if err != nil {
			return err
		}
	}
	return nil
}

// After returns the first round that was stored at or after a time. If there is none, or the time is zero, it returns
// the latest.
func (s Samples) After(ctx context.Context, at time.Time) ([]byte, error) {
	if s.js == nil {
		return nil, ErrNoSamples
	}
	stream, err := s.js.Stream(ctx, SamplesStream(s.fabric))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, ErrNoSamples
	} else if err != nil {
		return nil, err
	}
	held := stream.CachedInfo().State
	start := held.LastSeq + 1
	if !at.IsZero() {
		start = held.FirstSeq + uint64(sort.Search(int(held.Msgs), func(i int) bool {
			message, err := stream.GetMsg(ctx, held.FirstSeq+uint64(i))
			return err == nil && !message.Time.Before(at)
		}))
	}
	for seq := start; seq <= held.LastSeq; seq++ {
		if round, err := roundEndingAt(ctx, stream, seq); round != nil || err != nil {
			return round, err
		}
	}
	for seq := held.LastSeq; seq >= max(1, held.FirstSeq); seq-- {
		if round, err := roundEndingAt(ctx, stream, seq); round != nil || err != nil {
			return round, err
		}
	}
	return nil, ErrNoSamples
}

// roundEndingAt returns nil unless a message is the last of a round that is still whole.
func roundEndingAt(ctx context.Context, stream jetstream.Stream, seq uint64) (round []byte, _ error) {
	for back := 0; ; back++ {
		message, err := stream.GetMsg(ctx, seq-uint64(back))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		var part, parts int
		_, err = fmt.Sscanf(message.Header.Get(partHeader), "%d/%d", &part, &parts)
		if err != nil || part != parts-back {
			return nil, nil
		}
		round = append(message.Data, round...)
		if part == 1 {
			return round, nil
		}
	}
}
