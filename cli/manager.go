package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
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
	keys      hwbridge.Keys
	cabling   *fabric.Topology // given for the built-in fabric
	transport hwbridge.Transport
	port      *umad.Port
	sim       *sim.Saved
	probes    net.Listener // for metrics and health, if asked for

	conn       *nats.Conn
	events     *stream.Log
	writer     *clerk
	projection *store.Projection
	gauges     hwbridge.Gauges
	ailment    atomic.Pointer[string] // of the log, when it was last examined
	greeted    bool
}

func (m *manager) run(conn *nats.Conn, name events.Fabric, url string) (err error) {
	m.conn = conn
	if !m.takesTurns() {
		if err := m.requireAlone(conn, name); err != nil {
			return err
		}
	}
	if err := m.openLog(conn, name); err != nil {
		return err
	}
	m.projection, err = store.Open(m.ctx, m.Data.Path(cacheFolder), m.events, m.Data.SaveHead, m.logger)
	if err != nil {
		return fault{err}
	}
	defer func() { err = errors.Join(err, m.projection.Close()) }()
	group, ctx := errgroup.WithContext(m.ctx)
	group.Go(func() error { return m.outlast(m.projection.Run(ctx)) })
	group.Go(func() error { return m.manage(ctx, group, url) })
	err = group.Wait()
	if errors.As(errors.Join(err, m.events.Suspended()), new(*events.Damage)) {
		err = errors.Join(err, m.Data.MarkDamaged())
	}
	return err
}

// outlast takes the error that ended one part of the manager. An event that cannot be read ends no other, so that
// hosts still get their paths.
func (m *manager) outlast(err error) error {
	if !stream.Unreadable(err) {
		return faultOf(err)
	}
	m.events.Suspend(err)
	if errors.As(err, new(*events.Damage)) {
		if err := m.Data.MarkDamaged(); err != nil {
			m.logger.Error("the next start may not notice the damage", "why", err)
		}
	}
	return nil
}

// takesTurns says whether other managers may share the log, which then is written by whichever is master.
func (m *manager) takesTurns() bool { return m.NATS != "" && m.flags.Umad && !m.flags.Observe }

// requireAlone does on a shared NATS server what the lock does on a data directory. Fencing would stop one of two
// managers in the end, but each might first take some of the other's authors, and then both would stop.
func (m *manager) requireAlone(conn *nats.Conn, name events.Fabric) error {
	ctx, cancel := context.WithTimeout(m.ctx, 2*time.Second)
	defer cancel()
	if _, err := statusQuery.Ask(ctx, conn, name, struct{}{}); errors.Is(err, nats.ErrNoResponders) {
		return nil
	} else if refusal := conn.LastError(); errors.Is(refusal, nats.ErrPermissionViolation) {
		return fmt.Errorf("serve needs the manager's key, manager.nk: %w", refusal)
	}
	return fmt.Errorf("another fabricctl serves fabric %q on that NATS server: stop it, or give this one another --fabric", name)
}

func (m *manager) shownURL(conn *nats.Conn, url string) string {
	if m.NATS != "" {
		return withoutSecrets(conn.ConnectedUrl())
	}
	return url
}

// adopt checks that the log is of this fabric.
func (m *manager) adopt(state *projector.State) (err error) {
	if logged := state.Config.Source; logged != "" && m.flags.RoCE {
		return fmt.Errorf("%s holds the log of a --%s fabric: serve it with that flag, which steers RoCE too, or give another --data", m.Data, logged)
	} else if logged != "" && logged != m.config.Source {
		return fmt.Errorf("%s holds the log of a --%s fabric, and real and simulated ones never mix: give another --data", m.Data, logged)
	}
	if err := m.resume(state.Config); err != nil {
		return err
	}
	if m.transport != nil && !m.flags.Observe || m.flags.Sim {
		if err := m.keys.Require("the fabric in this log", state.Keys); err != nil {
			return err
		}
	}
	if m.flags.Sim {
		m.sim, err = sim.Open(m.Data.Path(simFolder), m.cabling, state)
		if errors.Is(err, sim.ErrOtherCabling) {
			return fmt.Errorf("%s %w: give this one its own --data", m.Data, err)
		} else if err != nil {
			return err
		}
		config, _ := overlay(state.Config, m.config, m.flags.given.has)
		m.sim.SetNames(config.Names)
		m.transport, m.cabling = m.sim, nil
	}
	m.saveLocalSettings()
	return nil
}

// manage starts the parts in a group, and is the bridge until one fails or the call ends.
func (m *manager) manage(ctx context.Context, group *errgroup.Group, url string) error {
	state, err := m.projection.At(ctx, projector.When{})
	if err != nil {
		return fault{err}
	}
	if err := m.adopt(state); err != nil {
		return err
	}
	for _, chore := range []func(context.Context) error{m.watchLog, m.examineLog, m.monitor, m.keepLIDFile} {
		group.Go(func() error { return faultOf(chore(ctx)) })
	}
	officeCtx, stop := context.WithCancel(ctx)
	office := &office{manager: m, ctx: officeCtx, group: group}
	defer office.close()
	defer stop() // first, since the office may be waiting for the log
	if !m.takesTurns() {
		if err := office.open(); err != nil {
			return err
		}
		state, err = m.withOwnSettings(ctx, state)
		if err != nil {
			return fault{err}
		}
	}
	if err := m.Data.Announce(url); err != nil {
		return err
	}
	m.logger.Info("started", "source", cmp.Or(m.config.Source, "roce"), "data", m.Data, "nats", m.shownURL(m.conn, url), "seq", state.Seq)
	if m.transport == nil {
		<-ctx.Done()
		return ctx.Err()
	}
	options := m.flags.bridgeOptions(m.keys)
	options.Transport, options.State, options.Logger, options.Gauges = m.transport, state, m.logger, &m.gauges
	options.LogError, options.OnUp = m.logTrouble, m.announce
	options.LeftOut = m.flags.given.leftOut()
	if m.awaitsElection(state.Config) || m.takesTurns() {
		options.OnMaster = func(stoodBy bool) (events.Seq, error) { return m.onMasterWithLog(ctx, stoodBy) }
	}
	var turns *tenure
	if m.takesTurns() {
		turns = &tenure{conn: m.conn, open: office.open, close: office.close}
	}
	if err = runBridge(ctx, m.events, turns, options); errors.Is(err, hwbridge.ErrOtherFabric) {
		return fmt.Errorf("%s: %w; give this fabric its own --data", m.Data, err)
	}
	return fault{err}
}

// onMasterWithLog waits for a log that is full or cannot be read, while the bridge answers hosts.
func (m *manager) onMasterWithLog(ctx context.Context, stoodBy bool) (events.Seq, error) {
	for {
		recorded, err := m.onMaster(ctx, stoodBy)
		if !errors.Is(err, embedded.ErrFull) && !stream.Unreadable(err) {
			return recorded, err
		}
		select {
		case <-time.After(diskInterval):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func faultOf(err error) error {
	if err == nil {
		return nil
	}
	return fault{err}
}

func (m *manager) announce(state *projector.State) {
	m.logger.Info(subnetUp, "seq", state.Seq, "engine", state.Routing.Engine)
	if m.sim != nil && !m.greeted && !m.JSON {
		m.greeted = true
		m.suggest(state)
	}
}
