package stream

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// A draft is an event on its way into the log.
type draft struct {
	header wire.Header
	parts  [][]byte
	sealed []wire.Message
}

// sealAfter makes the messages that follow a sum, unless it has them.
func (d *draft) sealAfter(prev events.Sum) error {
	if len(d.sealed) > 0 && d.sealed[0].Prev == prev {
		return nil
	}
	d.sealed = nil
	for i, part := range d.parts {
		f := wire.Frame{Header: d.header, Prev: prev}
		if len(d.parts) > 1 {
			f.Part, f.Parts = i+1, len(d.parts)
		}
		m, err := wire.Seal(f, part)
		if err != nil {
			return err
		}
		d.sealed, prev = append(d.sealed, m), m.Sum
	}
	return nil
}

func (d *draft) lastSum() events.Sum { return d.sealed[len(d.sealed)-1].Sum }

// publish sends a draft once, to be stored only if its author's latest message is the expected one.
// Several parts go as an atomic batch, for which nats.go has no call.
func (d *draft) publish(
	ctx context.Context, c client.Client, expected events.Seq, timeout time.Duration,
) (events.Seq, error) {
	if !c.JS.Conn().IsConnected() {
		return 0, nats.ErrDisconnected
	}
	const perPart = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, timeout+perPart*time.Duration(len(d.sealed)-1))
	defer cancel()
	subject, id := c.Fabric.Subject(d.header.Author, d.header.Kind), nats.NewInbox()
	batch := make([]*nats.Msg, len(d.sealed))
	for i, m := range d.sealed {
		batch[i] = &nats.Msg{Subject: subject, Header: nats.Header{}, Data: m.Raw}
		if m.Parts > 0 {
			batch[i].Header.Set("Nats-Batch-Id", id)
			batch[i].Header.Set("Nats-Batch-Sequence", strconv.Itoa(m.Part))
		}
	}
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(uint64(expected), 10))
	batch[0].Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, c.Fabric.Subject(d.header.Author, ">"))
	last := batch[len(batch)-1]
	// Waiting for each part keeps a large event out of the server's queue. A refusal shows at the commit.
	for _, part := range batch[:len(batch)-1] {
		_, err := c.JS.Conn().RequestMsgWithContext(ctx, part)
		if err != nil {
			return 0, c.ExplainTimeout(err, subject)
		}
		last.Header.Set("Nats-Batch-Commit", "1")
	}
	ack, err := c.JS.PublishMsg(ctx, last, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, c.ExplainTimeout(err, subject)
	}
	return events.Seq(ack.Sequence), nil
}
