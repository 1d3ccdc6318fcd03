package stream

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/fabricctl/fabricctl/events"
)

// An export is JSON, one object a line: an exportHead, an exportLine for each message, and an exportTail.
const (
	exportFormat  = "fabricctl log"
	exportVersion = 1
	tailOpens     = `{"end":`
)

type exportHead struct {
	Format  string        `json:"format"`
	Version int           `json:"version"`
	Fabric  events.Fabric `json:"fabric"`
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
	return l.ExportUntil(ctx, w, last)
}

// ExportUntil writes the log as it was when an event was its last. What follows that one may be damaged.
func (l *Log) ExportUntil(ctx context.Context, w io.Writer, last events.Seq) (events.Seq, error) {
	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	if err := lines.Encode(exportHead{exportFormat, exportVersion, l.Fabric()}); err != nil {
		return 0, err
	}
	tail := exportTail{Fabric: l.Fabric()}
	for event, err := range l.client.Scan(ctx, 0, last) {
		if err != nil {
			return 0, err
		}
		tail.End = Head{event.Seq, event.Sum}
		for _, m := range event.Messages {
			if _, err := out.Write(exportLine(m)); err != nil {
				return 0, err
			}
		}
	}
	if err := lines.Encode(tail); err != nil {
		return 0, err
	}
	return tail.End.Seq, out.Flush()
}
