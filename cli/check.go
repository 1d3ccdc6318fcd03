package cli

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

type checkCommand struct {
	File string `arg:"" optional:"" predictor:"file" help:"A file that export wrote, or - for standard input. Without one, the log of --data or --nats."`
}

type checkReport struct {
	Seq       events.Seq          `json:"seq"` // the last event before any damage
	Whole     bool                `json:"whole"`
	Damage    *finding            `json:"damage,omitempty"`
	Malformed int                 `json:"malformed,omitzero"`
	Flaws     []finding           `json:"flaws,omitempty"` // the first of those
	Unknown   map[events.Kind]int `json:"unknown,omitempty"`
}

type finding struct {
	Seq     events.Seq `json:"seq"`
	Problem string     `json:"problem"`
}

const mostFindings = 20

func (k checkCommand) Run(c *call) error {
	r := &checkReport{Unknown: map[events.Kind]int{}}
	err := k.examine(c, r)
	if damage, ok := errors.AsType[*events.Damage](err); ok {
		r.Damage = &finding{damage.Seq, damage.Problem}
	} else if err != nil {
		return err
	} else if r.Whole = true; r.Malformed > 0 {
		err = fault{fmt.Errorf("event %d is malformed; nothing is lost, and readers go on behind it", r.Flaws[0].Seq)}
	}
	return errors.Join(c.print(r), err)
}

func (k checkCommand) examine(c *call, r *checkReport) error {
	if k.File != "" {
		file, err := openInput(k.File)
		if err != nil {
			return err
		}
		defer file.Close()
		return r.read(c, c.telling(stream.Exported(k.File, file)))
	}
	return c.reading(func(s *source) error {
		c.salvage.possible = false                          // damage is this command's answer
		if s.running && c.NATS == "" && c.Data.HoldsLog() { // the server may have in memory what the disk has lost
			if err := s.heed(embedded.Inspect(c.Data, s.Log.Fabric())); err != nil {
				return err
			}
		}
		return r.read(c, s.history())
	})
}

func (r *checkReport) read(c *call, log iter.Seq2[events.Event, error]) error {
	for event, err := range log {
		if err = errors.Join(err, c.ctx.Err()); err != nil {
			return err
		}
		r.Seq = event.Seq
		if event.Flaw != "" {
			r.Malformed++
			if len(r.Flaws) < mostFindings {
				r.Flaws = append(r.Flaws, finding{event.Seq, event.Flaw})
			}
		} else if event.Unknown() && (len(r.Unknown) < mostFindings || r.Unknown[event.Kind] > 0) {
			r.Unknown[event.Kind]++
		}
	}
	return nil
}

func (r *checkReport) rows() []row {
	verdict := "it is whole"
	if !r.Whole {
		verdict = fmt.Sprintf("it is damaged from event %d on", r.Damage.Seq)
	} else if r.Malformed > 0 {
		verdict = "nothing is missing, but it has " + counted(r.Malformed, "malformed event", "malformed events")
	}
	var flaws, unknown []string
	for _, flaw := range r.Flaws {
		flaws = append(flaws, fmt.Sprintf("event %d %s", flaw.Seq, flaw.Problem))
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Unknown)) {
		unknown = append(unknown, fmt.Sprintf("%q: %s, passed over", kind, counted(r.Unknown[kind], "event", "events")))
	}
	return slices.Concat([]row{{"checked", fmt.Sprintf("the log up to event %d: %s", r.Seq, verdict)}}, listed("malformed", flaws), listed("unknown kind", unknown))
}
