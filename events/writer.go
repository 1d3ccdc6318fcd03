package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrFenced means that another writer has appended under the same name. This one must stop.
var ErrFenced = errors.New("another writer has taken over")

// Writer appends one author's events. It is safe for concurrent use.
type Writer struct {
	log    *Log
	author Author

	turn   chan struct{} // held by the Append under way
	head   Head          // the latest message on the author's subjects, and the sum that the next must follow
	unsure map[Sum]bool  // messages that were sent since, and may yet turn out to be stored
}

// Writer continues an author's chain. Of two writers, the first to append fences the other off; on a Shared log
// that is always the newer.
func (l *Log) Writer(ctx context.Context, author Author) (*Writer, error) {
	for {
		head, err := l.latest(ctx, author)
		if errors.Is(err, ErrOutage) && ctx.Err() == nil {
			continue
		} else if err != nil {
			return nil, err
		}
		w := &Writer{log: l, author: author, turn: make(chan struct{}, 1), head: head, unsure: map[Sum]bool{}}
		if !l.shared {
			return w, nil
		}
		host, _ := os.Hostname() // a claim holds without it
		if _, err := w.Append(ctx, time.Now(), 0, &Claim{host}); err == nil {
			return w, nil
		} else if !errors.Is(err, ErrFenced) {
			return nil, err
		}
	}
}

// latest returns where an author's chain ends.
func (l *Log) latest(ctx context.Context, author Author) (head Head, err error) {
	m, err := l.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, l.fabric.Subject(author, ">"))
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return head, nil
	}
	head.Seq = m.seq
	if err != nil || m.Author == author {
		return Head{m.seq, m.sum}, err
	}
	err = l.scan(ctx, 0, m.seq, func(event entry) error { // the last is a stray, and JetStream cannot look back
		if event.messages[0].Author == author {
			head.Sum = event.Sum
		}
		return nil
	})
	return head, err
}

// Append stores an event, whole or not at all, and returns its sequence once it is on disk. It rides out a change
// of leader, a lost connection or a full disk until ctx ends, and never stores the event twice. After an error
// the event may have been stored or not; unless that was ErrFenced, the Writer can go on.
func (w *Writer) Append(ctx context.Context, at time.Time, cause Seq, body Body) (seq Seq, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	parts, err := split(Escape(data), partSize)
	if err != nil {
		return 0, err
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	event := &draft{header: Header{Schema, body.Kind(), w.author, at.UTC(), cause}, parts: parts}
	if err := event.seal(w.head.Sum); err != nil {
		return 0, err
	}
	defer w.log.stalls.Delete(w)
	err = w.log.persist(ctx, func(patience time.Duration) (err error) {
		if err := w.log.Suspended(); err != nil {
			return err
		}
		if err = w.log.keeper.MakeRoom(len(data)); err == nil {
			seq, err = w.try(ctx, event, patience)
		}
		if err != nil {
			w.log.stalls.Store(w, err)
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
func (w *Writer) try(ctx context.Context, event *draft, patience time.Duration) (Seq, error) {
	if err := event.seal(w.head.Sum); err != nil {
		return 0, err
	}
	seq, refusal := w.log.publish(ctx, event, w.head.Seq, patience)
	if refusal == nil {
		w.head = Head{seq, event.sum()}
		clear(w.unsure)
		return seq, nil
	}
	if !refusedWith(refusal, jetstream.JSErrCodeStreamWrongLastSequence) && !refusedWith(refusal, stillInFlight) {
		for _, m := range event.sealed {
			w.unsure[m.sum] = true
		}
		return 0, refusal
	}
	// The refusal is the same whether a rival has written or our own acknowledgement was lost.
	for {
		m, err := w.log.fetch(ctx, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, uint64(w.head.Seq+1), jetstream.WithGetMsgSubject(w.log.fabric.Subject(w.author, ">")))
		})
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return 0, refusal
		case err != nil:
			return 0, err
		case m.Author != w.author:
			w.head.Seq = m.seq
		case !w.unsure[m.sum] && m.sum != w.head.Sum && m.intelligible(): // nothing else can be a rival's
			return 0, ErrFenced
		default:
			w.head = (Head{m.seq, m.sum})
			if m.sum == event.sum() {
				clear(w.unsure)
				return m.seq, nil
			}
		}
	}
}
