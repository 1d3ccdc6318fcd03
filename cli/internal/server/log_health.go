package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

const (
	checkInterval = 5 * time.Second
	checkShare    = 200              // a long log is read at most one part in so many of the time
	checkTimeout  = 10 * time.Second // an election of JetStream's fits in it
)

// checkPeriodically finds, until ctx ends, what no append would show in time: files that were damaged under the
// running server, or a cluster that went away from a quiet fabric.
func (k *logKeeper) checkPeriodically(ctx context.Context) {
	for pause := checkInterval; sleep(ctx, pause); {
		var found *string
		if k.embedded != nil {
			began := time.Now()
			found = k.checkFiles()
			pause = max(checkInterval, checkShare*time.Since(began))
		} else {
			found = k.checkServers(ctx)
		}
		before := k.finding.Swap(found)
		if found != nil && before == nil && ctx.Err() == nil {
			k.logger.Error(*found)
		}
	}
}

func (k *logKeeper) checkFiles() (finding *string) {
	err := embedded.Inspect(k.target.Data, k.fabric)
	if api.IsDamage(err) {
		return new(fmt.Sprintf("%v; export what the server still holds, and then start with a new --data", err))
	}
	return nil
}

func (k *logKeeper) checkServers(ctx context.Context) (finding *string) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, stream.ErrOutage)
	defer cancel()
	if _, err := k.log.Last(ctx); err != nil {
		return new(err.Error())
	}
	return nil
}

// trouble says why the log takes no events, or is about to take none.
func (k *logKeeper) trouble() error {
	if err := k.log.Stalled(); err != nil {
		return err
	}
	space, err := k.disk.Space()
	if err == nil && 2*space.Left < space.Reserve {
		return fmt.Errorf("%w under %s, and most of the reserve is spent", embedded.ErrFull, k.target.Data)
	}
	return nil
}

// health is trouble, and also what is no reason to yield to a standby.
func (k *logKeeper) health() error {
	if finding := k.finding.Load(); finding != nil {
		return errors.New(*finding)
	}
	return k.trouble()
}

// suspendIfUnreadable takes the error that ended one part of the server. An event that cannot be read suspends the
// log and ends no other part, so that hosts still get their paths.
func (k *logKeeper) suspendIfUnreadable(err error) error {
	if !stream.Unreadable(err) {
		return api.Fault(err)
	}
	k.log.Suspend(err)
	if api.IsDamage(err) {
		if err := k.target.Data.MarkDamaged(); err != nil {
			k.logger.Error("the next start may not notice the damage", "why", err)
		}
	}
	return nil
}
