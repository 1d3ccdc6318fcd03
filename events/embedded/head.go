package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// The head is noted twice. headFile is synced, and so a moment behind. latestFile is overwritten before each
// event is acknowledged, and not synced: it is exact unless the machine itself fails.
const (
	headFile   = "head.json"
	latestFile = "latest.json"
)

// Head returns the newest event that is known to have been stored, or the zero Head.
func (d Dir) Head() (head stream.Head, err error) {
	err = d.read(headFile, &head)
	if errors.As(err, new(*json.SyntaxError)) {
		return head, fmt.Errorf("%w; it only notes the newest event, as %s does, and may be deleted", err, latestFile)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return head, err
	}
	if latest := d.latest(); latest.Seq > head.Seq {
		return latest, nil
	}
	return head, nil
}

func (d Dir) latest() (head stream.Head) {
	first, _ := os.ReadFile(d.Path(latestFile)) // without it, headFile serves
	again, _ := os.ReadFile(d.Path(latestFile)) // a read may overlap a write
	if !bytes.Equal(first, again) || json.Unmarshal(first, &head) != nil {
		return stream.Head{}
	}
	return head
}

// SaveHead records an event outside the log. On a full disk it does nothing.
func (d Dir) SaveHead(head stream.Head) error {
	err := d.write(headFile, head)
	if diskIsFull(err) {
		return nil
	}
	return err
}

// A headNote keeps latestFile up to date.
type headNote struct {
	mu     sync.Mutex
	file   *os.File
	newest events.Seq
}

// Stored implements stream.Keeper. The text never gets shorter, so each covers the one before.
func (w *headNote) Stored(head stream.Head) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if head.Seq > w.newest {
		w.newest = head.Seq
		text := fmt.Appendf(nil, "{\"seq\":%d,\"sum\":%q}\n", head.Seq, head.Sum)
		_, _ = w.file.WriteAt(text, 0) // after a failure, headFile serves
	}
}
