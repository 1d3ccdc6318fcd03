package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// ArchiveError is the error for events that have left the log, and whose file cannot be read.
type ArchiveError = wire.ArchiveError

// Archives are those whose events had left a log's stream at one moment.
type Archives struct {
	List []events.Archive // the oldest first

	chains []events.ChainEnd
	first  events.Seq // the oldest message in the stream
	log    *Log
}

// readArchives goes by the latest note. That may also list an archive whose purge was interrupted, and in a log that
// was replayed it lists those of the original.
func readArchives(ctx context.Context, l *Log) (Archives, error) {
	first, err := l.client.First(ctx)
	if err != nil || first == 1 {
		return Archives{first: first, log: l}, err
	}
	var note events.Archived
	text, err := l.client.ArchiveNote(ctx)
	if err == nil {
		err = json.Unmarshal(text, &note)
	}
	purged := slices.DeleteFunc(note.Archives, func(a events.Archive) bool { return a.First >= first })
	return Archives{purged, note.Chains, first, l}, err
}

// Last returns their last event, or 0.
func (a Archives) Last() events.Seq {
	if len(a.List) == 0 {
		return 0
	}
	return a.List[len(a.List)-1].Last
}

func (a Archives) chainEnd(author events.Author) events.Sum {
	for _, end := range a.chains {
		if end.Author == author {
			return end.Sum
		}
	}
	return ""
}

// Snapshot returns the state at the end of one, which lies in the log behind that.
func (a Archives) Snapshot(ctx context.Context, archive events.Archive) ([]byte, error) {
	for event, err := range a.log.Between(ctx, archive.Checkpoint-1, archive.Checkpoint) {
		if err != nil {
			return nil, err
		}
		if checkpoint, ok := event.Body.(*events.Checkpoint); ok {
			return bytes.Join(checkpoint.Packed, nil), nil
		}
	}
	return nil, fmt.Errorf("event %d is no checkpoint", archive.Checkpoint)
}
