package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

const (
	examPause    = 5 * time.Second
	examShare    = 200              // a long log is read at most one part in so many of the time
	examPatience = 10 * time.Second // an election of JetStream's fits in it
)

// examineLog finds, until ctx ends, what no append would show in time: files that were damaged under the
// running server, or a cluster that went away from a quiet fabric.
func (m *manager) examineLog(ctx context.Context) error {
	for pause := examPause; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		began, known := time.Now(), m.ailment.Load()
		if m.NATS == "" {
			ailment := m.examineFiles()
			pause = max(examPause, examShare*time.Since(began))
			m.ailment.Store(ailment)
		} else {
			m.ailment.Store(m.examineServers(ctx))
		}
		if found := m.ailment.Load(); found != nil && known == nil && ctx.Err() == nil {
			m.logger.Error(*found)
		}
	}
}

func (m *manager) examineFiles() (ailment *string) {
	if err := embedded.Inspect(m.Data, m.events.Fabric()); errors.As(err, new(*events.Damage)) {
		return new(fmt.Sprintf("%v; export what the server still holds, and then start with a new --data", err))
	}
	return nil
}

func (m *manager) examineServers(ctx context.Context) (ailment *string) {
	ctx, cancel := context.WithTimeoutCause(ctx, examPatience, stream.ErrOutage)
	defer cancel()
	if _, err := m.events.Last(ctx); err != nil {
		return new(err.Error())
	}
	return nil
}

// logHealth is logTrouble, and also what is no reason to yield to a standby.
func (m *manager) logHealth() error {
	if ailment := m.ailment.Load(); ailment != nil {
		return errors.New(*ailment)
	}
	return m.logTrouble()
}
