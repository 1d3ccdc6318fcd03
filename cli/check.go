package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/cli/internal/client"
)

type checkCommand struct {
	File string `arg:"" optional:"" predictor:"file" help:"A file that export wrote, or - for standard input. Without one, the log of --data or --nats."`
}

func (k checkCommand) Run(c *call) error {
	checked, err := k.check(c)
	if checked == nil {
		return err
	}
	return errors.Join(c.print(checkReport(*checked)), err)
}

func (k checkCommand) check(c *call) (*client.Checked, error) {
	if k.File == "" {
		return client.Check(c.ctx, c.client)
	}
	file, err := openInput(k.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return client.CheckExport(c.ctx, k.File, file)
}

type checkReport client.Checked

func (r checkReport) rows() []row {
	verdict := "it is whole"
	if r.Damage != nil {
		verdict = fmt.Sprintf("it is damaged from event %d on", r.Damage.Seq)
	} else if !r.Whole {
		verdict = "it is sound, but for " + counted(len(r.Missing), "archive", "archives") + " that cannot be read"
	} else if r.Malformed > 0 {
		verdict = "nothing is missing, but it has " + counted(r.Malformed, "malformed event", "malformed events")
	}
	var archives, flaws, unknown []string
	for _, archive := range r.Archives {
		archives = append(archives, fmt.Sprintf("events %d to %d, in %s", archive.First, archive.Last, archive.File))
	}
	for _, flaw := range r.Flaws {
		flaws = append(flaws, fmt.Sprintf("event %d %s", flaw.Seq, flaw.Problem))
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Unknown)) {
		number := counted(r.Unknown[kind], "event", "events")
		unknown = append(unknown, fmt.Sprintf("%q: %s, passed over", kind, number))
	}
	checked := row{"checked", fmt.Sprintf("the log up to event %d: %s", r.Seq, verdict)}
	return slices.Concat([]row{checked}, listed("archived", archives),
		listed("malformed", flaws), listed("unknown kind", unknown))
}
