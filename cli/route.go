package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/cli/internal/routefiles"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type routeCommand struct {
	Topology string   `arg:"" help:"A dump: the output of ibnetdiscover or iblinkinfo, or an .lst, .db_csv or .net_dump."`
	Out      string   `placeholder:"DIR" help:"Write up.topo, up.lfts and up.order here, the files for OpenSM and Slurm, and with --fail healed.* and wave1.lfts, wave2.lfts and so on."`
	Fail     []string `placeholder:"PLACE" sep:"none" help:"Fail a cable (NODE:PORT) or a node, and repair. Several fail together."`
	routingFlags
	qosFlags
	nameFlags
}

func (r routeCommand) Run(c *call) error {
	config, err := r.config(c.logger())
	err = errors.Join(err, r.addNames(&config), r.addQoS(&config, c.logger()))
	if err != nil {
		return err
	}
	topology, err := formats.LoadRoutable(r.Topology)
	if err != nil {
		return err
	}
	routed, err := routefiles.Route(c.ctx, topology, config, r.Fail, r.Out)
	if err != nil {
		return err
	}
	return c.print(routeReport(*routed))
}

type routeReport routefiles.Routed

func (r routeReport) rows() []row {
	rows := []row{
		{"fabric", counted(r.Hosts, "host", "hosts") + ", " + counted(r.Switches, "switch", "switches")},
		{"engine", fmt.Sprintf("%s, on %s", r.Engine, counted(r.VLs, "VL", "VLs"))},
		{"", r.Why},
		{"routed", fmt.Sprintf("in %v, and verified in %v", seconds(r.Route), seconds(r.Verify))},
	}
	if r.Switches == 0 {
		rows = []row{rows[0], {"routed", "nothing: " + routefiles.NoSwitch}}
	}
	if r.Repair != nil {
		written := counted(r.Entries, "entry", "entries") + " in " + counted(r.Waves, "wave", "waves")
		rows = append(rows, row{"failure", r.Failure}, row{"repaired", "in " + seconds(r.Reroute) + ": " + written})
	}
	return slices.Concat(rows, listed("notes", r.Notes), listed("wrote", r.Files))
}
