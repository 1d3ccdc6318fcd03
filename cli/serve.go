package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type serveCommand struct {
	Umad     bool          `xor:"source" help:"Manage the fabric behind this machine's InfiniBand port."`
	Sim      bool          `xor:"source" help:"Manage the built-in fabric."`
	RoCE     bool          `xor:"source" name:"roce" help:"Manage no InfiniBand, only the source ports of RoCE flows, as the other two also do."`
	Topology string        `arg:"" optional:"" help:"With --sim, a file of ibnetdiscover's output. The default is a small tree."`
	Port     string        `placeholder:"ADAPTER[:PORT]" help:"With --umad, the port to use, such as mlx5_0:1. Needed if there are several."`
	Listen   string        `placeholder:"ADDR" help:"Where the embedded NATS server listens (default 127.0.0.1:14222). Port 0 picks a free one."`
	Window   int           `default:"4" help:"Management packets in flight, 1 to 64. Switches drop them when there are too many."`
	Sweep    time.Duration `default:"10s" help:"Time between sweeps, which find what no trap told."`
	routingFlags
}

const (
	defaultListen = "127.0.0.1:14222"
	widestWindow  = 64
)

func (s *serveCommand) check(c *call) error {
	switch {
	case !s.Umad && !s.Sim && !s.RoCE:
		return errors.New("give --umad to manage a real fabric, or --sim for the built-in one, or --roce for Ethernet alone")
	case !s.Sim && s.Topology != "":
		return errors.New("a topology file goes with --sim; --umad discovers the fabric")
	case !s.Umad && s.Port != "":
		return errors.New("--port goes with --umad")
	case s.Listen != "" && c.NATS != "":
		return errors.New("give --listen for the embedded NATS server or --nats for another, not both")
	case s.Window < 1 || s.Window > widestWindow:
		return fmt.Errorf("--window takes 1 to %d", widestWindow)
	case s.Sweep < 10*time.Millisecond:
		return errors.New("--sweep takes 10ms or more")
	}
	return nil
}

// Run reads all its input before it touches the data directory, so that a wrong call leaves nothing behind.
func (s *serveCommand) Run(c *call) (err error) {
	if err := s.check(c); err != nil {
		return err
	}
	m := &manager{call: c, flags: s, logger: c.logger()}
	if m.config, err = s.config(); err != nil {
		return err
	}
	if m.config.Source = events.FromSim; s.Topology != "" {
		if m.cabling, err = formats.LoadTopology(s.Topology); err != nil {
			return err
		}
	}
	if s.RoCE {
		m.config = events.Config{}
	}
	if s.Umad {
		port, err := umad.Open(s.Port)
		if err != nil {
			return err
		}
		defer port.Close()
		m.config.Source, m.transport = events.FromUmad, port
	}
	name, release, err := c.Data.Claim(c.Fabric)
	if err != nil {
		return err
	}
	defer release()
	conn, url, stop, err := s.startNATS(c, name, m.logger)
	if err != nil {
		return err
	}
	defer stop()
	return c.untilStopped(m.run(conn, name, url))
}

func (s *serveCommand) startNATS(c *call, name events.Fabric, logger *slog.Logger) (conn *nats.Conn, url string, stop func(), err error) {
	if c.NATS != "" {
		if conn, err = nats.Connect(c.NATS, nats.MaxReconnects(-1)); err != nil {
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

// subnetUp is the line that scripts wait for.
const subnetUp = "SUBNET UP"

func (c *call) logger() *slog.Logger {
	// A node's description must not be able to pass for that line.
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key != slog.MessageKey && strings.Contains(a.Value.String(), subnetUp) {
			a.Value = slog.StringValue(strings.ReplaceAll(a.Value.String(), subnetUp, "SUBNET_UP"))
		}
		return a
	}}
	if c.JSON {
		return slog.New(slog.NewJSONHandler(c.log, options))
	}
	return slog.New(slog.NewTextHandler(c.log, options))
}
