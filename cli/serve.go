package cli

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/cli/internal/server"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type serveCommand struct {
	Umad     bool   `xor:"source" help:"Manage the fabric behind this machine's InfiniBand port."`
	Sim      bool   `xor:"source" help:"Manage the built-in fabric."`
	RoCE     bool   `xor:"source" name:"roce" help:"Manage no InfiniBand, only the source ports of RoCE flows, as the other two also do."`
	NoBridge bool   `xor:"source" help:"Manage a fabric whose bridges run as processes of their own: see the command bridge."`
	Topology string `arg:"" optional:"" placeholder:"FILE" help:"With --sim, a dump of a fabric. The default is a small tree."`
	Listen   string `placeholder:"ADDR" help:"Where the embedded NATS server listens (default 127.0.0.1:14222). Port 0 picks a free one."`
	routingFlags
	bridgeFlags
	prefixFlags
	partitionFlags
	qosFlags
	nameFlags
	planFlags
	flapFlags
	logFlags
	Metrics string `placeholder:"ADDR" help:"Serve Prometheus's /metrics and /healthz here, such as 127.0.0.1:14280. Port 0 picks a free one."`
	HTTP    string `placeholder:"ADDR" help:"Serve the console and the HTTP API here, such as 127.0.0.1:14281, or with none nowhere. With --sim the default is a free port on loopback."`
	loggerFlags

	given server.Given
	local localSettings
}

// logFlags say how serve keeps the log.
type logFlags struct {
	Reserve  uint32 `default:"64" placeholder:"MIB" help:"Disk space to hold back, so that repairs go on when the disk fills (default 64, and at most an eighth of the disk)."`
	LowSpace uint32 `placeholder:"MIB" help:"Warn when the disk has less free than this (default 1024, or a fifth of a small disk)."`

	AcceptUnsynced bool `help:"Run on NATS servers that acknowledge an event before it is on disk. A power failure can then lose events."`
}

func (s *serveCommand) check(c *call) error {
	switch {
	case !s.Umad && !s.Sim && !s.RoCE && !s.NoBridge:
		return errors.New("give --umad to manage a real fabric, or --sim for the built-in one, " +
			"or --roce for Ethernet alone")
	case !s.Sim && s.Topology != "":
		return errors.New("a topology file goes with --sim; --umad discovers the fabric")
	case !s.Umad && s.Port != "":
		return errors.New("--port goes with --umad")
	case s.Listen != "" && c.NATS != "":
		return errors.New("give --listen for the embedded NATS server or --nats for another, not both")
	case s.Observe && !s.Umad && !s.NoBridge:
		return errors.New("--observe goes with --umad: it watches a fabric that another manager runs")
	}
	return s.checkBridge()
}

// Run reads all its input before the server touches the data directory, so that a wrong call leaves nothing behind.
func (s *serveCommand) Run(c *call, line *kong.Context) error {
	if err := s.check(c); err != nil {
		return err
	}
	logger := s.logger(c)
	if len(s.local.kept) > 0 {
		logger.Info("kept from the last start, since they were left out", "settings", s.local.kept)
	}
	options, err := s.options(logger)
	if err != nil {
		return err
	}
	options.Reload = server.ReloadOptions{
		Read:  func(warnings *slog.Logger) (server.Options, error) { return readAgain(line.Args, warnings) },
		Fixed: fixedSettings(line, options), Signals: c.hangups,
	}
	options.Target = c.client.Target
	options.OnAccepted = func() {
		if err := s.local.save(c.Data); err != nil {
			logger.Error("the next start will not know this one's settings", "why", err)
		}
	}
	if s.Sim && !c.JSON {
		var first sync.Once
		var console string
		options.OnConsole = func(link string) { console = link }
		options.Bridge.OnUp = func(state *projector.State) { first.Do(func() { suggest(c, state, console) }) }
	}
	return c.untilStopped(server.Run(c.ctx, options))
}

// options reads the files that the flags name.
func (s *serveCommand) options(logger *slog.Logger) (o server.Options, err error) {
	o = server.Options{Mode: s.mode(), Given: s.given, Metrics: s.Metrics, Version: version(), Logger: logger}
	o.HTTP = s.HTTP
	if s.Sim && s.HTTP == "" && !s.given["http"] {
		o.HTTP = freeLoopbackPort
	}
	o.Log = server.LogOptions{
		Listen: s.Listen, AcceptUnsynced: s.AcceptUnsynced,
		Reserve: int64(s.Reserve) * humanize.MiByte, LowSpace: int64(s.LowSpace) * humanize.MiByte,
	}
	o.Config, err = s.config(logger)
	o.Config.Observe, o.Config.Prefix = s.Observe, s.SubnetPrefix
	err = errors.Join(err, s.addPartitions(&o.Config, logger), s.addNames(&o.Config), s.addFlaps(&o.Config))
	err = errors.Join(err, s.addCabling(&o.Config), s.addQoS(&o.Config, logger))
	if err != nil {
		return o, err
	}
	o.Bridge, err = s.bridgeOptions()
	if err == nil && s.Topology != "" {
		o.Cabling, err = formats.LoadFabric(s.Topology)
	}
	return o, err
}

func (s *serveCommand) mode() server.Mode {
	switch {
	case s.Umad:
		return server.Umad
	case s.Sim:
		return server.Sim
	case s.NoBridge:
		return server.NoBridge
	}
	return server.RoCEOnly
}
