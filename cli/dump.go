package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type dumpCommand struct {
	Name string `arg:"" help:"Writes NAME.topo and NAME.lfts."`
	At   string `placeholder:"WHEN" help:"A sequence number, a time such as 03:12, or an age such as 2h. The default is now."`
}

type dumpReport struct {
	Seq   events.Seq `json:"seq"`
	Time  time.Time  `json:"time"`
	Files []string   `json:"files"`
}

func (d dumpCommand) Run(c *call) (err error) {
	var when projector.When
	if d.At != "" {
		if when, err = projector.ParseWhen(d.At, time.Now()); err != nil {
			return err
		}
	}
	source, err := c.read()
	if err != nil {
		return err
	}
	defer source.close()
	state, err := source.state(when)
	if err != nil {
		return err
	}
	if state.Observed == 0 {
		return errors.New("the fabric had not been read by then: `fabricctl events` shows where the log begins")
	}
	files, err := c.writeState(d.Name, state)
	if err != nil {
		return err
	}
	return c.print(dumpReport{state.Seq, state.Time, files})
}

func (r dumpReport) rows() []row {
	return append([]row{{"as of", fmt.Sprintf("event %d, at %s", r.Seq, localTime(r.Time))}}, listed("wrote", r.Files)...)
}

// writeState writes what the switches hold, in the ecosystem's files, and returns their names.
func (c *call) writeState(name string, state *projector.State) ([]string, error) {
	err := writeFile(name+".topo", func(w io.Writer) error { return formats.WriteTopology(w, state.Topology) })
	if err != nil {
		return nil, err
	}
	return []string{name + ".topo", name + ".lfts"}, c.writeTables(name, state)
}

func (c *call) writeTables(name string, state *projector.State) error {
	const large = 1000 // switches, whose tables take seconds to write
	if len(state.Tables) > large {
		fmt.Fprintf(c.log, "writing %s.lfts...\n", name)
	}
	return writeFile(name+".lfts", func(w io.Writer) error { return formats.WriteTables(w, state.Topology, state.Tables) })
}
