package cli

import (
	"log/slog"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// Run reads all its input before it touches the data directory, so that a wrong call leaves nothing behind.
func (s *serveCommand) Run(c *call) (err error) {
	if err := s.check(c); err != nil {
		return err
	}
	m := &manager{call: c, flags: s, logger: s.logger(c)}
	m.tellLocalSettings()
	stopListening, err := m.listenForProbes()
	if err != nil {
		return err
	}
	defer stopListening()
	m.config, err = s.configuration(m.logger)
	if err != nil {
		return err
	}
	m.keys, err = s.keys()
	if err != nil {
		return err
	}
	m.config.Source = events.FromSim
	if s.Topology != "" {
		m.cabling, err = formats.LoadFabric(s.Topology)
		if err != nil {
			return err
		}
	}
	if s.RoCE {
		m.config = events.Config{}
	}
	defer m.closePort()
	if _, noLog := c.Data.Fabric(); !s.mayGoOnObserving() || noLog != nil && c.NATS == "" {
		if err := m.openPort(); err != nil {
			return err
		}
	}
	if s.Umad || s.NoBridge {
		m.config.Source = events.FromUmad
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
