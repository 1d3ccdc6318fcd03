package routefiles

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// A Verdict is the result of Verify.
type Verdict struct {
	Unreachable  int        `json:"unreachable"`
	SHARP        int        `json:"unreachable_sharp,omitzero"` // pairs with an aggregation node
	Unmanageable int        `json:"unmanageable"`
	CreditLoop   bool       `json:"credit_loop"`
	VLs          int        `json:"lanes"`
	Broken       []string   `json:"broken,omitempty"`  // the first few pairs
	Loop         []string   `json:"loop,omitempty"`    // the output ports of one loop
	LoopVL       *events.VL `json:"loop_vl,omitempty"` // at the first of them, with QoS
	Notes        []string   `json:"notes,omitempty"`
	Sound        bool       `json:"-"`
}

// Verify checks the LFTs in one file against the topology in another. The file of SLs may be left out.
// The configuration gives the names of nodes, and the QoS.
func Verify(topologyFile, lftFile, slFile string, config events.Config) (*Verdict, error) {
	topology, err := formats.LoadTopology(topologyFile)
	if err != nil {
		return nil, err
	}
	topology.Rename(config.Names)
	if err := topology.RequireLIDs(); err != nil {
		const advice = "give the topology that goes with these LFTs, such as route's up.topo"
		return nil, fmt.Errorf("%s: %w; %s", topologyFile, err, advice)
	}
	lfts, err := formats.LoadLFTs(lftFile, topology)
	if err != nil {
		return nil, err
	}
	var sls verify.PathSLs
	if slFile != "" {
		sls, err = formats.LoadSLs(slFile, topology)
		if err != nil {
			return nil, err
		}
	}
	graph := fabric.NewGraph(topology, fabric.HeldLID)
	var maps fabric.SL2VLs
	if q := projector.QoSOf(config); q.On() {
		maps = qos.SL2VLs(q, topology)
	}
	found := verify.CheckOnVLs(graph, graph.Routes(lfts), sls, maps)
	r := &Verdict{Unreachable: found.Unreachable, Unmanageable: found.Unmanageable, CreditLoop: found.CreditLoop}
	r.SHARP, r.VLs, r.Sound = found.SHARP, found.VLs, found.Sound()
	if found.CreditLoop && maps != nil {
		r.LoopVL = &found.LoopVL
	}
	for _, pair := range found.Broken {
		r.Broken = append(r.Broken, topology.PortName(pair.From)+" to "+topology.PortName(pair.To))
	}
	for _, port := range found.Loop {
		r.Loop = append(r.Loop, topology.PortName(port))
	}
	if len(graph.Switches) == 0 {
		r.Notes = append(r.Notes, NoSwitch)
	}
	return r, nil
}
