package server

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/embedded"
)

const (
	diskInterval = 500 * time.Millisecond
	diskReminder = 10 * time.Minute
)

// The states of the disk, in the words of the server's log.
const (
	diskRoomy = "the disk has room again"
	diskLow   = "the disk is filling: free some space, or archive old events"
	diskFull  = "the disk is full, and the log lives on its reserve"
	diskSpent = "the disk is full, and the log waits for room"
)

// watchDisk keeps the reserve filled, and warns of a lack of space, until ctx ends.
func (k *logKeeper) watchDisk(ctx context.Context) error {
	reported, reportedAt := diskRoomy, time.Now()
	for {
		k.disk.Refill()
		space, err := k.disk.Space()
		if err == nil {
			state := k.diskState(space)
			if state != reported || state != diskRoomy && time.Since(reportedAt) > diskReminder {
				k.reportDisk(state, space)
				reported, reportedAt = state, time.Now()
			}
		}
		if err := k.restartAfterFailure(); err != nil {
			return err
		}
		if !sleep(ctx, diskInterval) {
			return ctx.Err()
		}
	}
}

func (k *logKeeper) diskState(space embedded.Space) string {
	low := k.options.LowSpace
	if low == 0 {
		low = min(humanize.GiByte, space.Size/5)
	}
	switch {
	case errors.Is(k.log.Stalled(), embedded.ErrFull):
		return diskSpent
	case space.Left < space.Reserve:
		return diskFull
	case space.Free < low:
		return diskLow
	}
	return diskRoomy
}

func (k *logKeeper) reportDisk(state string, space embedded.Space) {
	log := k.logger.Warn
	if state == diskRoomy {
		log = k.logger.Info
	}
	log(state, "data", k.target.Data, "free_mib", space.Free/humanize.MiByte, "reserve_mib", space.Left/humanize.MiByte)
}

// restartAfterFailure restarts the embedded server after a write has failed, as soon as there is room.
func (k *logKeeper) restartAfterFailure() error {
	if k.embedded == nil || k.log.Suspended() != nil {
		return nil
	}
	failure := k.embedded.Failure()
	if failure == nil || k.disk.MakeRoom(256*humanize.KiByte) != nil {
		return nil
	}
	k.logger.Warn("the log's server starts again", "why", failure)
	err := k.embedded.Restart()
	if api.IsDamage(err) {
		return k.suspendIfUnreadable(k.withAdvice(err))
	}
	if err != nil {
		k.logger.Error("the log's server did not start", "why", err)
	}
	return nil
}
