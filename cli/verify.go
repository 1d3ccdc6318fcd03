package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/routefiles"
	"github.com/fabricctl/fabricctl/events"
)

type verifyCommand struct {
	Topology string `arg:"" help:"A dump of the fabric, with LIDs."`
	LFTs     string `arg:"" name:"lfts" help:"The output of dump_fts or ibroute, or OpenSM's dump."`
	PSL      string `placeholder:"FILE" help:"SLs, as ibdmchk -c reads them. Without it all traffic is on one VL."`
	qosFlags
	nameFlags
}

func (v verifyCommand) Run(c *call) error {
	var config events.Config
	err := errors.Join(v.addNames(&config), v.addQoS(&config, c.logger()))
	if err != nil {
		return err
	}
	verdict, err := routefiles.Verify(v.Topology, v.LFTs, v.PSL, config)
	if err != nil {
		return err
	}
	err = c.print(verifyReport(*verdict))
	if err != nil || verdict.Sound {
		return err
	}
	return api.Fault(errors.New("these LFTs are not sound"))
}

type verifyReport routefiles.Verdict

func (r verifyReport) rows() []row {
	loop := "none, on " + counted(r.VLs, "VL", "VLs")
	if r.CreditLoop {
		loop = "yes: traffic can deadlock"
	}
	if r.LoopVL != nil {
		loop += fmt.Sprintf(", on VL %d", *r.LoopVL)
	}
	unreachable := counted(r.Unreachable, "pair of host ports", "pairs of host ports")
	if r.SHARP > 0 {
		unreachable += ", and " + pairs(r.SHARP) + " with a SHARP aggregation node"
	}
	return slices.Concat(
		[]row{{"unreachable", unreachable}},
		listed("  such as", r.Broken),
		[]row{{"unmanageable", counted(r.Unmanageable, "path", "paths") + " between a host and a switch"}},
		[]row{{"credit loop", loop}},
		listed("  through", r.Loop),
		listed("notes", r.Notes),
	)
}
