package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
)

// accessFlags say how any command reaches a NATS server.
type accessFlags struct{}

// logFlags say how serve keeps the log.
type logFlags struct{}

const defaultListen = "127.0.0.1:14222"

func (s *serveCommand) startNATS(c *call, name events.Fabric, logger *slog.Logger) (conn *nats.Conn, url string, stop func(), err error) {
	if c.NATS != "" {
		if conn, err = nats.Connect(c.NATS, events.Steadfast); err != nil {
			return nil, "", nil, fmt.Errorf("connect to --nats: %w", err)
		}
		return conn, c.NATS, conn.Close, nil
	}
	if s.Listen == "" {
		s.Listen = defaultListen
	}
	server, err := c.Data.Serve(name, s.Listen, logger)
	if err != nil && strings.Contains(err.Error(), "listen") { // the server gives its errors as text
		return nil, "", nil, fmt.Errorf("%w (--listen 127.0.0.1:0 picks a free port)", err)
	} else if err != nil {
		return nil, "", nil, fmt.Errorf("%s: %w", c.Data, err)
	}
	return server.Conn, server.URL(), server.Close, nil
}

func (m *manager) openLog(conn *nats.Conn, name events.Fabric) error {
	head, err := m.Data.Head()
	if err != nil {
		return fault{err}
	}
	if m.events, err = events.Create(m.ctx, conn, name); err != nil {
		return fault{err}
	}
	if m.NATS != "" {
		m.events = m.events.Shared()
	}
	if err := m.events.Holds(m.ctx, head); err != nil {
		return fmt.Errorf("%w; keep %s as it is, and start with a new --data", err, m.Data)
	}
	return nil
}

// watchLog looks after the log's disk until ctx ends.
func (m *manager) watchLog(ctx context.Context) error { return nil }

// logTrouble says why the log takes no events, or is about to.
func (m *manager) logTrouble() error { return m.events.Stalled() }
