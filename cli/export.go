package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

type (
	exportCommand struct {
		File  string `arg:"" predictor:"file" help:"The file to write, or - for standard output."`
		Since moment `placeholder:"WHEN" help:"Leave out the events before this."`
		Until moment `placeholder:"WHEN" help:"Leave out the events after this, as to save what lies before damage."`
	}
	replayCommand struct {
		File  string `arg:"" predictor:"file" help:"A file that export wrote, or - for standard input."`
		Until moment `placeholder:"WHEN" help:"Leave out the events after this."`
	}
)

// logReport says how much of a log a command went through.
type logReport struct {
	Seq   events.Seq `json:"seq"`
	After events.Seq `json:"after,omitzero"` // the last event that was left out
	verb  string
	to    string
}

func (r logReport) rows() []row {
	if r.After > 0 {
		return []row{{r.verb, fmt.Sprintf("the log after event %d, up to event %d%s", r.After, r.Seq, r.to)}}
	}
	return []row{{r.verb, fmt.Sprintf("the log up to event %d%s", r.Seq, r.to)}}
}

// Validate is called by Kong.
func (e exportCommand) Validate() error { return periodFlags{e.Since, e.Until}.Validate() }

func (e exportCommand) Run(c *call) error {
	source, err := c.client.Read(c.ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	c.client.NoSalvage() // a part would pass for a whole backup, so that takes --until
	last, err := source.Log.Last(c.ctx)
	if err == nil && e.Until != (moment{}) {
		last, err = source.LastAt(c.ctx, e.Until.When)
	}
	if err != nil {
		return err
	}
	r := logReport{verb: "exported", to: ", to " + e.File}
	if e.Since != (moment{}) {
		r.After, err = lastBefore(c, source, e.Since.When)
		if err != nil {
			return err
		}
	}
	export := func(w io.Writer) (err error) {
		r.Seq, err = source.Log.ExportBetween(c.ctx, w, r.After, last, api.EventProgress(c.ctx, "exporting"))
		if api.IsDamage(err) {
			return fmt.Errorf("%w; --until exports what lies before that", err)
		}
		return err
	}
	if e.File == "-" {
		return export(c.out)
	}
	if err := requireNoArchive(c, source, e.File); err != nil {
		return err
	}
	if err := files.Write(e.File, files.Private, export); err != nil {
		return err
	}
	return c.print(r)
}

// lastBefore returns the last whole event before a moment, which as a sequence may be that of a later event's part.
func lastBefore(c *call, source *client.Source, since projector.When) (events.Seq, error) {
	before, err := source.Before(c.ctx, since)
	if err != nil || before == 0 {
		return 0, err
	}
	return source.LastAt(c.ctx, projector.When{Seq: before})
}

func (p replayCommand) Run(c *call) error {
	if c.NATS != "" {
		return fmt.Errorf("replay fills a data directory: give --data, not --nats")
	}
	file, err := openInput(p.File)
	if err != nil {
		return err
	}
	defer file.Close()
	beyond, err := p.limit(file)
	if err != nil {
		return err
	}
	r, progress := logReport{verb: "replayed", to: ", into " + string(c.Data)}, api.Progress(c.ctx)
	err = c.Data.Replay(c.ctx, p.File, file, func(event events.Event) {
		r.Seq = event.Seq
		if event.Seq%100 == 0 || len(event.Data) > 1<<16 { // asking the file costs more than a small event
			progress(fmt.Sprintf("replaying event %s, of %s%s", count(event.Seq), localTime(event.Time), share(file)))
		}
	}, beyond)
	if err != nil {
		return err
	}
	c.client.BuildCache(c.ctx)
	return c.print(r)
}

// limit says which events lie behind --until. Only a first reading can tell if the clock was later set back, and a
// pipe allows none.
func (p replayCommand) limit(file *os.File) (func(events.Event) bool, error) {
	start, unseekable := file.Seek(0, io.SeekCurrent)
	if p.Until.Time.IsZero() || unseekable != nil {
		return p.Until.Excludes, nil
	}
	last, err := projector.Seek(stream.Exported(p.File, file), p.Until.Time)
	if err == nil {
		_, err = file.Seek(start, io.SeekStart)
	}
	return func(event events.Event) bool { return event.Seq > last }, err
}

// share says how much of a file has been read, if it has a size.
func share(file *os.File) string {
	info, err := file.Stat()
	read, unseekable := file.Seek(0, io.SeekCurrent)
	if err != nil || unseekable != nil || info.Size() == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d%%)", 100*read/info.Size())
}

// openInput opens a file, or standard input for -.
func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}
