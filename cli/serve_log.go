package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// logFlags say how serve keeps the log.
type logFlags struct {
	Reserve  uint32 `default:"64" placeholder:"MIB" help:"Disk space to hold back, so that repairs go on when the disk fills (default 64, and at most an eighth of the disk)."`
	LowSpace uint32 `placeholder:"MIB" help:"Warn when the disk has less free than this (default 1024, or a fifth of a small disk)."`

	AcceptUnsynced bool `help:"Run on NATS servers that acknowledge an event before it is on disk. A power failure can then lose events."`

	// What startNATS opened.
	disk   *embedded.Disk
	server *embedded.Server // nil with --nats
}

const defaultListen = "127.0.0.1:14222"

func (s *serveCommand) startNATS(c *call, name events.Fabric, logger *slog.Logger) (conn *nats.Conn, url string, stop func(), err error) {
	s.disk, err = embedded.OpenDisk(c.Data, c.NATS == "", int64(s.Reserve)*mebibyte)
	if err != nil {
		return nil, "", nil, fault{err}
	}
	if c.NATS != "" {
		url = c.NATS
		conn, err = c.dial(url, embedded.Manager, stream.AlwaysReconnect, nats.CustomInboxPrefix(embedded.ManagerInbox), tellOutages(logger))
	} else if s.server, err = s.embed(c, name, logger); err == nil {
		conn, url = s.server.Conn, s.server.URL()
	}
	if err != nil {
		return nil, "", nil, errors.Join(err, s.disk.Close())
	}
	return conn, url, func() {
		conn.Close()
		if s.server != nil {
			s.server.Close()
		}
		s.disk.Close()
	}, nil
}

func (s *serveCommand) embed(c *call, name events.Fabric, logger *slog.Logger) (*embedded.Server, error) {
	certificate, err := c.certificate()
	if err != nil {
		return nil, err
	}
	server, err := embedded.Serve(c.Data, name, cmp.Or(s.Listen, defaultListen), logger, certificate...)
	switch {
	case err == nil:
		return server, nil
	case errors.As(err, new(*events.Damage)):
		return nil, c.wayOn(err)
	case strings.Contains(err.Error(), "listen"): // the server gives its errors as text
		return nil, fmt.Errorf("%w (--listen 127.0.0.1:0 picks a free port)", err)
	}
	return nil, fmt.Errorf("%s: %w", c.Data, err)
}

func tellOutages(logger *slog.Logger) nats.Option {
	return func(o *nats.Options) error {
		o.NoCallbacksAfterClientClose = true
		o.DisconnectedErrCB = func(_ *nats.Conn, err error) { logger.Warn("lost the NATS server", "why", err) }
		o.ReconnectedCB = func(conn *nats.Conn) { logger.Info("found a NATS server", "nats", withoutSecrets(conn.ConnectedUrl())) }
		return nil
	}
}

// requireSyncing refuses NATS servers that could lose a plan which the switches already hold.
func (m *manager) requireSyncing(conn *nats.Conn) error {
	const remedy = "set `sync_interval: always` in the jetstream block of each"
	syncing, err := embedded.AskSyncing(m.ctx, conn)
	if err != nil {
		return fault{err}
	}
	unsynced := strings.Join(syncing.Unsynced, ", ")
	switch {
	case unsynced != "" && !m.flags.AcceptUnsynced:
		return fmt.Errorf("a power failure can lose events, since these NATS servers do not sync each write: %s; "+
			"%s, or give --accept-unsynced", unsynced, remedy)
	case unsynced != "":
		m.logger.Warn("a power failure can lose events, since NATS servers do not sync each write", "servers", unsynced)
	case syncing.Unknown:
		m.logger.Warn("cannot tell whether every NATS server syncs each write; a power failure can lose events if not",
			"why", "a server is down, or lacks the settings that `fabricctl access` prints", "advice", remedy)
	}
	return nil
}

func (m *manager) openLog(conn *nats.Conn, name events.Fabric) error {
	if m.NATS != "" {
		if err := m.requireSyncing(conn); err != nil {
			return err
		}
	}
	head, err := m.Data.Head()
	if err != nil {
		return fault{err}
	}
	if m.NATS != "" && head.Seq > 0 { // a log that was lost must not be begun again, and then look whole
		if _, err := stream.Open(m.ctx, conn, name); errors.Is(err, jetstream.ErrStreamNotFound) && m.Data.HoldsLog() {
			return fmt.Errorf("%s holds a log of its own, which that NATS server does not have: give a new --data", m.Data)
		} else if errors.Is(err, jetstream.ErrStreamNotFound) {
			return m.wayOn(head.CutOff(0))
		}
	}
	log, err := stream.Create(m.ctx, conn, name)
	if err != nil {
		return fault{err}
	}
	if m.NATS != "" || m.Data.MarkedDamaged() { // the cache would hide what the files did not show
		err = log.Verify(m.ctx)
	}
	if m.NATS != "" {
		log = log.Shared()
	}
	if err == nil {
		err = log.Holds(m.ctx, head)
	}
	m.events = log.KeptBy(m.flags.disk)
	return m.wayOn(err)
}

// wayOn adds to a report of damage what to do about it.
func (c *call) wayOn(err error) error {
	if !errors.As(err, new(*events.Damage)) {
		return err
	}
	fresh := "a new --data"
	if c.NATS != "" {
		fresh += " and a new --fabric (whose rights `fabricctl access` prints for the NATS servers)"
	}
	return fmt.Errorf("%w; nothing was changed: keep %s as it is, and start with %s, which takes over the running fabric", err, c.Data, fresh)
}
