package api

import (
	"context"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/perfmgr"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A Manager is what only a running server has: a live projection, and the means to change the fabric.
type Manager struct {
	Projection *store.Projection
	Append     func(context.Context, events.Body) (events.Seq, error)
	LogHealth  func() error
	Faults     *FaultCache
	Readings   *perfmgr.Readings // nil unless the bridge is in this process
	Sim        *sim.Saved        // nil unless the fabric is the built-in one
	Reread     func(logged *projector.Intent, overwrite bool) (Reading, error)
	RoCEOnly   bool

	drains             sync.Mutex // two drains that are each harmless can isolate a host together
	partitions         sync.Mutex // from the check of a command about them, or of a reload, until its event is stored
	queries            sync.Map   // a *limiter for each *Endpoint
	previews, searches limiter
}

// settle waits until the state shows something and nothing more will come of it.
func (m *Manager) settle(ctx context.Context, shows func(*projector.State) bool) (status projector.Status, err error) {
	err = m.Projection.Await(ctx, func(state *projector.State) bool {
		settled := state.AtRest() && shows(state)
		if settled {
			status = state.Status()
		}
		return settled
	})
	return status, err
}

// settleAfter waits until nothing more will come of the events up to one.
func (m *Manager) settleAfter(ctx context.Context, seq events.Seq) (projector.Status, error) {
	return m.settle(ctx, func(state *projector.State) bool { return state.Seq >= seq })
}
