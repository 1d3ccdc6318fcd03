package stream

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// An export is JSON, one object a line: an exportHead, an exportLine for each message, and an exportTail.
const (
	exportFormat = "fabricctl log"
	wholeVersion = 1 // of an export that begins with the log
	laterVersion = 2 // of one that begins later
	tailOpens    = `{"end":`
)

type exportHead struct {
	Format  string        `json:"format"`
	Version int           `json:"version"`
	Fabric  events.Fabric `json:"fabric"`
	After   events.Seq    `json:"after,omitzero"` // the last event that is left out
}

func newExportHead(fabric events.Fabric, after events.Seq) exportHead {
	if after == 0 {
		return exportHead{exportFormat, wholeVersion, fabric, 0}
	}
	return exportHead{exportFormat, laterVersion, fabric, after}
}

// exportTail shows that the file was not cut short, and vouches for its head.
type exportTail struct {
	End    Head          `json:"end"`
	Fabric events.Fabric `json:"fabric"`
}

// Export writes the log, checking it on the way, and returns its last sequence.
func (l *Log) Export(ctx context.Context, w io.Writer) (events.Seq, error) {
	last, err := l.Last(ctx)
	if err != nil {
		return 0, err
	}
	return l.ExportBetween(ctx, w, 0, last, func(events.Event) {})
}

// ExportBetween writes the events after one, up to another, and shows each without its body. What follows the last may
// be damaged.
func (l *Log) ExportBetween(
	ctx context.Context, w io.Writer, after, last events.Seq, show func(events.Event),
) (events.Seq, error) {
	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	if err := lines.Encode(newExportHead(l.Fabric(), after)); err != nil {
		return 0, err
	}
	tail := exportTail{Head{Seq: after}, l.Fabric()}
	for event, err := range l.client.Scan(ctx, after, last) {
		if err != nil {
			return 0, err
		}
		tail.End = Head{event.Seq, event.Sum}
		for _, m := range event.Messages {
			if _, err := out.Write(wire.ExportLine(m)); err != nil {
				return 0, err
			}
		}
		stored := event.Messages[0] // whose author counts for the chains, even if the event reads as a stray
		show(events.Event{Seq: event.Seq, Header: events.Header(stored.Header), Sum: event.Sum})
	}
	if err := lines.Encode(tail); err != nil {
		return 0, err
	}
	return tail.End.Seq, out.Flush()
}
