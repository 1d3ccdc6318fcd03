package server

import (
	"fmt"
	"log/slog"
	"reflect"
	"sync/atomic"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// settings decide which of a manager's settings go into the log, and when. One that was left out keeps its value.
type settings struct {
	mode      Mode
	otherNATS bool
	own       events.Config
	given     Given
	logger    *slog.Logger

	reload          ReloadOptions
	latest, applied atomic.Pointer[ownSettings] // as last read; and as of the start, or of a reload as master
}

// ownSettings are the fabric's settings as one reading of this manager's files had them.
type ownSettings struct {
	events.Config
	given Given
}

func newSettings(o Options) *settings {
	s := &settings{mode: o.Mode, otherNATS: o.Target.NATS != "", own: o.Config, given: o.Given, logger: o.Logger}
	switch o.Mode {
	case Umad, NoBridge:
		s.own.Source = events.FromUmad
	case Sim:
		s.own.Source = events.FromSim
	case RoCEOnly:
		s.own = events.Config{}
	}
	s.reload = o.Reload
	s.latest.Store(&ownSettings{s.own, s.given})
	s.applied.Store(s.latest.Load())
	return s
}

// sharesLog says whether other managers may share the log, which then is written by whichever is master.
func (s *settings) sharesLog() bool { return s.otherNATS && s.mode == Umad && !s.own.Observe }

// mayGoOnObserving says whether it is for the log to tell. Giving a priority is asking to manage.
func (s *settings) mayGoOnObserving() bool {
	return s.own.Source == events.FromUmad && !s.given["observe"] && !s.given["priority"]
}

// awaitsElection says whether our settings must wait until we are master, since the log has a master's.
func (s *settings) awaitsElection(logged events.Config) bool {
	return s.mode == Umad && !s.own.Observe && logged.Source != "" && !logged.Observe
}

// checkSource refuses the log of another kind of fabric.
func (s *settings) checkSource(logged events.Source) error {
	const held = "holds the log of a --%s fabric"
	switch {
	case logged == "" || logged == s.own.Source:
		return nil
	case s.mode == RoCEOnly:
		return fmt.Errorf(held+": serve it with that flag, which steers RoCE too, or give another --data", logged)
	}
	return fmt.Errorf(held+", and real and simulated ones never mix: give another --data", logged)
}

// checkEdits refuses a partitions file that contradicts a command, and says where one only differs.
func (s *settings) checkEdits(state *projector.State) error {
	config := s.given.Overlay(state.Config, s.own)
	if err := state.PartitionEdits.Conflict(&config); err != nil {
		return fmt.Errorf("--partitions: %w", err)
	}
	for _, line := range projector.Overrides(&projector.WithConfig(state, config).Intent) {
		s.logger.Warn("a command stands over the partitions file", "how", line)
	}
	return nil
}

// resume goes on observing if the log was.
func (s *settings) resume(logged events.Config) {
	if s.mayGoOnObserving() && logged.Observe {
		s.own.Observe = true
		s.logger.Warn("this log was observing, and goes on so: to manage, give --priority or --observe=false")
	}
}

// atStart returns the configuration to record as the leader's tasks start, or nil.
func (s *settings) atStart(logged events.Config) *events.Config {
	if s.awaitsElection(logged) {
		return nil
	}
	return s.change(logged, s.latest.Load().given.has)
}

// atElection returns the configuration to record as we first become master, or nil. After standing by, we change
// nothing by taking over: a shared log keeps all its settings, and our own log those of its routes. The bridge
// sees to what ports hold.
func (s *settings) atElection(state *projector.State, stoodBy bool) *events.Config {
	routed := state.Routing.Engine != ""
	return s.change(state.Config, func(setting loggedSetting) bool {
		heldBack := stoodBy && routed && (s.sharesLog() || setting.routes)
		return s.latest.Load().given.has(setting) && !heldBack
	})
}

// change returns the log's configuration with those of our settings that apply, or nil if that is the same.
func (s *settings) change(logged events.Config, applies choice) *events.Config {
	if s.mode == RoCEOnly {
		return nil
	}
	own := *s.latest.Load()
	own.Observe = s.own.Observe
	config, kept := overlay(logged, own.Config, applies)
	var leftOut, heldBack []string
	for _, setting := range kept {
		if own.given.has(setting) {
			heldBack = append(heldBack, setting.flag)
		} else {
			leftOut = append(leftOut, setting.flag)
		}
	}
	if len(leftOut) > 0 {
		s.logger.Info("kept from the log, since they were left out", "settings", leftOut)
	}
	if len(heldBack) > 0 {
		s.logger.Warn("a standby that takes over keeps the log's settings, and its own differ", "settings", heldBack)
	}
	if reflect.DeepEqual(logged, config) {
		return nil
	}
	return &config
}
