package cli

import (
	"context"
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A setting that is left out keeps its value. The log has the fabric's settings (kept_log.go), the data directory
// has the manager's (kept_local.go), and on a takeover the bridge reads those that ports hold.

// AfterApply notes which flags were given, and restores the manager's own.
func (root *commands) AfterApply(line *kong.Context) (err error) {
	given := givenFlags{}
	for name := range givenValues(line) {
		given[name] = true
	}
	root.Serve.given, root.Preflight.given = given, given
	if command := line.Selected(); command == nil || command.Target.Addr().Interface() != &root.Serve {
		return nil
	}
	root.Serve.local, err = restoreLocalSettings(root.Data, line, given)
	if err != nil {
		return badConfig{err}
	}
	return nil
}

// mayGoOnObserving says whether it is for the log to tell. Giving a priority is asking to manage.
func (s *serveCommand) mayGoOnObserving() bool {
	return (s.Umad || s.NoBridge) && !s.given["observe"] && !s.given["priority"]
}

// resume finishes what had to wait for the log: whether to observe, and so how to open the port.
func (m *manager) resume(logged events.Config) error {
	if m.flags.mayGoOnObserving() && logged.Observe {
		checkedAlone := !m.takesTurns()
		m.flags.Observe, m.config.Observe = true, true
		m.logger.Warn("this log was observing, and goes on so: to manage, give --priority or --observe=false")
		if !checkedAlone {
			if err := m.requireAlone(m.conn, m.events.Fabric()); err != nil {
				return err
			}
		}
	}
	return m.openPort()
}

func (m *manager) saveLocalSettings() {
	if err := m.flags.local.save(m.Data); err != nil {
		m.logger.Error("the next start will not know this one's settings", "why", err)
	}
}

func (m *manager) openPort() (err error) {
	if m.flags.Umad && m.port == nil {
		m.port, err = m.flags.openPort()
		if err == nil {
			m.transport = m.port
		}
	}
	return err
}

func (m *manager) closePort() {
	if m.port != nil {
		m.port.Close()
	}
}

// awaitsElection says whether our settings must wait until we are master, since the log has a master's.
func (m *manager) awaitsElection(logged events.Config) bool {
	return m.flags.Umad && !m.flags.Observe && logged.Source != "" && !logged.Observe
}

// withOwnSettings brings a state up to any settings that were just recorded, by which the bridge judges a takeover.
func (m *manager) withOwnSettings(ctx context.Context, state *projector.State) (*projector.State, error) {
	if !m.flags.Umad || m.awaitsElection(state.Config) {
		return state, nil
	}
	return m.projection.At(ctx, projector.When{})
}

// onMaster records our settings as we first become master. After standing by, we change nothing by taking over: a
// shared log keeps all its settings, and our own log those of its routes. The bridge sees to what ports hold.
func (m *manager) onMaster(ctx context.Context, stoodBy bool) (events.Seq, error) {
	state, err := m.projection.At(ctx, projector.When{})
	if err != nil {
		return 0, err
	}
	routed := state.Routing.Engine != ""
	return m.configure(ctx, state.Config, func(s loggedSetting) bool {
		heldBack := stoodBy && routed && (m.takesTurns() || s.routes)
		return m.flags.given.has(s) && !heldBack
	})
}

// configure records the log's configuration with those of our settings that apply, if that is a change.
func (m *manager) configure(ctx context.Context, logged events.Config, applies choice) (events.Seq, error) {
	if m.flags.RoCE {
		return 0, nil
	}
	config, kept := overlay(logged, m.config, applies)
	var leftOut, overruled []string
	for _, setting := range kept {
		if m.flags.given.has(setting) {
			overruled = append(overruled, setting.flag)
		} else {
			leftOut = append(leftOut, setting.flag)
		}
	}
	if len(leftOut) > 0 {
		m.logger.Info("kept from the log, since they were left out", "settings", leftOut)
	}
	if len(overruled) > 0 {
		m.logger.Warn("a standby that takes over keeps the log's settings, and its own differ", "settings", overruled)
	}
	if reflect.DeepEqual(logged, config) {
		return 0, nil
	}
	return m.writer.Append(ctx, time.Now(), 0, &config)
}

func (m *manager) tellLocalSettings() {
	if kept := m.flags.local.kept; len(kept) > 0 {
		m.logger.Info("kept from the last start, since they were left out", "settings", kept)
	}
}
