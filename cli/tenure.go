package cli

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
)

// A tenure is a bridge's turns at a log that it shares with other managers.
type tenure struct {
	conn  *nats.Conn
	open  func() error // whatever else begins with a turn
	close func()

	ctx     context.Context
	log     *events.Log
	writes  *hwbridge.NATSLog
	holding *nats.Subscription
}

// runBridge runs a bridge until ctx ends. With no tenure the log is its own.
func runBridge(ctx context.Context, log *events.Log, turns *tenure, options hwbridge.Options) error {
	attached, err := hwbridge.Attach(ctx, log, options.State.Seq)
	if err != nil {
		return err
	}
	options.Log, options.Now, options.State.Ethernet = attached, time.Now, nil
	if turns != nil {
		turns.ctx, turns.log, turns.writes, options.Tenure = ctx, log, attached, turns
	}
	return hwbridge.New(options).Run(ctx)
}

func (t *tenure) Held() bool {
	_, err := t.conn.Request(embedded.TurnSubject(t.log.Fabric()), nil, time.Second)
	return err == nil
}

func (t *tenure) Begin() (_ events.Seq, err error) {
	if err := t.writes.Claim(); err != nil {
		return 0, err
	}
	if err := t.open(); err != nil {
		return 0, err
	}
	// Answering and unsubscribing fail only with the connection, and then nobody should think that we hold the log.
	t.holding, err = t.conn.Subscribe(embedded.TurnSubject(t.log.Fabric()), func(question *nats.Msg) { _ = question.Respond(nil) })
	if err != nil {
		return 0, err
	}
	return t.log.Last(t.ctx)
}

func (t *tenure) End() {
	_ = t.holding.Unsubscribe()
	t.close()
}
