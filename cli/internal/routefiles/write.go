// Package routefiles routes and verifies fabrics that are given as files, and writes routes as the files that other
// tools read.
package routefiles

import (
	"context"
	"errors"
	"io"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// WriteState writes what the switches hold, in the ecosystem's files, and returns their names.
func WriteState(ctx context.Context, name string, state *projector.State) ([]string, error) {
	err := writeFile(name+".topo", func(w io.Writer) error { return formats.WriteTopology(w, state.Topology) })
	if err != nil {
		return nil, err
	}
	written, graph := []string{name + ".topo", name + ".lfts"}, fabric.NewGraph(state.Topology, fabric.HeldLID)
	sls := state.SLsIn(graph)
	if sls != nil {
		written = append(written, name+".psl")
		if !formats.SLsFit(graph, sls) {
			api.Notify(ctx, name+".psl names nodes, not ports, and here some host's ports use different SLs: "+
				"a checker that reads it may find a credit loop that the fabric does not have")
		}
		write := func(w io.Writer) error { return formats.WriteSLs(w, state.Topology, graph, sls) }
		err = writeFile(name+".psl", write)
	}
	return written, errors.Join(err, writeLFTs(ctx, name, state))
}

func writeLFTs(ctx context.Context, name string, state *projector.State) error {
	const large = 1000 // switches, whose LFTs take seconds to write
	if len(state.LFTs) > large {
		api.Notify(ctx, "writing "+name+".lfts...")
	}
	write := func(w io.Writer) error { return formats.WriteLFTs(w, state.Topology, state.LFTs) }
	return writeFile(name+".lfts", write)
}

// writeFile writes a file that is meant for others to read.
func writeFile(path string, write func(io.Writer) error) error {
	return files.Write(path, files.Public, write)
}
