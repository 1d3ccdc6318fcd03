package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/verify"
)

type verifyCommand struct {
	Topology string `arg:"" help:"ibnetdiscover's output, with LIDs."`
	Tables   string `arg:"" help:"The output of dump_fts or ibroute, or OpenSM's dump."`
	PSL      string `placeholder:"FILE" help:"SLs, as ibdmchk -c reads them. Without it all traffic is on one VL."`
	nameFlags
}

type verifyReport struct {
	Unreachable  int      `json:"unreachable"`
	SHARP        int      `json:"unreachable_sharp,omitzero"` // pairs with an aggregation node
	Unmanageable int      `json:"unmanageable"`
	CreditLoop   bool     `json:"credit_loop"`
	Lanes        int      `json:"lanes"`
	Broken       []string `json:"broken,omitempty"` // the first few pairs
	Loop         []string `json:"loop,omitempty"`   // the output ports of one loop
	Notes        []string `json:"notes,omitempty"`
}

func (v verifyCommand) Run(c *call) error {
	topology, err := formats.LoadTopology(v.Topology)
	if err != nil {
		return err
	}
	names, err := v.names()
	if err != nil {
		return err
	}
	topology.Rename(names)
	if err := topology.RequireLIDs(); err != nil {
		return fmt.Errorf("%s: %w; give the topology that goes with these tables, such as route's up.topo", v.Topology, err)
	}
	tables, err := formats.LoadLFTs(v.Tables, topology)
	if err != nil {
		return err
	}
	var lanes verify.PathSLs
	if v.PSL != "" {
		lanes, err = formats.LoadSLs(v.PSL, topology)
		if err != nil {
			return err
		}
	}
	graph := fabric.NewGraph(topology, fabric.HeldLID)
	found := verify.Check(graph, graph.Routes(tables), lanes)
	r := verifyReport{Unreachable: found.Unreachable, Unmanageable: found.Unmanageable, CreditLoop: found.CreditLoop, Lanes: found.VLs}
	r.SHARP = found.SHARP
	for _, pair := range found.Broken {
		r.Broken = append(r.Broken, topology.PortName(pair.From)+" to "+topology.PortName(pair.To))
	}
	for _, end := range found.Loop {
		r.Loop = append(r.Loop, topology.PortName(end))
	}
	if len(graph.Switches) == 0 {
		r.Notes = append(r.Notes, noSwitch)
	}
	if err := c.print(r); err != nil || found.Sound() {
		return err
	}
	return fault{errors.New("these tables are not sound")}
}

func (r verifyReport) rows() []row {
	loop := "none, on " + counted(r.Lanes, "lane", "lanes")
	if r.CreditLoop {
		loop = "yes: traffic can deadlock"
	}
	unreachable := counted(r.Unreachable, "pair of host ports", "pairs of host ports")
	if r.SHARP > 0 {
		unreachable += ", and " + pairs(r.SHARP) + " with a SHARP aggregation node"
	}
	return slices.Concat(
		[]row{{"unreachable", unreachable}},
		listed("  such as", r.Broken),
		[]row{{"unmanageable", counted(r.Unmanageable, "path", "paths") + " between a host and a switch"}, {"credit loop", loop}},
		listed("  through", r.Loop),
		listed("notes", r.Notes),
	)
}
