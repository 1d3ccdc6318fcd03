package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

	mutex   chan struct{}       // held by the Append under way; a channel, so that a wait can be cancelled
	head    Head                // the latest message on the author's subjects, and the sum that the next must follow
	unacked map[events.Sum]bool // messages that were sent since, and may yet turn out to be stored
}

func newWriter(log *Log, author events.Author, head Head) *Writer {
	return &Writer{log: log, author: author, mutex: make(chan struct{}, 1), head: head, unacked: map[events.Sum]bool{}}
}

// headOf returns where an author's chain ends.
func headOf(ctx context.Context, l *Log, author events.Author) (Head, error) {
	m, err := l.client.LastOn(ctx, l.Fabric().Subject(author, ">"))
	if err == nil && m.Author == author || err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return Head{m.Seq, m.Sum}, err
	}
	archives, err := l.Archives(ctx)
	if err != nil {
		return Head{}, err
	}
	// If the stream has a message there, that is a stray, and JetStream cannot search backwards.
	head := Head{m.Seq, archives.chainEnd(author)}
	for e, err := range l.client.Scan(ctx, archives.Last(), m.Seq) {
		if err != nil {
			return Head{}, err
		}
		if e.Messages[0].Author == author {
			head.Sum = e.Sum
		}
	}
	return head, nil
}

// Append stores an event, whole or not at all, and returns its sequence once it is on disk. It waits out a change
// of leader, a lost connection or a full disk until ctx ends, and never stores the event twice. After an error
// the event may have been stored or not; unless that was ErrFenced, the Writer can go on.
func (w *Writer) Append(ctx context.Context, at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	parts, err := wire.Split(Escape(data), wire.PartSize)
	if err != nil {
		return 0, err
	}
	select {
	case w.mutex <- struct{}{}:
		defer func() { <-w.mutex }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	header := wire.Header{Schema: wire.Schema, Kind: body.Kind(), Author: w.author, Time: at.UTC(), Cause: cause}
	event := &draft{header: header, parts: parts}
	if err := event.sealAfter(w.head.Sum); err != nil {
		return 0, err
	}
	defer w.log.stalls.retrying.Delete(w)
	var seq events.Seq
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
	if w.head.Seq == 0 { // which JetStream also accepts after another writer's events were archived
		if err := w.followArchive(ctx); err != nil {
			return 0, err
		}
	}
	seq, refusal := event.publish(ctx, w.log.client, w.head.Seq, timeout)
	if refusal == nil {
		w.head = Head{seq, event.lastSum()}
		clear(w.unacked)
		return seq, nil
	}
	if !client.HasCode(refusal, jetstream.JSErrCodeStreamWrongLastSequence, stillInFlight) {
		for _, m := range event.sealed {
			w.unacked[m.Sum] = true
		}
		return 0, refusal
	}
	// The refusal is the same whether another writer has appended or our own acknowledgement was lost.
	for {
		m, err := w.log.client.NextBy(ctx, w.author, w.head.Seq)
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return 0, cmp.Or(w.followArchive(ctx), refusal)
		case err != nil:
			return 0, err
		case m.Author != w.author:
			w.head.Seq = m.Seq
		case !w.unacked[m.Sum] && m.Sum != w.head.Sum && meaningful(m):
			return 0, backoff.Permanent(ErrFenced)
		default:
			w.head = Head{m.Seq, m.Sum}
			if m.Sum == event.lastSum() {
				clear(w.unacked)
				return m.Seq, nil
			}
		}
	}
}

// followArchive lets the chain go on if its head has left the stream, where the author then has no message at all.
func (w *Writer) followArchive(ctx context.Context) error {
	archives, err := w.log.Archives(ctx)
	if err != nil || len(archives.List) == 0 || w.head.Seq > archives.Last() {
		return err
	}
	_, err = w.log.client.NextBy(ctx, w.author, 0)
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return err
	}
	if archives.chainEnd(w.author) != w.head.Sum {
		return backoff.Permanent(ErrFenced)
	}
	w.head.Seq = 0
	return nil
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
