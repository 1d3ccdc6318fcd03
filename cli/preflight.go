package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type preflightCommand struct {
	Umad     bool   `xor:"source" help:"Read the fabric behind this machine's InfiniBand port."`
	Sim      bool   `xor:"source" help:"Read a simulated fabric, just powered on."`
	Topology string `arg:"" optional:"" placeholder:"FILE" help:"With --sim, a file of ibnetdiscover's output."`
	Port     string `placeholder:"ADAPTER[:PORT]" help:"With --umad, the port to use, such as mlx5_0:1. Needed if there are several."`
	Window   int    `default:"4" help:"SMPs in flight, 1 to 64."`
	routingFlags
	prefixFlags
	partitionFlags
	nameFlags
	keyFlags

	given givenFlags
}

func (p *preflightCommand) Run(c *call) error {
	switch {
	case p.Umad == (p.Topology != "") || p.Umad == p.Sim:
		return errors.New("give --umad to read a real fabric, or --sim and a topology file")
	case !p.Umad && p.Port != "":
		return errors.New("--port goes with --umad")
	case p.Window < 1 || p.Window > widestWindow:
		return fmt.Errorf("--window takes 1 to %d", widestWindow)
	}
	config, configErr := p.config(c.logger())
	config.Prefix = p.SubnetPrefix
	keys, err := p.keys()
	if err = errors.Join(configErr, err, p.addPartitions(&config, c.logger()), p.addNames(&config)); err != nil {
		return err
	}
	transport, closePort, err := p.open()
	if err != nil {
		return err
	}
	defer closePort()
	if p.Umad {
		config, _ = overlay(c.loggedConfig(), config, p.given.has)
	}
	state := projector.NewState()
	state.Apply(events.Event{Seq: 1, Body: &config})
	report, err := hwbridge.Inspect(c.ctx, hwbridge.Options{
		Transport: transport, Now: time.Now, State: state, Logger: c.logger(), Window: p.Window, Keys: keys,
		LeftOut: p.given.leftOut(),
	})
	if err != nil {
		return fault{err}
	}
	whatif.Forecast(state, report)
	if err := c.show(preflightPage{report}); err != nil || len(report.Breaks) == 0 {
		return err
	}
	return fault{errors.New("a takeover would break this fabric")}
}

// loggedConfig returns the settings that serve would find in its log, if that is of a real fabric.
func (c *call) loggedConfig() (config events.Config) {
	if _, err := c.Data.Fabric(); errors.Is(err, embedded.ErrNoFabric) && c.NATS == "" {
		return config
	}
	err := c.reading(func(s *source) error {
		state, err := s.state(projector.When{})
		if err == nil && state.Config.Source == events.FromUmad {
			config = state.Config
		}
		return err
	})
	if err != nil {
		c.logger().Warn("the log's settings cannot be read, so this is as for an empty data directory", "why", err)
	}
	return config
}

func (p *preflightCommand) open() (_ hwbridge.Transport, closePort func(), _ error) {
	if p.Umad {
		port, err := umad.OpenBeside(p.Port)
		return port, func() { port.Close() }, err
	}
	cabling, err := formats.LoadRoutable(p.Topology)
	if err != nil {
		return nil, nil, err
	}
	devices, err := sim.New(cabling)
	return devices, func() {}, err
}

type preflightPage struct{ *preflight.Report }

func (p preflightPage) write(s *sheet) {
	s.rows(row{"fabric", counted(p.Hosts, "host", "hosts") + " and " + counted(p.Switches, "switch", "switches")})
	s.rows(listed("managers", p.Managers)...)
	if len(p.Kept) > 0 {
		s.rows(row{"kept", "the fabric's " + strings.Join(p.Kept, ", ")})
	}
	var same []string
	for _, topic := range []preflight.Topic{preflight.LIDs, preflight.Routes, preflight.Partitions, preflight.MTU, preflight.VLs} {
		if !p.Changes.Has(topic) && !p.Breaks.Has(topic) {
			same = append(same, string(topic))
		}
	}
	s.rows(row{"unchanged", strings.Join(same, ", ")})
	writeItems(s, "It would break:", p.Breaks)
	writeItems(s, "It would change:", p.Changes)
	writeItems(s, "This cannot tell:", p.Unknown)
}

func writeItems(s *sheet, title string, items preflight.Items) {
	const few = 4
	if len(items) > 0 {
		s.line("\n" + title)
	}
	for _, item := range items {
		s.line("  "+string(item.Topic), item.What)
		if places := strings.Join(item.Places[:min(few, len(item.Places))], ", "); len(item.Places) > few {
			s.line("", "  "+places+" and "+count(len(item.Places)-few)+" more")
		} else if places != "" {
			s.line("", "  "+places)
		}
	}
}
