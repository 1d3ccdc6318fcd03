package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A source is a fabric's log: on a running server, or else in a copy of the data directory's.
type source struct {
	*call
	*stream.Log
	conn    *nats.Conn
	running bool
	damage  *events.Damage    // the first that is known without reading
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
	if errors.Is(err, embedded.ErrNoServer) {
		s, err = c.openCopy()
	}
	if err != nil {
		return nil, err
	}
	if err = s.checkHead(); err == nil && c.salvage.again {
		err = s.keepToSoundPart()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	c.salvage.possible = true
	return s, nil
}

func (c *call) openCopy() (*source, error) {
	name, err := c.fabricName()
	if err != nil {
		return nil, err
	}
	copied, err := embedded.OpenCopy(c.Data)
	if err != nil {
		return nil, err
	}
	s := &source{call: c, conn: copied.Conn, release: []func(){copied.Close}}
	// Create, since that brings back a stream whose description alone was lost.
	s.Log, err = stream.Create(c.ctx, s.conn, name)
	if err == nil {
		err = s.heed(embedded.Inspect(c.Data, name))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// heed takes note of damage, before which the log can still be read. Any other error is returned.
func (s *source) heed(err error) error {
	damage, ok := errors.AsType[*events.Damage](err)
	if !ok && err != nil {
		return fault{err}
	}
	if ok && (s.damage == nil || damage.Seq < s.damage.Seq) {
		s.Log, s.damage = s.Damaged(damage), damage
		if !s.salvage.again {
			fmt.Fprintf(s.log, "only the events before %d can be trusted, since the log is damaged\n", damage.Seq)
		}
	}
	return nil
}

// checkHead compares the log with how far the data directory saw it come.
func (s *source) checkHead() error {
	if held, _ := s.Data.Fabric(); held != s.Log.Fabric() || s.NATS != "" && s.Data.HoldsLog() {
		return nil // the directory may be of another log
	}
	head, err := s.Data.Head()
	if err == nil {
		err = s.Holds(s.ctx, head)
	}
	return s.heed(err)
}

// connect finds the running server.
func (c *call) connect(role embedded.Role) (_ *source, err error) {
	url := c.NATS
	if url == "" {
		url, err = c.Data.URL()
		if errors.Is(err, embedded.ErrNoServer) {
			return nil, fmt.Errorf("%w on %s: start one with `fabricctl serve`, or give its --data", embedded.ErrNoServer, c.Data)
		} else if err != nil {
			return nil, err
		}
	}
	name, err := c.fabricName()
	if err != nil {
		return nil, err
	}
	conn, err := c.dial(url, role, nats.NoReconnect())
	// A cluster outlives this server, and so must a bridge, since hosts wait for its answers.
	if err == nil && (conn.ConnectedClusterName() != "" || role == embedded.IBBridge) {
		conn.Close()
		conn, err = c.dial(url, role, stream.AlwaysReconnect)
	}
	if err != nil {
		return nil, err
	}
	log, err := stream.Open(c.ctx, conn, name)
	if err != nil {
		conn.Close()
		return nil, c.explainAbsence(name, err)
	}
	return &source{call: c, Log: log, conn: conn, running: true, release: []func(){conn.Close}}, nil
}

// explainAbsence tells a log that was lost from one that never was.
func (c *call) explainAbsence(name events.Fabric, err error) error {
	if held, _ := c.Data.Fabric(); errors.Is(err, jetstream.ErrStreamNotFound) && held == name && !c.Data.HoldsLog() {
		if head, _ := c.Data.Head(); head.Seq > 0 {
			return head.CutOff(0)
		}
	}
	return err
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
	if !when.Time.IsZero() {
		seq, err := projector.Seek(s.history(), when.Time)
		if err != nil || seq == 0 {
			return state, err
		}
		when = projector.When{Seq: seq}
	}
	return state, state.Fold(s.history(), when)
}

// history is the whole log, with progress.
func (s *source) history() iter.Seq2[events.Event, error] { return s.telling(s.History(s.ctx, 0)) }

func (c *call) telling(log iter.Seq2[events.Event, error]) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		tell := c.progress()
		for event, err := range log {
			tell("reading event " + count(event.Seq))
			if !yield(event, err) {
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
