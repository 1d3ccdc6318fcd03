package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
)

const (
	lidFile = "guid2lid"
	// lidFilePause is the least time between two looks at the LIDs, so that a storm of news costs little.
	lidFilePause = 250 * time.Millisecond
)

// keepLIDFile keeps a current guid2lid in the data directory until ctx ends. It follows the projection, for which
// no repair waits, and a write that fails is tried again and stops nothing.
func (m *manager) keepLIDFile(ctx context.Context) error {
	var saved []events.KnownLID
	var savedAt events.Seq
	for failing := false; ; {
		var lids []events.KnownLID
		var at events.Seq
		stopped := m.projection.Await(ctx, func(s *projector.State) bool {
			at = max(s.LastObservation(), s.LastConfig(), s.Plan.Seq)
			if at > savedAt {
				lids = projector.KnownLIDs(s)
			}
			return at > savedAt
		})
		var err error
		if len(lids) > 0 && !slices.Equal(lids, saved) {
			write := func(w io.Writer) error { return formats.WriteGUID2LID(w, lids) }
			err = files.Write(m.Data.Path(lidFile), files.Private, write)
		}
		if err == nil {
			saved, savedAt = lids, at
		} else if !failing {
			m.logger.Warn("guid2lid is out of date until it can be written", "error", err)
		}
		failing = err != nil
		if stopped != nil || failing && ctx.Err() != nil {
			return nil
		}
		select {
		case <-time.After(lidFilePause):
		case <-ctx.Done(): // one more look, so that a clean stop leaves the latest
		}
	}
}
