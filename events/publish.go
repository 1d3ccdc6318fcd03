package events

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A draft is an event on its way into the log.
type draft struct {
	header Header
	parts  [][]byte
	sealed []message
}

// seal makes the messages that follow a sum, unless it has them.
func (d *draft) seal(prev Sum) error {
	if len(d.sealed) > 0 && d.sealed[0].Prev == prev {
		return nil
	}
	d.sealed = nil
	for i, part := range d.parts {
		f := frame{Header: d.header, Prev: prev}
		if len(d.parts) > 1 {
			f.Part, f.Parts = i+1, len(d.parts)
		}
		m, err := seal(f, part)
		if err != nil {
			return err
		}
		d.sealed, prev = append(d.sealed, m), m.sum
	}
	return nil
}

func (d *draft) sum() Sum { return d.sealed[len(d.sealed)-1].sum }

// publish sends a draft once, to be stored only if its author's latest message is the expected one.
// Several parts go as an atomic batch, for which nats.go has no call.
func (l *Log) publish(ctx context.Context, d *draft, expected Seq, patience time.Duration) (Seq, error) {
	if !l.js.Conn().IsConnected() {
		return 0, nats.ErrDisconnected
	}
	const perPart = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience+perPart*time.Duration(len(d.sealed)-1))
	defer cancel()
	subject, id := l.fabric.Subject(d.header.Author, d.header.Kind), nats.NewInbox()
	batch := make([]*nats.Msg, len(d.sealed))
	for i, m := range d.sealed {
		batch[i] = &nats.Msg{Subject: subject, Header: nats.Header{}, Data: m.raw}
		if m.Parts > 0 {
			batch[i].Header.Set("Nats-Batch-Id", id)
			batch[i].Header.Set("Nats-Batch-Sequence", strconv.Itoa(m.Part))
		}
	}
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(uint64(expected), 10))
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, l.fabric.Subject(d.header.Author, ">"))
	last := batch[len(batch)-1]
	// Waiting for each part keeps a large event out of the server's queue. A refusal shows at the commit.
	for _, part := range batch[:len(batch)-1] {
		if _, err := l.js.Conn().RequestMsgWithContext(ctx, part); err != nil {
			return 0, l.explain(err, subject)
		}
		last.Header.Set("Nats-Batch-Commit", "1")
	}
	ack, err := l.js.PublishMsg(ctx, last, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, l.explain(err, subject)
	}
	return Seq(ack.Sequence), nil
}
