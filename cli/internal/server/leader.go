package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/perfmgr"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
	"github.com/fabricctl/fabricctl/router"
)

// leaderTasks write to the log beside the bridge: they are the routers and the API. On a shared log they run only
// while this manager holds the lease.
type leaderTasks struct {
	ctx        context.Context
	group      *errgroup.Group
	keeper     *logKeeper
	projection *store.Projection
	settings   *settings
	sim        *sim.Saved
	calls      *natsapi.Server
	faults     *api.FaultCache
	readings   *perfmgr.Readings
	ports      *fabric.PortPool
	logger     *slog.Logger

	writer  atomic.Pointer[writer]      // of the latest start
	offered atomic.Pointer[api.Service] // nil between terms

	mu   sync.Mutex
	undo func() // stops what start has started
}

func (l *leaderTasks) start() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithCancel(l.ctx)
	w := &writer{log: l.keeper.log, disk: l.keeper.disk, term: ctx}
	l.writer.Store(w)
	var routers sync.WaitGroup
	halt := func() {
		cancel()
		w.wait()
		routers.Wait()
	}
	l.undo = halt
	state, err := l.projection.At(ctx, projector.When{})
	if err != nil {
		return api.Fault(err)
	}
	if _, err := w.configure(ctx, l.settings.atStart(state.Config)); err != nil {
		return api.Fault(err)
	}
	routers.Add(1)
	l.group.Go(func() error {
		defer routers.Done()
		err := l.keepRouting(ctx, state)
		if ctx.Err() != nil {
			return nil
		}
		return l.keeper.suspendIfUnreadable(err)
	})
	routers.Go(func() { l.publishFaults(ctx) })
	if l.settings.own.Observe {
		l.logger.Info("observing: nothing is written to the fabric", "note", projector.AdaptiveRouting)
	}
	service := l.service(w)
	withdraw, err := l.calls.Offer(service)
	if err != nil {
		return err
	}
	l.offered.Store(service)
	l.undo = func() {
		l.offered.Store(nil)
		withdraw()
		halt()
	}
	return nil
}

func (l *leaderTasks) service(w *writer) *api.Service {
	manager := &api.Manager{
		Projection: l.projection, Append: w.request, LogHealth: l.keeper.health, Faults: l.faults,
		Readings: l.readings, Sim: l.sim, RoCEOnly: l.settings.mode == RoCEOnly, Reread: l.settings.reread,
	}
	return &api.Service{Log: l.keeper.log, Projection: l.projection, Manager: manager}
}

// stop returns once the tasks can append nothing more.
func (l *leaderTasks) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.undo != nil {
		l.undo()
		l.undo = nil
	}
}

// onMaster records our settings. It waits for a log that is full or cannot be read, while the bridge answers hosts.
func (l *leaderTasks) onMaster(ctx context.Context, stoodBy bool) (recorded events.Seq, _ error) {
	for {
		state, err := l.projection.At(ctx, projector.When{})
		if err == nil {
			recorded, err = l.writer.Load().configure(ctx, l.settings.atElection(state, stoodBy))
		}
		if !errors.Is(err, embedded.ErrFull) && !stream.Unreadable(err) {
			return recorded, err
		}
		if !sleep(ctx, diskInterval) {
			return 0, ctx.Err()
		}
	}
}

// keepRouting starts the routers again when a late append of the former master's has fenced them off. SMInfo says
// who is master, so only the bridge may stop the tasks.
func (l *leaderTasks) keepRouting(ctx context.Context, state *projector.State) error {
	const pause = 100 * time.Millisecond
	projector.SharePorts(state, l.ports)
	since := state.Seq
	if l.settings.mode == NoBridge {
		since = 0 // the bridge may have been waiting for a router
	}
	for {
		err := l.route(ctx, state, since)
		if !errors.Is(err, stream.ErrFenced) || !l.settings.sharesLog() {
			return err
		}
		time.Sleep(pause)
		state, err = l.projection.At(ctx, projector.When{})
		if err != nil {
			return err
		}
	}
}

func (l *leaderTasks) route(ctx context.Context, state *projector.State, since events.Seq) error {
	group, ctx := errgroup.WithContext(ctx)
	// RoCE has a loop of its own, and the two that heal InfiniBand do not even fold its events.
	flows, seq := state.Ethernet, state.Seq
	state.Ethernet = nil
	group.Go(func() error { return l.routeRoCE(ctx, flows, seq) })
	if l.settings.mode != RoCEOnly {
		group.Go(func() error { return router.Serve(ctx, l.keeper.log, state, since, l.logger) })
	}
	return group.Wait()
}
