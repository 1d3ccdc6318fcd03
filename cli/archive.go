package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
)

type archiveCommand struct {
	File  string `arg:"" predictor:"file" help:"A new file, which the server can read and which stays there. Or an archive that was moved, or whose making was interrupted."`
	Until moment `placeholder:"WHEN" help:"Move the events up to this one. A file that exists needs none."`
}

type archiveReport events.Archive

func (r archiveReport) rows() []row {
	return []row{{"archived", fmt.Sprintf("events %d to %d, in %s", r.First, r.Last, r.File)}}
}

func (a archiveCommand) Run(c *call) error {
	if a.File == "-" {
		return errors.New("an archive is read again later, so it must be a file: `fabricctl export -` writes to a pipe")
	}
	path, err := filepath.Abs(a.File)
	if err != nil {
		return err
	}
	source, err := c.client.Read(c.ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	c.client.NoSalvage()
	request := api.ArchiveRequest{File: path}
	if a.Until != (moment{}) {
		request.Last, err = source.LastAt(c.ctx, a.Until.point())
		if err != nil {
			return err
		}
	}
	if _, absent := os.Lstat(path); absent != nil {
		err = a.write(c, source, request)
	} else {
		request.Last, err = a.lastOfExisting(request)
	}
	if err != nil {
		return err
	}
	archive, err := c.client.Archive(c.ctx, source, request)
	if err != nil {
		return fmt.Errorf("%w; nothing is lost, and `fabricctl archive %s` tries again", err, a.File)
	}
	return c.print(archiveReport(archive))
}

func (a archiveCommand) write(c *call, source *client.Source, r api.ArchiveRequest) error {
	if a.Until == (moment{}) {
		return fmt.Errorf("there is no file %s: give --until to make it", a.File)
	}
	archives, err := source.Log.Archives(c.ctx)
	after := archives.Last()
	switch {
	case err != nil:
		return err
	case r.Last == 0:
		return errors.New("the log has no event up to then")
	case r.Last <= after:
		return fmt.Errorf("the events up to %d are archived already: `fabricctl check` lists the files", after)
	}
	return files.Create(r.File, files.Private, func(w io.Writer) error {
		_, err := source.Log.ExportBetween(c.ctx, w, after, r.Last, api.EventProgress(c.ctx, "exporting"))
		return err
	})
}

// lastOfExisting never writes the file, which may be the only one with its events.
func (a archiveCommand) lastOfExisting(r api.ArchiveRequest) (events.Seq, error) {
	_, end, err := stream.ExportedRange(r.File)
	if err != nil {
		return 0, fmt.Errorf("%s exists, and is never written over: %w", a.File, err)
	}
	if a.Until != (moment{}) && end.Seq != r.Last {
		const advice = "give a new file, or leave out --until to archive just what this one holds"
		return 0, fmt.Errorf("%s exists, and ends with event %d, not %d: %s", a.File, end.Seq, r.Last, advice)
	}
	return end.Seq, nil
}

// requireNoArchive keeps a command from writing over events that the log no longer has.
func requireNoArchive(c *call, source *client.Source, path string) error {
	target, absent := os.Stat(path)
	if absent != nil {
		return nil
	}
	archives, err := source.Log.Archives(c.ctx)
	for _, archive := range archives.List {
		if file, err := os.Stat(archive.File); err == nil && os.SameFile(file, target) {
			const refusal = "%s is the archive of events %d to %d: give another file"
			return fmt.Errorf(refusal, path, archive.First, archive.Last)
		}
	}
	return err
}
