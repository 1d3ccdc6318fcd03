package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// skipArchive takes the error that ended the reading of the log. If that was in an archive, it begins the store anew
// from the checkpoint at the archive's end, or from a later one. Else it returns the error.
func skipArchive(ctx context.Context, p *Projection, why error, logger *slog.Logger) error {
	if !errors.As(why, new(*stream.ArchiveError)) && !errors.As(why, new(*events.Damage)) {
		return why
	}
	archives, err := p.log.Archives(ctx)
	if err != nil {
		return errors.Join(why, err)
	}
	var unusable error
	for _, archive := range archives.List {
		if archive.Last <= p.state.Seq {
			continue
		}
		snapshot, err := archives.Snapshot(ctx, archive)
		if err != nil {
			continue // it lies in another archive that is missing
		}
		state, err := projector.Restore(snapshot)
		if err != nil {
			unusable = fmt.Errorf("the checkpoint at event %d cannot stand in for it: %w", archive.Checkpoint, err)
			continue
		}
		logger.Warn("the history begins behind an archive that cannot be read", "after", archive.Last, "why", why)
		err = p.beginAnew(p.store.folder.path, logger, func(s *store) error {
			return s.beginAfter(archive, state, snapshot, why)
		})
		if err != nil {
			return errors.Join(why, err)
		}
		return nil
	}
	return errors.Join(why, unusable)
}

// gapCanClose says whether the archive that ends the gap is back.
func gapCanClose(ctx context.Context, p *Projection) bool {
	last := p.store.gap.Last
	for _, err := range p.log.Between(ctx, max(last, 1)-1, last) {
		return err == nil
	}
	return false
}
