package cli

import (
	"context"
	"errors"
	"iter"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A lookup is a question to the projection's index: the server's, or else one that is built for the purpose.
type lookup[Request, Answer any] struct {
	control.Call[Request, Answer]
	answer func(*store.Projection, context.Context, Request) (Answer, error)
}

var (
	incidentsLookup = newLookup("incidents", (*store.Projection).Incidents)
	writtenLookup   = newLookup("written", (*store.Projection).Written)
	knownLookup     = newLookup("known", func(p *store.Projection, ctx context.Context, _ struct{}) (*fabric.Topology, error) {
		return p.Known(ctx)
	})
	devicesLookup = newLookup("devices", func(p *store.Projection, ctx context.Context, _ struct{}) (ethernet.Directory, error) {
		return p.Devices(ctx)
	})
)

func newLookup[Request, Answer any](name string, answer func(*store.Projection, context.Context, Request) (Answer, error)) lookup[Request, Answer] {
	return lookup[Request, Answer]{control.Call[Request, Answer]{Subject: embedded.QuerySubject, Name: name}, answer}
}

func (l lookup[Request, Answer]) serve(desk *control.Desk, p *store.Projection) error {
	return l.Serve(desk, func(ctx context.Context, request Request) (Answer, error) { return l.answer(p, ctx, request) })
}

func (l lookup[Request, Answer]) ask(s *source, request Request) (answer Answer, err error) {
	if s.local == nil {
		answer, err = l.Ask(s.ctx, s.conn, s.Log.Fabric(), request)
		if !errors.Is(err, nats.ErrNoResponders) {
			return answer, err
		}
		if err := s.project(); err != nil {
			return answer, err
		}
	}
	return l.answer(s.local, s.ctx, request)
}

// project folds the log into a projection that lasts until the source is closed.
func (s *source) project() error {
	folder, remove, err := files.TempDir()
	if err != nil {
		return err
	}
	s.local, err = store.Open(s.ctx, folder, s.Log, func(stream.Head) error { return nil }, s.logger())
	if err != nil {
		remove()
		return err
	}
	s.release = append(s.release, func() {
		s.local.Close()
		remove()
	})
	return nil
}

// known returns every node that the fabric ever had.
func (s *source) known() (*fabric.Topology, error) { return knownLookup.ask(s, struct{}{}) }

// nodes returns the nodes, present or past, and the Ethernet devices that some names stand for.
// Both are nil if there are no names.
func (s *source) nodes(names []string) (guids []events.GUID, devices ethernet.Directory, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	known, err := s.known()
	if err != nil {
		return nil, nil, err
	}
	directory, err := devicesLookup.ask(s, struct{}{})
	if err != nil {
		return nil, nil, err
	}
	guids, devices = []events.GUID{}, ethernet.Directory{}
	for _, name := range names {
		ends, err := known.PortIDs(name)
		if device, address, found := directory.Find(name); found {
			devices[device] = address
		} else if err != nil {
			return nil, nil, err
		}
		for _, end := range ends {
			guids = append(guids, end.Node)
		}
	}
	return guids, devices, nil
}

// State makes a source a history.Log.
func (s *source) State(after events.Seq) (*projector.State, error) {
	if after == 0 {
		return projector.NewState(), nil
	}
	return s.state(projector.When{Seq: after})
}

// Events makes a source a history.Log.
func (s *source) Events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return s.telling(s.Between(s.ctx, after, last))
}
