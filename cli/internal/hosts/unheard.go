package hosts

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const (
	sweepsPerTimeout = 15
	// If so many hosts were heard and now none is, the server is more likely cut off than they, and waits longer.
	manyHosts   = 16
	cutOffGrace = 10
)

// A watch releases the connections of hosts whose bridges are unheard. It counts its own sweeps and not the clock,
// so a server that was stopped, or had lost NATS, has not been listening meanwhile.
type watch struct {
	service    *service
	interval   time.Duration
	reconnects uint64
	cutOff     bool // at the last sweep; once one host is back, the others get their whole time to follow
}

func newWatch(s *service) *watch { return &watch{service: s, interval: s.Timeout / sweepsPerTimeout} }

func (w *watch) sweep(ctx context.Context) {
	s := w.service
	reconnects := s.Conn.Stats().Reconnects
	listened := s.Conn.IsConnected() && reconnects == w.reconnects
	w.reconnects = reconnects
	var unheard []*host
	var marks []events.EthernetHost
	s.read(ctx, func(state *ethernet.State) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.matchLog(state)
		unheard = w.advance(listened)
		for _, h := range unheard {
			if logged := state.Hosts[h.name]; logged.Bridged && logged.Unheard.IsZero() {
				marks = append(marks, events.EthernetHost{
					Name: h.name, Address: logged.Address, Rails: logged.Rails, NoFile: logged.NoFile,
					Unheard: h.heard.UTC(),
				})
			}
		}
	})
	var failure error
	for _, h := range unheard {
		if _, err := s.Report(ctx, h.name, ethernet.HostReport{Whole: true}); err != nil {
			failure = err
		}
	}
	if failure == nil {
		failure = s.appendHosts(ctx, marks)
	}
	if failure == nil && len(marks) > 0 {
		s.Logger.Warn("hosts' bridges are unheard, and their connections were released",
			"hosts", len(marks), "first", marks[0].Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range unheard {
		h.released = failure == nil && h.quiet > 0 // or else the next sweep tries again
	}
}

// matchLog awaits each bridge that the log has, and asks those that were forgotten for a new Hello.
func (w *watch) matchLog(state *ethernet.State) {
	s := w.service
	for name, logged := range state.Hosts {
		if logged.Bridged && s.hosts[name] == nil {
			s.add(name)
		}
	}
	for name := range state.Open {
		if s.hosts[name] == nil {
			s.add(name)
		}
	}
	for name, h := range s.hosts {
		if state.Hosts[name].Bridged {
			continue
		}
		h.stale.Store(true)
		if h.released && !h.busy {
			delete(s.hosts, name)
		}
	}
	s.count.Store(int64(len(s.hosts)))
}

// advance counts one more interval for each host, and returns those whose time is up.
func (w *watch) advance(listened bool) (unheard []*host) {
	s := w.service
	usual := s.timeout()
	awaited, least := 0, usual
	for _, h := range s.hosts {
		if !h.released {
			awaited, least = awaited+1, min(least, h.quiet)
		}
	}
	timeout := usual
	if awaited >= manyHosts && least > usual/heartbeatsPerTimeout {
		timeout *= cutOffGrace
	}
	returned := w.cutOff && timeout == usual
	w.cutOff = timeout != usual
	for _, h := range s.hosts {
		switch {
		case h.released:
		case !listened || returned || h.busy:
			h.quiet = 0
		case h.quiet >= timeout:
			h.stale.Store(true)
			unheard = append(unheard, h)
		default:
			h.quiet += w.interval
		}
	}
	return unheard
}
