package events

import (
	"context"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const restoreAhead = 1000 // messages

// Replay stores an exported log, with its sequences and times, on a server that has no events of that
// fabric. It shows each event to take, and ends before the first that it declines. It fails at the first line
// that was changed or is missing. Errors begin with name and the line.
func Replay(ctx context.Context, conn *nats.Conn, name string, r io.Reader, take func(Event) bool) (*Log, error) {
	file := newExportFile(name, r)
	log, err := file.replay(ctx, conn, take)
	if err != nil {
		return nil, file.locate(err)
	}
	return log, nil
}

func (f *exportFile) replay(ctx context.Context, conn *nats.Conn, take func(Event) bool) (*Log, error) {
	if err := f.open(); err != nil {
		return nil, err
	}
	log, err := Create(ctx, conn, f.tail.Fabric)
	if err != nil {
		return nil, err
	}
	var due []message
	weight := 0
	err = f.scan(func(event entry) (err error) {
		if !take(event.Event) {
			return errEnough
		}
		due, weight = append(due, event.messages...), weight+len(event.Data)
		if len(due) >= restoreAhead || weight >= readAhead {
			err = log.restore(ctx, due)
			due, weight = nil, 0
		}
		return err
	})
	if err != nil && err != errEnough {
		return nil, err
	}
	return log, log.restore(ctx, due)
}

// restore stores messages without waiting for each in turn.
func (l *Log) restore(ctx context.Context, messages []message) (err error) {
	acks := make([]jetstream.PubAckFuture, len(messages))
	for i, m := range messages {
		message := &nats.Msg{Subject: l.fabric.Subject(m.Author, m.Kind), Header: m.replayHeader(), Data: m.raw}
		acks[i], err = l.js.PublishMsgAsync(message)
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*outagePatience)
	defer cancel()
	for i, future := range acks {
		select {
		case ack := <-future.Ok():
			if Seq(ack.Sequence) != messages[i].seq {
				return fmt.Errorf("the log of fabric %q is not empty", l.fabric)
			}
		case err := <-future.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
