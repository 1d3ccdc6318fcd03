package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A source is a fabric's log: on a running server, or else in a copy of the data directory's.
type source struct {
	*call
	*events.Log
	conn    *nats.Conn
	running bool
	release []func()          // in order
	local   *store.Projection // built at need, if no server answers queries
}

func (s *source) close() {
	for _, release := range s.release {
		release()
	}
}

// read opens the log for a command that changes nothing.
func (c *call) read() (*source, error) {
	s, err := c.connect(embedded.Reader)
	if !errors.Is(err, embedded.ErrNoServer) {
		return s, err
	}
	name, err := c.fabricName()
	if err != nil {
		return nil, err
	}
	head, err := c.Data.Head()
	if err != nil {
		return nil, fault{err}
	}
	copied, err := c.Data.OpenCopy()
	if err != nil {
		return nil, err
	}
	s = &source{call: c, conn: copied.Conn, release: []func(){copied.Close}}
	// Create, since that brings back a stream whose description alone was lost.
	if s.Log, err = events.Create(c.ctx, s.conn, name); err == nil {
		err = s.Holds(c.ctx, head)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// connect finds the running server.
func (c *call) connect(role embedded.Role) (_ *source, err error) {
	url := c.NATS
	if url == "" {
		if url, err = c.Data.URL(); errors.Is(err, embedded.ErrNoServer) {
			return nil, fmt.Errorf("%w on %s: start one with `fabricctl serve`, or give its --data", embedded.ErrNoServer, c.Data)
		} else if err != nil {
			return nil, err
		}
	}
	name, err := c.fabricName()
	if err != nil {
		return nil, err
	}
	conn, err := c.dial(url, role)
	if err != nil {
		return nil, fmt.Errorf("connect to the server: %w", err)
	}
	log, err := events.Open(c.ctx, conn, name)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &source{call: c, Log: log, conn: conn, running: true, release: []func(){conn.Close}}, nil
}

// dial signs in with the data directory's key, if there is one and the server takes keys.
func (c *call) dial(url string, role embedded.Role) (*nats.Conn, error) {
	if _, err := os.Stat(c.Data.KeyPath(role)); !errors.Is(err, os.ErrNotExist) {
		key, err := c.Data.Credentials(role)
		if err != nil {
			return nil, err
		}
		if conn, err := nats.Connect(url, nats.NoReconnect(), key); !errors.Is(err, nats.ErrNkeysNotSupported) {
			return conn, err
		}
	}
	return nats.Connect(url, nats.NoReconnect())
}

func (c *call) fabricName() (events.Fabric, error) {
	held, err := c.Data.Fabric()
	switch {
	case c.NATS != "":
		return cmp.Or(c.Fabric, held, events.DefaultFabric), nil
	case errors.Is(err, embedded.ErrNoFabric):
		return "", fmt.Errorf("%w: give the server's --data, or start with `fabricctl serve --sim`", err)
	case err == nil && c.Fabric != "" && c.Fabric != held:
		return "", fmt.Errorf("%s holds fabric %q, not %q", c.Data, held, c.Fabric)
	}
	return held, err
}

// state asks the server for a moment, or folds the log if no server of this version answers.
func (s *source) state(when projector.When) (*projector.State, error) {
	if s.local != nil {
		return s.local.At(s.ctx, when)
	}
	answer, err := stateQuery.Ask(s.ctx, s.conn, s.Log.Fabric(), when)
	if err == nil && answer.Version == projector.SnapshotVersion {
		return projector.Restore(answer.Snapshot)
	}
	if err != nil && !errors.Is(err, nats.ErrNoResponders) {
		return nil, err
	}
	last, err := s.Last(s.ctx)
	if err != nil {
		return nil, err
	}
	if err := when.Within(last); err != nil {
		return nil, err
	}
	state := projector.NewState()
	return state, state.Fold(s.history(), when)
}

// history is the whole log, with progress.
func (s *source) history() iter.Seq2[events.Event, error] { return s.telling(s.History(s.ctx, 0)) }

func (c *call) telling(log iter.Seq2[events.Event, error]) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		tell := c.progress()
		for event, err := range log {
			if tell("reading event " + count(event.Seq)); !yield(event, err) {
				return
			}
		}
	}
}

// follow is the log after a sequence, and on a running server also what is yet to come.
func (s *source) follow(after events.Seq) iter.Seq2[events.Event, error] {
	if s.running {
		return s.Follow(s.ctx, after)
	}
	fmt.Fprintf(s.log, "no server is running on %s, so this ends with the log\n", s.Data)
	return s.History(s.ctx, after)
}
