package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/server"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

type preflightCommand struct {
	Umad     bool   `xor:"source" help:"Read the fabric behind this machine's InfiniBand port."`
	Sim      bool   `xor:"source" help:"Read a simulated fabric, just powered on."`
	Topology string `arg:"" optional:"" placeholder:"FILE" help:"With --sim, a dump of a fabric."`
	Port     string `placeholder:"ADAPTER[:PORT]" help:"With --umad, the port to use, such as mlx5_0:1. Needed if there are several."`
	Window   int    `default:"4" help:"SMPs in flight, 1 to 64."`
	routingFlags
	prefixFlags
	partitionFlags
	qosFlags
	nameFlags
	keyFlags

	given server.Given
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
	options, err := p.options(c.logger())
	if err != nil {
		return err
	}
	report, err := server.Preflight(c.ctx, c.client, options)
	if err != nil {
		return err
	}
	err = c.show(preflightPage{report})
	if err != nil || len(report.Breaks) == 0 {
		return err
	}
	return api.Fault(errors.New("a takeover would break this fabric"))
}

// options reads the files that the flags name.
func (p *preflightCommand) options(logger *slog.Logger) (server.Options, error) {
	config, badConfig := p.config(logger)
	config.Prefix = p.SubnetPrefix
	keys, err := p.keys()
	err = errors.Join(badConfig, err, p.addPartitions(&config, logger), p.addNames(&config), p.addQoS(&config, logger))
	o := server.Options{Mode: server.Umad, Config: config, Given: p.given, Logger: logger}
	o.Bridge.Port, o.Bridge.Window, o.Bridge.Keys = p.Port, p.Window, keys
	if err == nil && p.Sim {
		o.Mode = server.Sim
		o.Cabling, err = formats.LoadRoutable(p.Topology)
	}
	return o, err
}

type preflightPage struct{ *preflight.Report }

func (p preflightPage) write(s *sheet) {
	s.rows(row{"fabric", counted(p.Hosts, "host", "hosts") + " and " + counted(p.Switches, "switch", "switches")})
	s.rows(listed("managers", p.Managers)...)
	if len(p.Kept) > 0 {
		s.rows(row{"kept", "the fabric's " + strings.Join(p.Kept, ", ")})
	}
	var same []string
	topics := []preflight.Topic{
		preflight.LIDs, preflight.Routes, preflight.Partitions, preflight.MTU, preflight.VLs, preflight.QoS,
	}
	for _, topic := range topics {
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
		places := strings.Join(item.Places[:min(few, len(item.Places))], ", ")
		if len(item.Places) > few {
			s.line("", "  "+places+" and "+count(len(item.Places)-few)+" more")
		} else if places != "" {
			s.line("", "  "+places)
		}
	}
}
