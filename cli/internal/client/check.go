package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Checked is the result of a check.
type Checked struct {
	Seq       events.Seq          `json:"seq"` // the last event before any damage
	Whole     bool                `json:"whole"`
	Damage    *Finding            `json:"damage,omitempty"`
	Archives  []events.Archive    `json:"archives,omitempty"`
	Missing   []events.Archive    `json:"missing_archives,omitempty"` // that cannot be read
	Malformed int                 `json:"malformed,omitzero"`
	Flaws     []Finding           `json:"flaws,omitempty"` // the first of those
	Unknown   map[events.Kind]int `json:"unknown,omitempty"`

	unread error // why archives are missing
}

// A Finding is what is wrong at one event.
type Finding struct {
	Seq     events.Seq `json:"seq"`
	Problem string     `json:"problem"`
}

const mostFindings = 20

func (r *Checked) read(ctx context.Context, log iter.Seq2[events.Event, error]) error {
	for event, err := range log {
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return err
		}
		r.Seq = event.Seq
		if event.Flaw != "" {
			r.Malformed++
			if len(r.Flaws) < mostFindings {
				r.Flaws = append(r.Flaws, Finding{event.Seq, event.Flaw})
			}
		} else if event.Unknown() && (len(r.Unknown) < mostFindings || r.Unknown[event.Kind] > 0) {
			r.Unknown[event.Kind]++
		}
	}
	return nil
}

// conclude takes the error that the reading ended with. The result is nil if that tells nothing of the log.
func (r *Checked) conclude(err error) (*Checked, error) {
	if damage, ok := errors.AsType[*events.Damage](err); ok {
		r.Damage = &Finding{damage.Seq, damage.Problem}
		return r, err
	}
	if err != nil {
		return nil, err
	}
	r.Whole = true
	if r.Malformed > 0 {
		err = fmt.Errorf("event %d is malformed; nothing is lost, and readers go on behind it", r.Flaws[0].Seq)
	}
	return r, api.Fault(err)
}

// CheckExport reads a whole export. A result that is not clean comes with an error.
func CheckExport(ctx context.Context, name string, file io.Reader) (*Checked, error) {
	r := &Checked{Unknown: map[events.Kind]int{}}
	return r.conclude(r.read(ctx, api.WithProgress(ctx, stream.Exported(name, file))))
}

// Check is CheckExport for the target's log.
func Check(ctx context.Context, c *Client) (*Checked, error) {
	r := &Checked{Unknown: map[events.Kind]int{}}
	s, err := c.Read(ctx)
	if err != nil {
		return r.conclude(err)
	}
	defer s.Close()
	c.NoSalvage() // damage is the answer
	// A running server may have in memory what the disk has lost, and other commands inspect only recent files.
	if c.NATS == "" && c.Data.HoldsLog() {
		err = c.noteDamage(ctx, s, embedded.Inspect(c.Data, s.Log.Fabric()))
	}
	if err == nil {
		err = r.readAll(ctx, s.Log)
	}
	if err == nil && len(r.Missing) > 0 {
		return r, r.unread
	}
	return r.conclude(err)
}

// readAll reads the archives and the log as one, and goes on behind an archive that is missing.
func (r *Checked) readAll(ctx context.Context, log *stream.Log) error {
	archives, err := log.Archives(ctx)
	if err != nil {
		return err
	}
	r.Archives = archives.List
	for after := events.Seq(0); ; {
		err := r.read(ctx, api.WithProgress(ctx, log.History(ctx, after)))
		missing, ok := errors.AsType[*stream.ArchiveError](err)
		if !ok {
			return err
		}
		r.Missing, r.unread = append(r.Missing, events.Archive(missing.Archive)), errors.Join(r.unread, err)
		after = missing.Last
	}
}
