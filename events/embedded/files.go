package embedded

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Files are a log's blocks, read with no server. JetStream truncates a damaged store when it opens one, and says
// nothing, so reading must never let it.
type Files struct {
	fabric events.Fabric
	head   stream.Head
	blocks []*block
	failed error // to open the block after those
	first  func() events.Seq
	last   func() events.Seq

	mu     sync.Mutex
	loaded *block
	held   contents // of that one
}

// OpenFiles opens the log of a directory that has no server. One may start afterwards.
func OpenFiles(d Dir, fabric events.Fabric) (f *Files, err error) {
	err = d.WhileIdle(func() error {
		if !d.HoldsLog() {
			return fmt.Errorf("%s has no log of its own; if it is on another NATS server, give --nats", d)
		}
		f, err = openFiles(d, fabric)
		return err
	})
	return f, err
}

func openFiles(d Dir, fabric events.Fabric) (*Files, error) {
	head, err := d.Head() // first, since it never runs ahead of the files
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(streamFolder(d, fabric), "msgs")
	numbers, err := blockNumbers(folder)
	if err != nil {
		return nil, err
	}
	f := &Files{fabric: fabric, head: head}
	f.first, f.last = sync.OnceValue(f.findFirst), sync.OnceValue(f.findLast)
	for _, number := range numbers {
		var b *block
		b, f.failed = openBlock(folder, fabric, number)
		if f.failed != nil {
			break
		}
		f.blocks = append(f.blocks, b)
	}
	return f, nil
}

// Close lets go of the files.
func (f *Files) Close() {
	for _, b := range f.blocks {
		b.file.Close()
	}
}

func (f *Files) load(b *block) contents {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded != b {
		f.loaded, f.held = b, b.readAll()
	}
	return f.held
}

// oldest returns the first message in the files, which may have been purged, or 0.
func (f *Files) oldest() events.Seq {
	for _, b := range f.blocks {
		if b.first != 0 {
			return b.first
		}
	}
	return 0
}

// First returns the oldest message that has not been purged.
func (f *Files) First() events.Seq { return f.first() }

func (f *Files) findFirst() events.Seq {
	first := max(1, f.oldest())
	for _, b := range f.blocks {
		first = max(first, f.load(b).purged+1)
	}
	return first
}

// Last returns the newest message, but for those of a batch that a crash cut short.
func (f *Files) Last() events.Seq { return f.last() }

func (f *Files) findLast() events.Seq {
	for _, b := range slices.Backward(f.blocks) {
		if records := f.load(b).records; len(records) > 0 {
			stored := records[len(records)-1].message()
			last := events.Seq(stored.Sequence)
			m := wire.Parse(f.fabric, last, stored.Subject, stored.Time, stored.Data)
			if m.Part < m.Parts && last > f.head.Seq && wire.IsManager(m.Author) {
				return last - min(last, events.Seq(m.Part))
			}
			return last
		}
	}
	return 0
}

// Get returns the message that has a sequence.
func (f *Files) Get(seq events.Seq) (*jetstream.RawStreamMsg, error) {
	for _, b := range slices.Backward(f.blocks) {
		if b.first == 0 || b.first > seq {
			continue
		}
		purged := b.first == f.oldest() && seq < f.First() // only the oldest block has such messages
		if records := f.load(b).records; !purged && seq-b.first < events.Seq(len(records)) {
			return records[seq-b.first].message(), nil
		}
		break
	}
	return nil, jetstream.ErrMsgNotFound
}

// LastOn returns the newest message on a subject that has no wildcard.
func (f *Files) LastOn(subject string) (*jetstream.RawStreamMsg, error) {
	for _, b := range slices.Backward(f.blocks) {
		for _, r := range slices.Backward(f.load(b).records) {
			if string(r.subject()) == subject {
				return r.message(), nil
			}
		}
	}
	return nil, jetstream.ErrMsgNotFound
}
