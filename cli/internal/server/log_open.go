package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

const defaultListen = "127.0.0.1:14222"

// A logKeeper opens the log, and looks after its disk (log_disk.go) and its health (log_health.go).
type logKeeper struct {
	target  client.Target
	fabric  events.Fabric
	options LogOptions
	logger  *slog.Logger

	disk     *embedded.Disk
	embedded *embedded.Server // nil if the log is on other NATS servers
	conn     *nats.Conn
	dialled  nats.Options // conn's at first, for a second connection; later others change them under its lock
	url      string
	log      *stream.Log
	finding  atomic.Pointer[string] // of the latest periodic check, if it failed
}

// startLogKeeper starts the embedded NATS server, or connects to another.
func startLogKeeper(
	target client.Target, fabric events.Fabric, options LogOptions, logger *slog.Logger,
) (_ *logKeeper, err error) {
	k := &logKeeper{target: target, fabric: fabric, options: options, logger: logger}
	k.disk, err = embedded.OpenDisk(target.Data, target.NATS == "", options.Reserve)
	if err != nil {
		return nil, api.Fault(err)
	}
	if target.NATS == "" {
		err = k.embed()
	} else {
		err = k.dial()
	}
	if err != nil {
		return nil, errors.Join(err, k.disk.Close())
	}
	k.dialled = k.conn.Opts
	return k, nil
}

func (k *logKeeper) close() {
	k.conn.Close()
	if k.embedded != nil {
		k.embedded.Close()
	}
	k.disk.Close()
}

func (k *logKeeper) embed() error {
	certificate, err := k.target.Certificate()
	if err != nil {
		return err
	}
	listen := cmp.Or(k.options.Listen, defaultListen)
	k.embedded, err = embedded.Serve(k.target.Data, k.fabric, listen, k.logger, certificate...)
	switch {
	case err == nil:
		k.conn, k.url = k.embedded.Conn, k.embedded.URL()
		return nil
	case api.IsDamage(err):
		return k.withAdvice(err)
	case strings.Contains(err.Error(), "listen"): // the server gives its errors as text
		return fmt.Errorf("%w (--listen 127.0.0.1:0 picks a free port)", err)
	}
	return fmt.Errorf("%s: %w", k.target.Data, err)
}

func (k *logKeeper) dial() (err error) {
	k.url = k.target.NATS
	k.conn, err = k.target.Dial(k.url, embedded.Manager,
		stream.AlwaysReconnect,
		nats.CustomInboxPrefix(embedded.ManagerInbox),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { k.logger.Warn("lost the NATS server", "why", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			k.logger.Info("found a NATS server", "nats", client.WithoutSecrets(conn.ConnectedUrl()))
		}),
	)
	return err
}

func (k *logKeeper) shownURL() string {
	if k.embedded == nil {
		return client.WithoutSecrets(k.conn.ConnectedUrl())
	}
	return k.url
}

func (k *logKeeper) openLog(ctx context.Context) error {
	data, elsewhere := k.target.Data, k.embedded == nil
	if elsewhere {
		if err := k.requireSyncing(ctx); err != nil {
			return err
		}
	}
	head, err := data.Head()
	if err != nil {
		return api.Fault(err)
	}
	if elsewhere && head.Seq > 0 {
		if err := k.requireStream(ctx, head); err != nil {
			return err
		}
	}
	log, err := stream.Create(ctx, k.conn, k.fabric)
	if err != nil {
		return api.Fault(err)
	}
	if elsewhere || data.MarkedDamaged() { // the cache would hide what the files did not show
		err = log.Verify(ctx)
	}
	if elsewhere {
		log = log.Shared()
	}
	if err == nil {
		err = log.Holds(ctx, head)
	}
	k.log = log.KeptBy(k.disk)
	return k.withAdvice(err)
}

// requireStream keeps a log that was lost from being begun again, and then passing for whole.
func (k *logKeeper) requireStream(ctx context.Context, head stream.Head) error {
	_, err := stream.Open(ctx, k.conn, k.fabric)
	switch data := k.target.Data; {
	case !errors.Is(err, jetstream.ErrStreamNotFound):
		return nil
	case data.HoldsLog():
		return fmt.Errorf("%s holds a log of its own, which that NATS server does not have: give a new --data", data)
	}
	return k.withAdvice(head.CutOff(0))
}

// requireSyncing refuses NATS servers that could lose a plan which the switches already hold.
func (k *logKeeper) requireSyncing(ctx context.Context) error {
	const remedy = "set `sync_interval: always` in the jetstream block of each"
	syncing, err := embedded.AskSyncing(ctx, k.conn)
	if err != nil {
		return api.Fault(err)
	}
	lax := strings.Join(syncing.Unsynced, ", ")
	switch {
	case lax != "" && !k.options.AcceptUnsynced:
		return fmt.Errorf("a power failure can lose events, since these NATS servers do not sync each write: %s; "+
			"%s, or give --accept-unsynced", lax, remedy)
	case lax != "":
		k.logger.Warn("a power failure can lose events, since NATS servers do not sync each write", "servers", lax)
	case syncing.Unknown:
		k.logger.Warn("cannot tell whether every NATS server syncs each write; a power failure can lose events if not",
			"why", "a server is down, or lacks the settings that `fabricctl access` prints", "advice", remedy)
	}
	return nil
}

// withAdvice adds to a report of damage what to do about it.
func (k *logKeeper) withAdvice(err error) error {
	if !api.IsDamage(err) {
		return err
	}
	fresh := "a new --data"
	if k.target.NATS != "" {
		fresh += " and a new --fabric (whose rights `fabricctl access` prints for the NATS servers)"
	}
	return fmt.Errorf("%w; nothing was changed: keep %s as it is, and start with %s, "+
		"which takes over the running fabric", err, k.target.Data, fresh)
}
