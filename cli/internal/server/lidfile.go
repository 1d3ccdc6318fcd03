package server

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/store"
)

// lidFilePause is the least time between two readings of the LIDs, so that a storm of events costs little.
const lidFilePause = 250 * time.Millisecond

// keepLIDFile keeps a current guid2lid until ctx ends. It follows the projection, for which no repair waits, and a
// write that fails is tried again and stops nothing.
func keepLIDFile(ctx context.Context, projection *store.Projection, path string, logger *slog.Logger) {
	var saved []events.KnownLID
	var savedAt events.Seq
	for failing := false; ; {
		var lids []events.KnownLID
		var at events.Seq
		stopped := projection.Await(ctx, func(s *projector.State) bool {
			const mayMoveLIDs = projector.Restart | projector.OtherMaster | projector.Configured | projector.Replaced
			at = max(s.Marks.Latest(mayMoveLIDs), s.LIDsChanged)
			if at > savedAt {
				lids = projector.KnownLIDs(s)
			}
			return at > savedAt
		})
		var err error
		if len(lids) > 0 && !slices.Equal(lids, saved) {
			err = files.Write(path, files.Private, func(w io.Writer) error { return formats.WriteGUID2LID(w, lids) })
		}
		if err == nil {
			saved, savedAt = lids, at
		} else if !failing {
			logger.Warn("guid2lid is out of date until it can be written", "error", err)
		}
		failing = err != nil
		if stopped != nil || failing && ctx.Err() != nil {
			return
		}
		sleep(ctx, lidFilePause) // once ctx has ended there is one more round, so that a clean stop leaves the latest
	}
}
