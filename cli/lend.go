package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
)

// The files for OpenSM and Slurm have the names by which those know them.
const (
	lentTables   = "opensm-lfts.dump"
	lentLIDs     = "guid2lid"
	lentTopology = "topology.conf"
)

// A loan is the files that let other programs use a fabric's routes and shape, and what their user must know.
type loan struct {
	folder       string
	state        *projector.State
	files, notes []string
}

func lend(folder string, state *projector.State) (files, notes []string, err error) {
	l := &loan{folder: folder, state: state}
	if state.Status().Switches == 0 {
		err = errors.Join(l.withhold(lentTables, noSwitch), l.lids(), l.withhold(lentTopology, noSwitch))
		return l.files, l.notes, err
	}
	err = errors.Join(l.tables(), l.lids(), l.topology())
	return l.files, l.notes, err
}

func (l *loan) tables() error {
	const mostEntries = 25_000_000 // about 1 GB
	graph := fabric.NewGraph(l.state.Topology, fabric.HeldLID)
	switch {
	case len(l.state.LFTs) == 0:
		return l.withhold(lentTables, "the switches' tables are not known")
	case l.state.SLsIn(graph) != nil:
		return l.withhold(lentTables, "these routes need several lanes, and OpenSM's file engine would put them all on one, "+
			"where they can deadlock; to lend routes, use --engine updn")
	case len(graph.Switches)*len(graph.Homes) > mostEntries:
		return l.withhold(lentTables, "it would be too large; OpenSM also loads the .lfts file, if it has this "+lentLIDs)
	}
	return l.write(lentTables, func(w io.Writer) error { return formats.WriteOpenSMLFTs(w, l.state.Topology, l.state.LFTs) })
}

func (l *loan) lids() error {
	lids := projector.KnownLIDs(l.state)
	var lmc uint8
	for _, known := range lids {
		lmc = max(lmc, known.LMC)
	}
	if lmc > 0 {
		l.notes = append(l.notes, fmt.Sprintf("OpenSM keeps these LIDs only if it is started with --lmc %d", lmc))
	}
	return l.write(lentLIDs, func(w io.Writer) error { return formats.WriteGUID2LID(w, lids) })
}

func (l *loan) topology() error {
	tree := slurm.Arrange(l.state.Topology)
	const remedy = "--node-name-map can name them"
	if tree.Hosts == 0 {
		return l.withhold(lentTopology, "no adapter's description names its host; "+remedy)
	}
	if len(tree.Unnamed) > 0 {
		l.notes = append(l.notes, fmt.Sprintf("%s leaves out %s with no host name; %s",
			lentTopology, counted(len(tree.Unnamed), "adapter", "adapters"), remedy))
	}
	return l.write(lentTopology, tree.Write)
}

func (l *loan) write(name string, write func(io.Writer) error) error {
	path := filepath.Join(l.folder, name)
	l.files = append(l.files, path)
	return writeFile(path, write)
}

// withhold also removes an earlier file, lest it pass for part of this result.
func (l *loan) withhold(name, why string) error {
	l.notes = append(l.notes, "no "+name+": "+why)
	if err := os.Remove(filepath.Join(l.folder, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
