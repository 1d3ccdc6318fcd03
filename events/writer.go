package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrFenced means that another writer has appended under the same name. This one must stop.
var ErrFenced = errors.New("another writer has taken over")

const appendPatience = 60 * time.Second

// Writer appends one author's events. It is safe for concurrent use.
type Writer struct {
	log    *Log
	author Author

	mu   sync.Mutex
	head Head // the author's latest message
}

// Writer continues an author's chain.
func (l *Log) Writer(ctx context.Context, author Author) (*Writer, error) {
	stream, err := l.js.Stream(ctx, l.fabric.Stream())
	if err != nil {
		return nil, err
	}
	w := &Writer{log: l, author: author}
	stored, err := stream.GetLastMsgForSubject(ctx, w.subjects())
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	latest, err := unseal(Seq(stored.Sequence), stored.Data)
	if err != nil {
		return nil, err
	}
	w.head = Head{latest.seq, latest.sum}
	return w, nil
}

func (w *Writer) subjects() string { return w.log.fabric.Subject(w.author, ">") }

// Append stores an event, whole or not at all, and returns its sequence once it is on disk. After an error
// it may have been stored or not: make a new Writer.
func (w *Writer) Append(ctx context.Context, at time.Time, cause Seq, body Body) (Seq, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	parts, err := split(data, partSize)
	if err != nil {
		return 0, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	batch, sum, err := w.batch(Header{Schema, body.Kind(), w.author, at.UTC(), cause}, parts)
	if err != nil {
		return 0, err
	}
	seq, err := w.publish(ctx, batch)
	if err != nil {
		return 0, fmt.Errorf("append %s as %s: %w", body.Kind(), w.author, err)
	}
	w.head = Head{seq, sum}
	return seq, nil
}

// batch seals an event's parts. Several go as an atomic batch, for which nats.go has no call.
func (w *Writer) batch(header Header, parts [][]byte) (batch []*nats.Msg, last Sum, err error) {
	id := nats.NewInbox()
	last = w.head.Sum
	for i, part := range parts {
		f, out := frame{Header: header, Prev: last}, nats.NewMsg(w.log.fabric.Subject(w.author, header.Kind))
		if len(parts) > 1 {
			f.Part, f.Parts = i+1, len(parts)
			out.Header.Set("Nats-Batch-Id", id)
			out.Header.Set("Nats-Batch-Sequence", strconv.Itoa(f.Part))
			if f.Part == f.Parts {
				out.Header.Set("Nats-Batch-Commit", "1")
			}
		}
		sealed, err := seal(f, part)
		if err != nil {
			return nil, "", err
		}
		out.Data, last = sealed.raw, sealed.sum
		batch = append(batch, out)
	}
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(uint64(w.head.Seq), 10))
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, w.subjects())
	return batch, last, nil
}

func (w *Writer) publish(ctx context.Context, batch []*nats.Msg) (Seq, error) {
	ctx, cancel := context.WithTimeout(ctx, appendPatience)
	defer cancel()
	// Waiting for each part keeps a large event out of the server's queue. A refusal shows at the commit.
	for _, part := range batch[:len(batch)-1] {
		if _, err := w.log.js.Conn().RequestMsgWithContext(ctx, part); err != nil {
			return 0, err
		}
	}
	ack, err := w.log.js.PublishMsg(ctx, batch[len(batch)-1])
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		return 0, ErrFenced
	}
	if err != nil {
		return 0, err
	}
	return Seq(ack.Sequence), nil
}
