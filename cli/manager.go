package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"reflect"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/roce"
)

// Folders of the data directory, beside the log's.
const (
	cacheFolder = "pebble"
	simFolder   = "sim"
)

// A manager is the bridge, the projection and the router in one process. They meet only in the log.
type manager struct {
	*call
	flags     *serveCommand
	logger    *slog.Logger
	config    events.Config
	cabling   *fabric.Topology // given for the built-in fabric
	transport hwbridge.Transport
	sim       *sim.Saved
	probes    net.Listener // for metrics and health, if asked for

	events     *events.Log
	writer     *events.Writer
	projection *store.Projection
	gauges     hwbridge.Gauges
	greeted    bool
}

func (m *manager) run(conn *nats.Conn, name events.Fabric, url string) (err error) {
	if err := m.requireAlone(conn, name); err != nil {
		return err
	}
	if err := m.openLog(conn, name); err != nil {
		return err
	}
	if m.writer, err = m.events.Writer(m.ctx, events.ByServer); err != nil {
		return err
	}
	if m.projection, err = store.Open(m.ctx, m.Data.Path(cacheFolder), m.events, m.Data.SaveHead, m.logger); err != nil {
		return fault{err}
	}
	defer func() { err = errors.Join(err, m.projection.Close()) }()
	// The bridge and the router each start from a copy, and then keep up on their own.
	state, err := m.projection.At(m.ctx, projector.When{})
	if err != nil {
		return fault{err}
	}
	routerState, err := m.projection.At(m.ctx, projector.When{})
	if err != nil {
		return fault{err}
	}
	if err := m.adopt(state); err != nil {
		return err
	}
	desk := control.NewDesk(m.ctx, conn, name)
	defer desk.Close()
	if err := errors.Join(m.takeCalls(desk), m.takeRoCECalls(desk), conn.Flush(), m.Data.Announce(url)); err != nil {
		return err
	}
	m.logger.Info("started", "source", cmp.Or(m.config.Source, "roce"), "data", m.Data, "nats", m.shownURL(conn, url), "seq", state.Seq)
	if err = m.manage(state, routerState); errors.Is(err, hwbridge.ErrOtherFabric) {
		return fmt.Errorf("%s: %w; give this fabric its own --data", m.Data, err)
	}
	return fault{err}
}

// requireAlone does on a shared NATS server what the lock does on a data directory. Fencing would stop one of two
// managers in the end, but each might first take some of the other's authors, and then both would stop.
func (m *manager) requireAlone(conn *nats.Conn, name events.Fabric) error {
	ctx, cancel := context.WithTimeout(m.ctx, 2*time.Second)
	defer cancel()
	if _, err := statusQuery.Ask(ctx, conn, name, struct{}{}); errors.Is(err, nats.ErrNoResponders) {
		return nil
	}
	return fmt.Errorf("another fabricctl serves fabric %q on that NATS server: stop it, or give this one another --fabric", name)
}

func (m *manager) shownURL(conn *nats.Conn, url string) string {
	if m.NATS != "" {
		return conn.ConnectedUrlRedacted()
	}
	return url
}

// adopt checks that the log is of this fabric, and records the configuration if that is new.
func (m *manager) adopt(state *projector.State) (err error) {
	if logged := state.Config.Source; logged != "" && m.flags.RoCE {
		return fmt.Errorf("%s holds the log of a --%s fabric: serve it with that flag, which steers RoCE too, or give another --data", m.Data, logged)
	} else if logged != "" && logged != m.config.Source {
		return fmt.Errorf("%s holds the log of a --%s fabric, and real and simulated ones never mix: give another --data", m.Data, logged)
	}
	if m.flags.Sim {
		if m.sim, err = sim.Open(m.Data.Path(simFolder), m.cabling, state); errors.Is(err, sim.ErrOtherCabling) {
			return fmt.Errorf("%s %w: give this one its own --data", m.Data, err)
		} else if err != nil {
			return err
		}
		m.sim.SetNames(m.config.Names)
		m.transport, m.cabling = m.sim, nil
	}
	if !reflect.DeepEqual(state.Config, m.config) {
		_, err = m.writer.Append(m.ctx, time.Now(), 0, &m.config)
	}
	return err
}

// manage runs the parts until one fails or the call ends.
func (m *manager) manage(bridgeState, routerState *projector.State) error {
	group, ctx := errgroup.WithContext(m.ctx)
	group.Go(func() error { return m.projection.Run(ctx) })
	group.Go(func() error { return m.watchLog(ctx) })
	group.Go(func() error { return m.monitor(ctx) })
	group.Go(func() error { return m.keepLIDFile(ctx) })
	// RoCE has a loop of its own, and the two that heal InfiniBand do not even fold its events.
	flows, seq := routerState.Ethernet, routerState.Seq
	bridgeState.Ethernet, routerState.Ethernet = nil, nil
	group.Go(func() error { return roce.Serve(ctx, m.events, flows, seq, m.logger) })
	if !m.flags.RoCE {
		group.Go(func() error { return router.Serve(ctx, m.events, routerState, m.logger) })
		group.Go(func() error { return m.runBridge(ctx, bridgeState) })
	}
	return group.Wait()
}

func (m *manager) runBridge(ctx context.Context, state *projector.State) error {
	log, err := hwbridge.Attach(ctx, m.events, state.Seq)
	if err != nil {
		return err
	}
	return hwbridge.New(hwbridge.Options{
		Transport: m.transport, Log: log, Now: time.Now, State: state, Logger: m.logger,
		Window: m.flags.Window, Sweep: m.flags.Sweep, Count: m.flags.Counters, Gauges: &m.gauges, OnUp: m.announce,
	}).Run(ctx)
}

func (m *manager) announce(state *projector.State) {
	m.logger.Info(subnetUp, "seq", state.Seq, "engine", state.Routing.Engine)
	if m.sim != nil && !m.greeted && !m.JSON {
		m.greeted = true
		m.suggest(state)
	}
}
