package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/roce"
)

// An office is the parts of a manager that write to the log beside its bridge: the routers, and the desk that
// takes commands. A standby keeps it closed.
type office struct {
	*manager
	ctx   context.Context
	group *errgroup.Group

	mu   sync.Mutex
	shut func()
}

func (o *office) open() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	ctx, stop := context.WithCancel(o.ctx)
	desk := control.NewDesk(ctx, o.conn, o.events.Fabric())
	var routers sync.WaitGroup
	o.shut = func() { stop(); desk.Close(); routers.Wait() }
	o.writer = &clerk{log: o.events, disk: o.flags.disk}
	state, err := o.projection.At(ctx, projector.When{})
	if err != nil {
		return fault{err}
	}
	if !o.awaitsElection(state.Config) {
		if _, err := o.configure(ctx, state.Config, o.flags.given.has); err != nil {
			return fault{err}
		}
	}
	routers.Add(1)
	o.group.Go(func() error {
		defer routers.Done()
		if err := o.keepRouting(ctx, state); ctx.Err() == nil {
			return o.outlast(err)
		}
		return nil
	})
	if o.config.Observe {
		o.logger.Info("observing: nothing is written to the fabric", "note", projector.AdaptiveRouting)
	}
	return errors.Join(o.takeCalls(desk), o.takeRoCECalls(desk), o.conn.Flush())
}

func (o *office) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut != nil {
		o.shut()
		o.shut = nil
	}
}

// keepRouting starts the routers again when a former master's have had a last word. SMInfo says who is master,
// and only the bridge closes the office.
func (o *office) keepRouting(ctx context.Context, state *projector.State) (err error) {
	const pause = 100 * time.Millisecond
	since := state.Seq
	if o.flags.NoBridge {
		since = 0 // the bridge may have been waiting for a router
	}
	for err == nil {
		if err = o.route(ctx, state, since); errors.Is(err, stream.ErrFenced) && o.takesTurns() {
			time.Sleep(pause)
			state, err = o.projection.At(ctx, projector.When{})
		}
	}
	return err
}

func (o *office) route(ctx context.Context, state *projector.State, since events.Seq) error {
	group, ctx := errgroup.WithContext(ctx)
	// RoCE has a loop of its own, and the two that heal InfiniBand do not even fold its events.
	flows, seq := state.Ethernet, state.Seq
	state.Ethernet = nil
	group.Go(func() error { return roce.Serve(ctx, o.events, flows, seq, o.logger) })
	if !o.flags.RoCE {
		group.Go(func() error { return router.Resume(ctx, o.events, state, since, o.logger) })
	}
	return group.Wait()
}

// A clerk appends what operators ask. It too outlasts a former master's last word.
type clerk struct {
	mu     sync.Mutex
	log    *stream.Log
	disk   *embedded.Disk
	writer *stream.Writer
}

func (c *clerk) Append(ctx context.Context, at time.Time, cause events.Seq, body events.Body) (seq events.Seq, err error) {
	if err := c.disk.MakeRoom(0); err != nil { // else it would take effect long after its operator gave up
		return 0, fmt.Errorf("%w, so nothing is recorded", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for range 2 {
		if c.writer == nil {
			c.writer, err = c.log.Writer(ctx, events.ByServer)
			if err != nil {
				return 0, err
			}
		}
		seq, err = c.writer.Append(ctx, at, cause, body)
		if err != nil {
			c.writer = nil
		}
		if !errors.Is(err, stream.ErrFenced) {
			break
		}
	}
	return seq, err
}
