package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

const (
	mebibyte     = 1 << 20
	diskInterval = 500 * time.Millisecond
	diskReminder = 10 * time.Minute
)

// The states of the disk, in the words of the server's log.
const (
	diskRoomy = "the disk has room again"
	diskLow   = "the disk is filling: free some space, or retire the log"
	diskFull  = "the disk is full, and the log lives on its reserve"
	diskSpent = "the disk is full, and the log waits for room"
)

// watchLog looks after the log's disk until ctx ends.
func (m *manager) watchLog(ctx context.Context) error {
	for said, when := diskRoomy, time.Now(); ; {
		m.flags.disk.Refill()
		if space, err := m.flags.disk.Space(); err == nil {
			state, tell := m.judge(space), m.logger.Warn
			if state == diskRoomy {
				tell = m.logger.Info
			}
			if state != said || state != diskRoomy && time.Since(when) > diskReminder {
				tell(state, "data", m.Data, "free_mib", space.Free/mebibyte, "reserve_mib", space.Left/mebibyte)
				said, when = state, time.Now()
			}
		}
		if err := m.revive(); err != nil {
			return err
		}
		select {
		case <-time.After(diskInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *manager) judge(space embedded.Space) string {
	low := int64(m.flags.LowSpace) * mebibyte
	if low == 0 {
		low = min(1024*mebibyte, space.Size/5)
	}
	switch {
	case errors.Is(m.events.Stalled(), embedded.ErrFull):
		return diskSpent
	case space.Left < space.Reserve:
		return diskFull
	case space.Free < low:
		return diskLow
	}
	return diskRoomy
}

// revive restarts the embedded server after a write has failed, as soon as there is room.
func (m *manager) revive() error {
	server := m.flags.server
	if server == nil || m.events.Suspended() != nil {
		return nil
	}
	failure := server.Failure()
	if failure == nil || m.flags.disk.MakeRoom(mebibyte/4) != nil {
		return nil
	}
	m.logger.Warn("the log's server starts again", "why", failure)
	err := server.Restart()
	if errors.As(err, new(*events.Damage)) {
		return m.outlast(m.wayOn(err))
	} else if err != nil {
		m.logger.Error("the log's server did not start", "why", err)
	}
	return nil
}

// logTrouble says why the log takes no events, or is about to.
func (m *manager) logTrouble() error {
	if err := m.events.Stalled(); err != nil {
		return err
	}
	if space, err := m.flags.disk.Space(); err == nil && 2*space.Left < space.Reserve {
		return fmt.Errorf("%w under %s, and most of the reserve is spent", embedded.ErrFull, m.Data)
	}
	return nil
}
