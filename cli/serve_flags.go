package cli

import (
	"errors"
	"log/slog"

	"github.com/fabricctl/fabricctl/events"
)

type serveCommand struct {
	Umad     bool   `xor:"source" help:"Manage the fabric behind this machine's InfiniBand port."`
	Sim      bool   `xor:"source" help:"Manage the built-in fabric."`
	RoCE     bool   `xor:"source" name:"roce" help:"Manage no InfiniBand, only the source ports of RoCE flows, as the other two also do."`
	NoBridge bool   `xor:"source" help:"Manage a fabric whose bridges run as processes of their own: see the command bridge."`
	Topology string `arg:"" optional:"" placeholder:"FILE" help:"With --sim, a file of ibnetdiscover's output. The default is a small tree."`
	Listen   string `placeholder:"ADDR" help:"Where the embedded NATS server listens (default 127.0.0.1:14222). Port 0 picks a free one."`
	routingFlags
	bridgeFlags
	prefixFlags
	partitionFlags
	nameFlags
	healthFlags
	logFlags
	monitorFlags
	loggerFlags

	given givenFlags
	local localSettings
}

type prefixFlags struct {
	SubnetPrefix events.Prefix `placeholder:"HEX" help:"The upper half of every GID. Without it, the fabric keeps its own."`
}

func (s *serveCommand) check(c *call) error {
	switch {
	case !s.Umad && !s.Sim && !s.RoCE && !s.NoBridge:
		return errors.New("give --umad to manage a real fabric, or --sim for the built-in one, or --roce for Ethernet alone")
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

// configuration reads the files that the flags name, and returns what the log records of it all.
func (s *serveCommand) configuration(logger *slog.Logger) (events.Config, error) {
	config, err := s.config(logger)
	config.Observe, config.Prefix = s.Observe, s.SubnetPrefix
	return config, errors.Join(err, s.addPartitions(&config, logger), s.addNames(&config), s.addFlaps(&config))
}
