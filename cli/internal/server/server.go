// Package server is the daemon. It runs the bridge, the projection and the routers, which meet only in the log, and
// offers the API while it is master.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/monitor"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
)

// In the data directory, beside the log.
const (
	simFolder = "sim"
	lidFile   = "guid2lid"
)

// A server starts the parts in order, and hands each what it needs.
type server struct {
	Options
	settings   *settings
	devices    devices
	keeper     *logKeeper
	projection *store.Projection
	probes     net.Listener // for metrics and health, if asked for
	console    *console     // nil unless asked for
	gauges     hwbridge.Gauges
	faults     api.FaultCache
	ports      fabric.PortPool
}

// Run manages a fabric until ctx ends or a part fails.
func Run(ctx context.Context, options Options) error { return newServer(options).serve(ctx) }

func newServer(options Options) *server {
	return &server{Options: options, settings: newSettings(options)}
}

// serve takes the metrics' address and the port before it touches the data directory, so that a wrong call leaves
// nothing behind.
func (s *server) serve(ctx context.Context) (err error) {
	if s.Metrics != "" {
		s.probes, err = net.Listen("tcp", s.Metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		defer s.probes.Close()
	}
	if s.HTTP != "" {
		s.console, err = listenForConsole(s.Options)
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		defer s.console.Close()
	}
	defer s.devices.close()
	_, noLog := s.Target.Data.Fabric()
	if !s.settings.mayGoOnObserving() || noLog != nil && s.Target.NATS == "" {
		if err := s.openPort(); err != nil {
			return err
		}
	}
	name, release, err := s.Target.Data.Claim(s.Target.Fabric)
	if err != nil {
		return err
	}
	defer release()
	s.keeper, err = startLogKeeper(s.Target, name, s.Log, s.Logger)
	if err != nil {
		return err
	}
	defer s.keeper.close()
	if !s.settings.sharesLog() {
		if err := requireAlone(ctx, s.keeper.conn, name); err != nil {
			return err
		}
	}
	if err := s.keeper.openLog(ctx); err != nil {
		return err
	}
	return s.run(ctx)
}

func (s *server) openPort() error {
	if s.Mode != Umad {
		return nil
	}
	return s.devices.openPort(s.Bridge.Port, s.settings.own.Observe)
}

// requireAlone does on a shared NATS server what the lock does on a data directory. Fencing would stop one of two
// managers in the end, but each might first take some of the other's authors, and then both would stop.
func requireAlone(ctx context.Context, conn *nats.Conn, name events.Fabric) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := api.Status.Call(ctx, natsapi.Client{Conn: conn, Fabric: name}, api.AtRequest{})
	if errors.Is(err, nats.ErrNoResponders) {
		return nil
	}
	if refusal := conn.LastError(); errors.Is(refusal, nats.ErrPermissionViolation) {
		return fmt.Errorf("serve needs the manager's key, manager.nk: %w", refusal)
	}
	const advice = "stop it, or give this one another --fabric"
	return fmt.Errorf("another fabricctl serves fabric %q on that NATS server: %s", name, advice)
}

func (s *server) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go limitGarbage(ctx)
	data := s.Target.Data
	s.projection, err = store.Open(ctx, data.Cache(), s.keeper.log, data.SaveHead, s.Logger)
	if err != nil {
		return api.Fault(err)
	}
	defer func() { err = errors.Join(err, s.projection.Close()) }()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.keeper.suspendIfUnreadable(s.projection.Run(ctx)) })
	group.Go(func() error { return s.manage(ctx, group) })
	err = group.Wait()
	if api.IsDamage(errors.Join(err, s.keeper.log.Suspended())) {
		err = errors.Join(err, data.MarkDamaged())
	}
	return err
}

// manage starts the other parts in a group, and is the bridge until one fails or ctx ends.
func (s *server) manage(ctx context.Context, group *errgroup.Group) error {
	state, err := s.projection.At(ctx, projector.When{})
	if err != nil {
		return api.Fault(err)
	}
	if err := s.accept(ctx, state); err != nil {
		return err
	}
	group.Go(func() error { return api.Fault(s.keeper.watchDisk(ctx)) })
	group.Go(func() error { s.keeper.checkPeriodically(ctx); return nil })
	group.Go(func() error { s.monitor(ctx); return nil })
	group.Go(func() error { keepLIDFile(ctx, s.projection, s.Target.Data.Path(lidFile), s.Logger); return nil })

	calls := natsapi.NewServer(s.keeper.conn, s.keeper.fabric)
	defer calls.Close()
	leaderCtx, cancel := context.WithCancel(ctx)
	leader := &leaderTasks{
		ctx: leaderCtx, group: group, keeper: s.keeper, projection: s.projection, settings: s.settings,
		sim: s.devices.sim, calls: calls, faults: &s.faults, readings: &s.gauges.Readings, logger: s.Logger,
		ports: &s.ports,
	}
	defer leader.stop()
	defer cancel() // first, since the tasks may be waiting for the log
	if !s.settings.sharesLog() {
		state, err = s.lead(ctx, leader, state)
		if err != nil {
			return err
		}
	}
	if err := s.Target.Data.Announce(s.keeper.url); err != nil {
		return err
	}
	group.Go(func() error { leader.reloadOnSignal(leaderCtx); return nil })
	if s.console != nil {
		s.console.start(ctx, group, leader)
	}
	source := cmp.Or(s.settings.own.Source, "roce")
	s.Logger.Info("started", "source", source, "data", s.Target.Data, "nats", s.keeper.shownURL(), "seq", state.Seq)
	if s.Mode == NoBridge {
		keepSamplesStream(ctx, s.keeper.log.Samples())
	}
	if s.devices.transport == nil {
		<-ctx.Done()
		return ctx.Err()
	}
	return s.runBridge(ctx, leader, state)
}

