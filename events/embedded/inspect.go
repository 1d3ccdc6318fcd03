package embedded

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Inspect reads all the log's files, and returns an *events.Damage for the first event that is changed, missing or
// cut off. A server may be running.
func Inspect(d Dir, fabric events.Fabric) error {
	inspect := func() error {
		f, err := openFiles(d, fabric)
		if err != nil {
			return err
		}
		defer f.Close()
		return f.Inspect(time.Time{})
	}
	if inspect() == nil {
		return nil
	}
	return inspect() // an archive may have been removing blocks
}

// LastServed returns when a server last noted the log's head, or the zero time. It had inspected the files by then.
func LastServed(d Dir) time.Time {
	about, err := os.Stat(d.Path(headFile))
	if err != nil || d.MarkedDamaged() {
		return time.Time{}
	}
	return about.ModTime()
}

// Inspect is the same for files that are open, but passes over the full blocks that have not changed since a time.
func (f *Files) Inspect(since time.Time) error {
	var last events.Seq
	if oldest := f.oldest(); oldest > 1 {
		last = min(oldest-1, f.archivedUpTo())
	}
	for i, b := range f.blocks {
		final := i == len(f.blocks)-1
		if b.first != 0 && b.first != last+1 {
			return b.damage(last+1, missing)
		}
		if !final && b.about.ModTime().Before(since) && b.first != 0 {
			if next := f.blocks[i+1]; next.number == b.number+1 && next.first > b.first {
				last = next.first - 1
				continue
			}
		}
		found := f.load(b)
		last += events.Seq(len(found.records))
		unacknowledged := found.flaw == torn && final && last >= f.head.Seq // by a crash or a full disk
		if found.flaw != "" && !unacknowledged {
			return b.damage(last+1, found.flaw)
		}
	}
	if f.failed != nil {
		return &events.Damage{Seq: last + 1, Problem: fmt.Sprintf("cannot be read: %v", f.failed)}
	}
	if last < f.head.Seq {
		return f.head.CutOff(last)
	}
	return nil
}

func (b *block) damage(seq events.Seq, found flaw) error {
	return &events.Damage{Seq: seq, Problem: fmt.Sprintf("%s %s", found, b.file.Name())}
}

// archivedUpTo returns the last event that may have left the files.
func (f *Files) archivedUpTo() events.Seq {
	stored, err := f.LastOn(f.fabric.Subject(wire.ByArchive, wire.KindArchived))
	var note struct{ Data events.Archived }
	if err != nil || json.Unmarshal(stored.Data, &note) != nil || len(note.Data.Archives) == 0 {
		return 0
	}
	return note.Data.Archives[len(note.Data.Archives)-1].Last
}
