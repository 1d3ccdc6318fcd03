package stream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/client"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// An archive is made in steps, after each of which every event can be read: its file is written and synced; the file
// is compared with the log; a Checkpoint and then an Archived are appended; and only then is the stream purged.

// ArchiveError is the error for events that have left the log, and whose file cannot be read.
type ArchiveError = wire.ArchiveError

// Archived returns the archives whose events have left the stream. A note may also list one whose purge was
// interrupted, and in a log that was replayed it lists those of the original.
func (l *Log) Archived(ctx context.Context) (archived events.Archived, err error) {
	first, err := l.client.First(ctx)
	if err != nil || first == 1 {
		return archived, err
	}
	note, err := l.client.ArchiveNote(ctx)
	if err == nil {
		err = json.Unmarshal(note, &archived)
	}
	archived.Archives = slices.DeleteFunc(archived.Archives, func(a events.Archive) bool { return a.First >= first })
	return archived, err
}

// ArchivedUpTo returns the last event of the archives, or 0.
func (l *Log) ArchivedUpTo(ctx context.Context) (events.Seq, error) {
	archived, err := l.Archived(ctx)
	return archivedUpTo(archived), err
}

func archivedUpTo(archived events.Archived) events.Seq {
	if len(archived.Archives) == 0 {
		return 0
	}
	return archived.Archives[len(archived.Archives)-1].Last
}

func chainEnd(archived events.Archived, author events.Author) events.Sum {
	for _, end := range archived.Chains {
		if end.Author == author {
			return end.Sum
		}
	}
	return ""
}

// ExportedRange reads a whole export, and returns the last event that it leaves out and the last that it has.
func ExportedRange(path string) (after events.Seq, end Head, err error) {
	r, err := openRegular(path)
	if err != nil {
		return 0, end, err
	}
	defer r.Close()
	file := newExportFile(path, r)
	err = file.open()
	if err == nil {
		err = file.scan(func(events.Event, []wire.Message) error { return nil })
	}
	if err != nil {
		return 0, end, file.locate(err)
	}
	return file.after, file.tail.End, nil
}

// openRegular refuses a pipe or a device, which would not give the same events again.
func openRegular(path string) (*os.File, error) {
	about, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !about.Mode().IsRegular() || !filepath.IsAbs(path) {
		return nil, fmt.Errorf("%s is not the absolute path of a plain file", path)
	}
	return os.Open(path)
}

// An Archival is an export that is to take the place of a log's oldest events.
type Archival struct {
	File     string
	Last     events.Seq
	Snapshot func() ([]byte, error) // of the state after Last
	Progress func(events.Event)
}

// Archive takes an export's events out of the stream. It must hold just those from the end of the earlier archives up
// to Last. If it is one of those archives instead, its new place is noted.
func (l *Log) Archive(ctx context.Context, a Archival) (events.Archive, error) {
	stream, err := purgeable(ctx, l.client)
	if err != nil {
		return events.Archive{}, err
	}
	writer, err := l.Writer(ctx, wire.ByArchive) // first, so that of two archivals at once one is fenced off
	if err != nil {
		return events.Archive{}, err
	}
	note, err := l.Archived(ctx)
	if err != nil {
		return events.Archive{}, err
	}
	at := slices.IndexFunc(note.Archives, func(known events.Archive) bool { return known.Last == a.Last })
	if at >= 0 {
		err = a.relocate(&note.Archives[at])
	} else {
		at, err = len(note.Archives), a.add(ctx, writer, &note)
	}
	if err != nil {
		return events.Archive{}, err
	}
	if text, _ := json.Marshal(note); len(Escape(text)) > wire.PartSize {
		return events.Archive{}, errors.New("the list of archives and authors no longer fits in one message")
	}
	if _, err := writer.Append(ctx, time.Now(), 0, &note); err != nil {
		return events.Archive{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, client.OutageTimeout, ErrOutage)
	defer cancel()
	return note.Archives[at], stream.Purge(ctx, jetstream.WithPurgeSequence(uint64(note.Archives[at].Last+1)))
}

func purgeable(ctx context.Context, c client.Client) (jetstream.Stream, error) {
	stream, err := c.JS.Stream(ctx, c.Fabric.Stream())
	if err == nil && stream.CachedInfo().Config.DenyPurge {
		err = fmt.Errorf("stream %s was made with deny_purge, which NATS never lifts, so no event can leave it: "+
			"make a fresh start with a new --fabric", c.Fabric.Stream())
	}
	return stream, err
}

func (a Archival) relocate(known *events.Archive) error {
	after, end, err := ExportedRange(a.File)
	if err == nil && (after+1 != known.First || end != Head{known.Last, known.Sum}) {
		err = fmt.Errorf("%s is not this log's archive of events %d to %d", a.File, known.First, known.Last)
	}
	known.File = a.File
	return err
}

// add compares the file with a second export, appends the checkpoint, and puts both in a note.
func (a Archival) add(ctx context.Context, writer *Writer, note *events.Archived) error {
	added := events.Archive{File: a.File, First: archivedUpTo(*note) + 1, Last: a.Last}
	file, err := openRegular(a.File)
	if err != nil {
		return fmt.Errorf("the server must be able to read an archive: %w", err)
	}
	defer file.Close()
	written, wanted, ends := sha256.New(), sha256.New(), map[events.Author]events.Sum{}
	for _, end := range note.Chains {
		ends[end.Author] = end.Sum
	}
	last, err := writer.log.ExportBetween(ctx, wanted, added.First-1, added.Last, func(event events.Event) {
		ends[event.Author], added.Sum = event.Sum, event.Sum
		a.Progress(event)
	})
	if err != nil {
		return err
	}
	if _, err := io.Copy(written, file); err != nil {
		return err
	}
	if last != added.Last || last < added.First || !bytes.Equal(written.Sum(nil), wanted.Sum(nil)) {
		return fmt.Errorf("%s is not an export of this log from event %d on: give a new file", a.File, added.First)
	}
	if err := file.Sync(); err != nil { // it may have been copied here a moment ago
		return err
	}
	snapshot, err := a.Snapshot()
	if err != nil {
		return err
	}
	checkpoint := &events.Checkpoint{Packed: slices.Collect(slices.Chunk(snapshot, wire.PartSize/2))}
	added.Checkpoint, err = writer.Append(ctx, time.Now(), 0, checkpoint)
	note.Archives, note.Chains = append(note.Archives, added), nil
	for _, author := range slices.Sorted(maps.Keys(ends)) {
		note.Chains = append(note.Chains, events.ChainEnd{Author: author, Sum: ends[author]})
	}
	return err
}

// Snapshot returns the state at the end of an archive, which lies in the log behind that.
func (l *Log) Snapshot(ctx context.Context, archive events.Archive) ([]byte, error) {
	for event, err := range l.Between(ctx, archive.Checkpoint-1, archive.Checkpoint) {
		if err != nil {
			return nil, err
		}
		if checkpoint, ok := event.Body.(*events.Checkpoint); ok {
			return bytes.Join(checkpoint.Packed, nil), nil
		}
	}
	return nil, fmt.Errorf("event %d is no checkpoint", archive.Checkpoint)
}
