package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// ErrFenced means that another writer has appended under the same name. This one must stop.
var ErrFenced = errors.New("another writer has taken over")

// stillInFlight is JetStream's refusal while an earlier append has not yet reached a majority.
const stillInFlight jetstream.ErrorCode = 10164

// Writer appends one author's events. It is safe for concurrent use.
type Writer struct {
	log    *Log
	author events.Author

	turn   chan struct{}       // held by the Append under way
	head   Head                // the latest message on the author's subjects, and the sum that the next must follow
	unsure map[events.Sum]bool // messages that were sent since, and may yet turn out to be stored
}

// Writer continues an author's chain. Of two writers, the first to append fences the other off; on a Shared log
// that is always the newer.
func (l *Log) Writer(ctx context.Context, author events.Author) (*Writer, error) {
	for {
		head, err := l.headOf(ctx, author)
		if errors.Is(err, ErrOutage) && ctx.Err() == nil {
			continue
		} else if err != nil {
			return nil, err
		}
		w := &Writer{log: l, author: author, turn: make(chan struct{}, 1), head: head, unsure: map[events.Sum]bool{}}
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

// headOf returns where an author's chain ends.
func (l *Log) headOf(ctx context.Context, author events.Author) (Head, error) {
	m, err := l.client.LastBy(ctx, author)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Head{}, nil
	}
	if err != nil || m.Author == author {
		return Head{m.Seq, m.Sum}, err
	}
	// The last is a stray, and JetStream cannot search backwards.
	head := Head{m.Seq, ""}
	for e, err := range l.client.Scan(ctx, 0, m.Seq) {
		if err != nil {
			return Head{}, err
		}
		if e.Messages[0].Author == author {
			head.Sum = e.Sum
		}
	}
	return head, nil
}

// Append stores an event, whole or not at all, and returns its sequence once it is on disk. It rides out a change
// of leader, a lost connection or a full disk until ctx ends, and never stores the event twice. After an error
// the event may have been stored or not; unless that was ErrFenced, the Writer can go on.
func (w *Writer) Append(ctx context.Context, at time.Time, cause events.Seq, body events.Body) (seq events.Seq, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	parts, err := wire.Split(Escape(data), wire.PartSize)
	if err != nil {
		return 0, err
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	header := wire.Header{Schema: wire.Schema, Kind: body.Kind(), Author: w.author, Time: at.UTC(), Cause: cause}
	event := &draft{header: header, parts: parts}
	if err := event.sealAfter(w.head.Sum); err != nil {
		return 0, err
	}
	defer w.log.stalls.retrying.Delete(w)
	err = w.log.client.Retry(ctx, func(timeout time.Duration) (err error) {
		if err := w.log.Suspended(); err != nil {
			return err
		}
		err = w.log.keeper.MakeRoom(len(data))
		if err == nil {
			seq, err = w.try(ctx, event, timeout)
		}
		if err != nil {
			w.log.stalls.retrying.Store(w, err)
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("append %s as %s: %w", body.Kind(), w.author, err)
	}
	w.log.keeper.Stored(w.head)
	return seq, nil
}

// try sends an event on the condition that the head is still ours. That alone makes it safe to send again.
func (w *Writer) try(ctx context.Context, event *draft, timeout time.Duration) (events.Seq, error) {
	if err := event.sealAfter(w.head.Sum); err != nil {
		return 0, err
	}
	seq, refusal := event.publish(ctx, w.log.client, w.head.Seq, timeout)
	if refusal == nil {
		w.head = Head{seq, event.lastSum()}
		clear(w.unsure)
		return seq, nil
	}
	if !client.HasCode(refusal, jetstream.JSErrCodeStreamWrongLastSequence, stillInFlight) {
		for _, m := range event.sealed {
			w.unsure[m.Sum] = true
		}
		return 0, refusal
	}
	// The refusal is the same whether another writer has appended or our own acknowledgement was lost.
	for {
		m, err := w.log.client.NextBy(ctx, w.author, w.head.Seq)
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return 0, refusal
		case err != nil:
			return 0, err
		case m.Author != w.author:
			w.head.Seq = m.Seq
		case !w.unsure[m.Sum] && m.Sum != w.head.Sum && meaningful(m):
			return 0, backoff.Permanent(ErrFenced)
		default:
			w.head = Head{m.Seq, m.Sum}
			if m.Sum == event.lastSum() {
				clear(w.unsure)
				return m.Seq, nil
			}
		}
	}
}

// meaningful says whether a message could mean something to this version, or is of a newer one. Nothing else can be
// another writer's.
func meaningful(m wire.Message) bool {
	if m.Parts > 1 {
		return true
	}
	event, err := decode(wire.Entry{Header: m.Header, Data: m.Data})
	return err != nil || event.Body != nil
}
