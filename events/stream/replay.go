package stream

import (
	"context"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

const restoreAhead = 1000 // messages

// Replay stores an exported log, with its sequences and times, on a server that has no events of that
// fabric. It shows each event to take, and ends before the first that it declines. It fails at the first line
// that was changed or is missing. Errors begin with name and the line.
func Replay(
	ctx context.Context, conn *nats.Conn, name string, r io.Reader, take func(events.Event) bool,
) (*Log, error) {
	file := newExportFile(name, r)
	log, err := replay(ctx, conn, file, take)
	if err != nil {
		return nil, file.locate(err)
	}
	return log, nil
}

func replay(ctx context.Context, conn *nats.Conn, f *exportFile, take func(events.Event) bool) (*Log, error) {
	if err := f.open(); err != nil {
		return nil, err
	}
	if f.after > 0 {
		const advice = "give the earlier exports first, as in `cat EARLIER LATER | fabricctl replay -`"
		return nil, fmt.Errorf("this export begins with event %d: %s", f.after+1, advice)
	}
	log, err := Create(ctx, conn, f.tail.Fabric)
	if err != nil {
		return nil, err
	}
	var due []wire.Message
	size := 0
	err = f.scan(func(event events.Event, messages []wire.Message) (err error) {
		if !take(event) {
			return errEnough
		}
		due, size = append(due, messages...), size+len(event.Data)
		if len(due) >= restoreAhead || size >= client.ReadAhead {
			err = restore(ctx, log.client, due)
			due, size = nil, 0
		}
		return err
	})
	if err != nil && err != errEnough {
		return nil, err
	}
	return log, restore(ctx, log.client, due)
}

// restore stores messages without waiting for each in turn.
func restore(ctx context.Context, c client.Client, messages []wire.Message) (err error) {
	acks := make([]jetstream.PubAckFuture, len(messages))
	for i, m := range messages {
		header := nats.Header{wire.LoggedHeader: {m.LoggedHeaderValue()}}
		msg := &nats.Msg{Subject: c.Fabric.Subject(m.Author, m.Kind), Header: header, Data: m.Raw}
		acks[i], err = c.JS.PublishMsgAsync(msg)
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*client.OutageTimeout)
	defer cancel()
	for i, future := range acks {
		select {
		case ack := <-future.Ok():
			if events.Seq(ack.Sequence) != messages[i].Seq {
				return fmt.Errorf("the log of fabric %q is not empty", c.Fabric)
			}
		case err := <-future.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
