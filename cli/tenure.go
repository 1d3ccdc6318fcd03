package cli

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
)

// holderQuery is answered by the bridge whose turn at the log it is.
var holderQuery = control.Call[struct{}, struct{}]{Subject: embedded.QuerySubject, Name: "bridge"}

// A tenure is a bridge's turns at a log that it shares with other managers.
type tenure struct {
	conn  *nats.Conn
	open  func() error // whatever else begins with a turn
	close func()

	ctx    context.Context
	log    *events.Log
	writes *hwbridge.NATSLog
	desk   *control.Desk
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
	ctx, cancel := context.WithTimeout(t.ctx, time.Second)
	defer cancel()
	_, err := holderQuery.Ask(ctx, t.conn, t.log.Fabric(), struct{}{})
	return err == nil
}

func (t *tenure) Begin() (events.Seq, error) {
	if err := t.writes.Claim(); err != nil {
		return 0, err
	}
	if err := t.open(); err != nil {
		return 0, err
	}
	t.desk = control.NewDesk(t.ctx, t.conn, t.log.Fabric())
	if err := holderQuery.Serve(t.desk, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil }); err != nil {
		return 0, err
	}
	return t.log.Last(t.ctx)
}

func (t *tenure) End() {
	t.desk.Close()
	t.close()
}
