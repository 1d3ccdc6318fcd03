package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// A reader reads messages in order from the stream, and from the archives those that have left it.
type reader struct {
	live    cursor
	archive *archiveFile // while it has the next message
}

func (r *reader) read(ctx context.Context, stored bool) (wire.Message, error) {
	if r.archive == nil {
		m, err := r.live.read(ctx, stored)
		if !errors.As(err, new(*wire.Damage)) {
			return m, err
		}
		missing := err
		r.archive, err = r.live.client.openArchive(ctx, r.live.next)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return m, missing
		} else if err != nil {
			return m, err
		}
	}
	if ctx.Err() != nil {
		return wire.Message{}, context.Cause(ctx)
	}
	m, err := r.archive.read(r.live.next)
	r.live.next++
	if r.live.next > r.archive.Last {
		r.close()
	}
	return m, err
}

func (r *reader) close() {
	r.live.close()
	if r.archive != nil {
		r.archive.file.Close()
		r.archive = nil
	}
}

// ArchiveNote returns the latest message that lists the archives. If there is none, the list is empty.
func (c Client) ArchiveNote(ctx context.Context) ([]byte, error) {
	m, err := c.LastOn(ctx, c.Fabric.Subject(wire.ByArchive, wire.KindArchived))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return []byte("{}"), nil
	}
	return m.Data, err
}

// GetArchived is Get for a message that has left the stream.
func (c Client) GetArchived(ctx context.Context, seq wire.Seq) (wire.Message, error) {
	archive, err := c.openArchive(ctx, seq)
	if err != nil {
		return wire.Message{}, err
	}
	defer archive.file.Close()
	m, err := archive.read(seq)
	if errors.As(err, new(*wire.Damage)) {
		err = &wire.ArchiveError{Archive: archive.Archive, Err: err}
	}
	return m, err
}

type archiveFile struct {
	wire.Archive
	file  *os.File
	lines *bufio.Scanner
	found bool // the line of the first message that was wanted
}

// openArchive opens the one with a message, or returns jetstream.ErrMsgNotFound.
func (c Client) openArchive(ctx context.Context, seq wire.Seq) (*archiveFile, error) {
	text, err := c.ArchiveNote(ctx)
	if err != nil {
		return nil, err
	}
	var note struct{ Archives []wire.Archive }
	if err := json.Unmarshal(text, &note); err != nil {
		return nil, fmt.Errorf("read the list of archives: %w", err)
	}
	at := slices.IndexFunc(note.Archives, func(a wire.Archive) bool { return a.First <= seq && seq <= a.Last })
	if at < 0 {
		return nil, jetstream.ErrMsgNotFound
	}
	a := &archiveFile{Archive: note.Archives[at]}
	if err := a.open(); err != nil {
		return nil, &wire.ArchiveError{Archive: a.Archive, Err: err}
	}
	return a, nil
}

// open knows the right file by its closing line.
func (a *archiveFile) open() (err error) {
	a.file, err = os.Open(a.File)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	ending := make([]byte, 1024)
	size, _ := a.file.Seek(0, io.SeekEnd) // after a failure the line is not found
	n, _ := a.file.ReadAt(ending, max(0, size-int64(len(ending))))
	if !bytes.Contains(ending[:n], fmt.Appendf(nil, `{"end":{"seq":%d,"sum":%q}`, a.Last, a.Sum)) {
		a.file.Close()
		return errors.New("that file was cut short, or is another")
	}
	a.lines = bufio.NewScanner(io.NewSectionReader(a.file, 0, size))
	a.lines.Buffer(make([]byte, 1<<16), wire.MaxLineSize)
	return nil
}

// read returns the next message. The first call passes over those before it.
func (a *archiveFile) read(seq wire.Seq) (wire.Message, error) {
	opening := wire.LineOpening(seq)
	for a.lines.Scan() {
		line := bytes.TrimSpace(a.lines.Bytes())
		if len(line) == 0 || !a.found && !bytes.HasPrefix(line, opening) {
			continue
		}
		a.found = true
		m, err := wire.UnsealLine(line, seq)
		if damage, ok := errors.AsType[*wire.Damage](err); ok {
			return m, &wire.Damage{Seq: seq, Problem: damage.Problem + " in " + a.File}
		}
		if m.Seq != seq {
			break
		}
		return m, nil
	}
	return wire.Message{}, &wire.Damage{Seq: seq, Problem: "is missing or cannot be read in " + a.File}
}
