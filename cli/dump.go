package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type dumpCommand struct {
	Name string `arg:"" help:"Writes NAME.topo, NAME.lfts and, with several VLs, NAME.psl."`
	Lend string `placeholder:"DIR" predictor:"file" help:"Also write the files for OpenSM and Slurm here: opensm-lfts.dump, guid2lid and topology.conf."`
	atFlag
}

type dumpReport struct {
	asOf
	Files []string `json:"files"`
	Notes []string `json:"notes,omitempty"`
}

func (d dumpCommand) Run(c *call) error {
	state, err := c.stateAt(d.At)
	if err != nil {
		return err
	}
	files, err := c.writeState(d.Name, state)
	if err != nil {
		return err
	}
	report := dumpReport{asOf: asOfState(state), Files: files}
	if d.Lend != "" {
		files, report.Notes, err = lend(d.Lend, state)
		if err != nil {
			return err
		}
		report.Files = append(report.Files, files...)
	}
	return c.print(report)
}

func (r dumpReport) rows() []row {
	return slices.Concat([]row{{"as of", r.asOf.String()}}, listed("notes", r.Notes), listed("wrote", r.Files))
}

// writeState writes what the switches hold, in the ecosystem's files, and returns their names.
func (c *call) writeState(name string, state *projector.State) ([]string, error) {
	err := writeFile(name+".topo", func(w io.Writer) error { return formats.WriteTopology(w, state.Topology) })
	if err != nil {
		return nil, err
	}
	files, graph := []string{name + ".topo", name + ".lfts"}, fabric.NewGraph(state.Topology, fabric.HeldLID)
	if levels := state.SLsIn(graph); levels != nil {
		files = append(files, name+".psl")
		if !formats.SLsFit(graph, levels) {
			fmt.Fprintf(c.log, "%s.psl names nodes, not ports, and here some host's ports use different levels: "+
				"a checker that reads it may find a credit loop that the fabric does not have\n", name)
		}
		err = writeFile(name+".psl", func(w io.Writer) error { return formats.WriteSLs(w, state.Topology, graph, levels) })
	}
	return files, errors.Join(err, c.writeTables(name, state))
}

func (c *call) writeTables(name string, state *projector.State) error {
	const large = 1000 // switches, whose tables take seconds to write
	if len(state.LFTs) > large {
		fmt.Fprintf(c.log, "writing %s.lfts...\n", name)
	}
	return writeFile(name+".lfts", func(w io.Writer) error { return formats.WriteLFTs(w, state.Topology, state.LFTs) })
}