// accept checks that the log is of this fabric, and opens the devices, which had to wait for what the log says.
func (s *server) accept(ctx context.Context, state *projector.State) error {
	if err := s.settings.checkSource(state.Config.Source); err != nil {
		return fmt.Errorf("%s %w", s.Target.Data, err)
	}
	if err := s.settings.checkEdits(state); err != nil {
		return err
	}
	wouldShare := s.settings.sharesLog()
	s.settings.resume(state.Config)
	if wouldShare && !s.settings.sharesLog() {
		if err := requireAlone(ctx, s.keeper.conn, s.keeper.fabric); err != nil {
			return err
		}
	}
	if err := checkQoS(ctx, s, state); err != nil {
		return err
	}
	if err := s.openPort(); err != nil {
		return err
	}
	if s.Mode == Umad && !s.settings.own.Observe || s.Mode == Sim {
		if err := s.Bridge.Keys.Require("the fabric in this log", state.Keys); err != nil {
			return err
		}
	}
	if s.Mode == Sim {
		names := s.Given.Overlay(state.Config, s.settings.own).Names
		if err := s.devices.openSim(s.Target.Data, s.Cabling, state, names); err != nil {
			return err
		}
		s.Cabling = nil // it is large, and no longer needed
	}
	s.OnAccepted()
	return nil
}

// lead is for a manager with a log of its own. The state that it returns has any settings that were just
// recorded, by which the bridge judges a takeover.
func (s *server) lead(ctx context.Context, leader *leaderTasks, state *projector.State) (*projector.State, error) {
	if err := leader.start(); err != nil {
		return nil, err
	}
	if s.Mode != Umad || s.settings.awaitsElection(state.Config) {
		return state, nil
	}
	state, err := s.projection.At(ctx, projector.When{})
	return state, api.Fault(err)
}

func (s *server) runBridge(ctx context.Context, leader *leaderTasks, state *projector.State) error {
	shareMemory(ctx, s.projection, state, &s.ports)
	options := s.Bridge.Options
	options.Transport, options.State, options.Logger, options.Gauges = s.devices.transport, state, s.Logger, &s.gauges
	options.Observe, options.LeftOut, options.LogError = s.settings.own.Observe, s.Given.LeftOut(), s.keeper.trouble
	if s.settings.awaitsElection(state.Config) || s.settings.sharesLog() {
		options.OnMaster = func(stoodBy bool) (events.Seq, error) { return leader.onMaster(ctx, stoodBy) }
	}
	var shared *lease
	if s.settings.sharesLog() {
		shared = &lease{conn: s.keeper.conn, onBegin: leader.start, onEnd: leader.stop}
	}
	err := runBridge(ctx, s.keeper.log, shared, options)
	if errors.Is(err, hwbridge.ErrOtherFabric) {
		return fmt.Errorf("%s: %w; give this fabric its own --data", s.Target.Data, err)
	}
	return api.Fault(err)
}

// monitor serves metrics and the health check until ctx ends. If it fails, the fabric is still managed.
func (s *server) monitor(ctx context.Context) {
	if s.probes == nil {
		return
	}
	watched := monitor.Manager{
		Version: s.Version, Observes: s.settings.own.Observe, Projection: s.projection,
		LogSize: s.keeper.log.Size, LogTrouble: s.keeper.health, Faults: s.faults.Of, Now: time.Now,
	}
	if s.devices.transport != nil {
		watched.Bridge = &s.gauges
	}
	s.Logger.Info(Monitoring, "url", "http://"+s.probes.Addr().String())
	err := watched.Serve(ctx, s.probes)
	if ctx.Err() == nil {
		s.Logger.Error("metrics and health are no longer served", "why", err)
	}
}

// sleep says whether a time has passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
