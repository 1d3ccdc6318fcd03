package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge"
)

// announceEvery is how often a manager tells the master that it shares its log.
const announceEvery = 250 * time.Millisecond

// A tenure is a bridge's turns at a log that it shares with other managers.
type tenure struct {
	conn  *nats.Conn
	open  func() error // whatever else begins with a turn
	close func()

	ctx     context.Context
	log     *stream.Log
	writes  *hwbridge.NATSLog
	holding *nats.Subscription

	// The bridge reads these, and so never waits for a connection that is being made again.
	disconnected atomic.Bool
	heard        sync.Map // when, for the GUID of each manager's port as text
}

// runBridge runs a bridge until ctx ends. With no tenure the log is its own.
func runBridge(ctx context.Context, log *stream.Log, turns *tenure, options hwbridge.Options) error {
	attached, err := hwbridge.Attach(ctx, log, options.State.Seq)
	if err != nil {
		return err
	}
	options.Log, options.Now, options.State.Ethernet = attached, time.Now, nil
	options.Gauges = cmp.Or(options.Gauges, new(hwbridge.Gauges))
	if turns != nil {
		turns.ctx, turns.log, turns.writes, options.Lease = ctx, log, attached, turns
		go turns.announce(options.Gauges)
	}
	return hwbridge.New(options).Run(ctx)
}

// announce needs no JetStream, so it is heard even while the log has no quorum.
func (t *tenure) announce(bridge *hwbridge.Gauges) {
	for {
		connected, port := t.conn.IsConnected(), events.GUID(bridge.PortGUID.Load())
		t.disconnected.Store(!connected)
		if connected && port != 0 {
			_ = t.conn.Publish(embedded.TurnSubject(t.log.Fabric()), []byte(port.String())) // the next makes up for it
		}
		select {
		case <-time.After(announceEvery):
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *tenure) Connected() bool { return !t.disconnected.Load() }

func (t *tenure) LastHeard(port events.GUID) time.Time {
	if when, found := t.heard.Load(port.String()); found {
		return when.(time.Time)
	}
	return time.Time{}
}

func (t *tenure) Held() bool {
	_, err := t.conn.Request(embedded.TurnSubject(t.log.Fabric()), nil, time.Second)
	return err == nil
}

func (t *tenure) Begin(ctx context.Context) (events.Seq, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	for {
		last, err := t.begin(ctx)
		if err == nil || ctx.Err() != nil || !t.mayPass(err) {
			return last, err
		}
		t.End()
	}
}

// mayPass says whether an error is the log's own, which a master outlives.
func (t *tenure) mayPass(err error) bool {
	lostServer := errors.Is(err, nats.ErrConnectionClosed) && !t.conn.IsClosed() // as Flush tells it
	return lostServer || errors.Is(err, stream.ErrOutage) || errors.Is(err, nats.ErrTimeout) || t.log.Suspended() != nil
}

func (t *tenure) begin(ctx context.Context) (_ events.Seq, err error) {
	if err := t.writes.Claim(ctx); err != nil {
		return 0, err
	}
	if err := t.open(); err != nil {
		return 0, err
	}
	t.holding, err = t.conn.Subscribe(embedded.TurnSubject(t.log.Fabric()), t.hear)
	if err != nil {
		return 0, err
	}
	return t.log.Last(ctx)
}

// hear takes another manager's announcement, or its question whether the log is held.
func (t *tenure) hear(message *nats.Msg) {
	if message.Reply == "" {
		t.heard.Store(string(message.Data), time.Now())
		return
	}
	_ = message.Respond(nil) // it fails only with the connection, and then nobody should think that we hold the log
}

func (t *tenure) End() {
	_ = t.holding.Unsubscribe() // also of none
	t.close()
}
