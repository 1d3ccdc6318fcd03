package stream

import (
	"bytes"
	"context"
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

// An archive is made in steps, after each of which every event can be read: its file is written, and compared with
// the log; a Checkpoint is appended; the file is synced; an Archived is appended; and only then is the stream purged.

// ExportedRange reads a whole export, and returns the last event that it leaves out and the last that it has.
func ExportedRange(path string) (after events.Seq, end Head, err error) {
	r, err := openRegular(path)
	if err != nil {
		return 0, end, err
	}
	defer r.Close()
	return exportedRange(r)
}

func exportedRange(r *os.File) (after events.Seq, end Head, err error) {
	file := newExportFile(r.Name(), r)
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

// Run takes the export's events out of a log's stream. It must hold just those from the end of the earlier archives
// up to Last. If it is one of those archives instead, its new place is noted.
func (a Archival) Run(ctx context.Context, l *Log) (events.Archive, error) {
	stream, err := purgeable(ctx, l.client)
	if err != nil {
		return events.Archive{}, err
	}
	writer, err := l.Writer(ctx, wire.ByArchive) // first, so that of two archivals at once one is fenced off
	if err != nil {
		return events.Archive{}, err
	}
	archives, err := l.Archives(ctx)
	if err != nil {
		return events.Archive{}, err
	}
	file, err := openRegular(a.File)
	if err != nil {
		return events.Archive{}, fmt.Errorf("the server must be able to read an archive: %w", err)
	}
	defer file.Close()
	at := slices.IndexFunc(archives.List, func(known events.Archive) bool { return known.Last == a.Last })
	if at >= 0 {
		err = a.relocate(file, &archives.List[at])
	} else {
		at, err = len(archives.List), a.add(ctx, file, writer, &archives)
	}
	if err != nil {
		return events.Archive{}, err
	}
	if err := file.Sync(); err != nil { // it may have been copied here a moment ago
		return events.Archive{}, err
	}
	if err := archives.note(ctx, writer); err != nil {
		return events.Archive{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, client.OutageTimeout, ErrOutage)
	defer cancel()
	return archives.List[at], stream.Purge(ctx, jetstream.WithPurgeSequence(uint64(a.Last+1)))
}

// note appends the list, unless the stream was purged since it was read: it would then leave out that archive.
func (a Archives) note(ctx context.Context, writer *Writer) error {
	note := &events.Archived{Archives: a.List, Chains: a.chains}
	if text, _ := json.Marshal(note); len(Escape(text)) > wire.PartSize {
		return errors.New("the list of archives and authors no longer fits in one message")
	}
	first, err := a.log.client.First(ctx)
	if err != nil {
		return err
	}
	if first != a.first {
		return errors.New("another archive was made meanwhile")
	}
	_, err = writer.Append(ctx, time.Now(), 0, note)
	return err
}

func purgeable(ctx context.Context, c client.Client) (jetstream.Stream, error) {
	stream, err := c.JS.Stream(ctx, c.Fabric.Stream())
	if err == nil && stream.CachedInfo().Config.DenyPurge {
		err = fmt.Errorf("stream %s was made with deny_purge, which NATS never lifts, so no event can leave it: "+
			"make a fresh start with a new --fabric", c.Fabric.Stream())
	}
	return stream, err
}

func (a Archival) relocate(file *os.File, known *events.Archive) error {
	after, end, err := exportedRange(file)
	if err == nil && (after+1 != known.First || end != Head{known.Last, known.Sum}) {
		err = fmt.Errorf("%s is not this log's archive of events %d to %d", a.File, known.First, known.Last)
	}
	known.File = a.File
	return err
}

// add compares the file with a second export, appends the checkpoint, and lists both.
func (a Archival) add(ctx context.Context, file *os.File, writer *Writer, archives *Archives) error {
	added, ends := events.Archive{File: a.File, First: archives.Last() + 1, Last: a.Last}, map[events.Author]events.Sum{}
	for _, end := range archives.chains {
		ends[end.Author] = end.Sum
	}
	same := comparer{file}
	last, err := archives.log.ExportBetween(ctx, same, added.First-1, added.Last, func(event events.Event) {
		ends[event.Author], added.Sum = event.Sum, event.Sum
		a.Progress(event)
	})
	if errors.Is(err, errDiffers) || err == nil && (last != added.Last || last < added.First || !same.ended()) {
		return fmt.Errorf("%s is not an export of this log from event %d on: give a new file", a.File, added.First)
	}
	if err != nil {
		return err
	}
	snapshot, err := a.Snapshot()
	if err != nil {
		return err
	}
	checkpoint := &events.Checkpoint{Packed: slices.Collect(slices.Chunk(snapshot, wire.PartSize/2))}
	added.Checkpoint, err = writer.Append(ctx, time.Now(), 0, checkpoint)
	archives.List, archives.chains = append(archives.List, added), nil
	for _, author := range slices.Sorted(maps.Keys(ends)) {
		archives.chains = append(archives.chains, events.ChainEnd{Author: author, Sum: ends[author]})
	}
	return err
}

var errDiffers = errors.New("the file has other bytes")

// A comparer takes only what a file has next, so of a wrong file, however long, little is read.
type comparer struct{ file io.Reader }

func (c comparer) Write(wanted []byte) (int, error) {
	found, err := io.ReadAll(io.LimitReader(c.file, int64(len(wanted))))
	if err != nil {
		return 0, err
	}
	if !bytes.Equal(found, wanted) {
		return 0, errDiffers
	}
	return len(wanted), nil
}

func (c comparer) ended() bool {
	_, err := c.file.Read(make([]byte, 1))
	return err == io.EOF
}
