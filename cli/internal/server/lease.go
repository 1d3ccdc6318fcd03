package server

import (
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

// announceInterval is how often a manager tells the master that it shares its log.
const announceInterval = 250 * time.Millisecond

// A lease is the right to write a log that several managers share. Their bridges take it as they become master.
type lease struct {
	conn    *nats.Conn
	onBegin func() error
	onEnd   func()

	ctx     context.Context
	log     *stream.Log
	writes  *hwbridge.NATSLog
	holding *nats.Subscription

	// The bridge reads these, and so never waits for a connection that is being made again.
	disconnected atomic.Bool
	heard        sync.Map // when, for the GUID of each manager's port as text
}

// announce needs no JetStream, so it is heard even while the log has no quorum.
func (l *lease) announce(bridge *hwbridge.Gauges) {
	for {
		connected, port := l.conn.IsConnected(), events.GUID(bridge.PortGUID.Load())
		l.disconnected.Store(!connected)
		if connected && port != 0 {
			_ = l.conn.Publish(embedded.TurnSubject(l.log.Fabric()), []byte(port.String())) // the next makes up for it
		}
		if !sleep(l.ctx, announceInterval) {
			return
		}
	}
}

func (l *lease) Connected() bool { return !l.disconnected.Load() }

func (l *lease) LastHeard(port events.GUID) time.Time {
	if when, found := l.heard.Load(port.String()); found {
		return when.(time.Time)
	}
	return time.Time{}
}

func (l *lease) Held() bool {
	_, err := l.conn.Request(embedded.TurnSubject(l.log.Fabric()), nil, time.Second)
	return err == nil
}

func (l *lease) Begin(ctx context.Context) (events.Seq, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	for {
		last, err := l.begin(ctx)
		if err == nil {
			return last, nil
		}
		l.End()
		if ctx.Err() != nil || !l.transient(err) {
			return 0, err
		}
	}
}

// transient says whether an error is an outage of the log, which a master outlives.
func (l *lease) transient(err error) bool {
	lostServer := errors.Is(err, nats.ErrConnectionClosed) && !l.conn.IsClosed() // as Flush tells it
	return lostServer || errors.Is(err, stream.ErrOutage) || errors.Is(err, nats.ErrTimeout) || l.log.Suspended() != nil
}

func (l *lease) begin(ctx context.Context) (_ events.Seq, err error) {
	// First, since the holder before asks whether the lease is held as soon as it reads our claim.
	l.holding, err = l.conn.Subscribe(embedded.TurnSubject(l.log.Fabric()), l.hear)
	if err != nil {
		return 0, err
	}
	if err := l.writes.Claim(ctx); err != nil {
		return 0, err
	}
	if err := l.onBegin(); err != nil {
		return 0, err
	}
	return l.log.Last(ctx)
}

// hear takes another manager's announcement, or its question whether the log is held.
func (l *lease) hear(message *nats.Msg) {
	if message.Reply == "" {
		l.heard.Store(string(message.Data), time.Now())
		return
	}
	_ = message.Respond(nil) // it fails only with the connection, and then nobody should think that we hold the log
}

func (l *lease) End() {
	_ = l.holding.Unsubscribe() // also of none
	l.onEnd()
}
