package api

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A Service answers the methods for one fabric, in a running server or from its log alone.
type Service struct {
	Log        *stream.Log
	Projection Projection
	Manager    *Manager // nil outside a running server
	Incomplete string   // where the answers end, if Log is the sound part of a damaged one

	views   recent[viewKey, *view]
	layouts recent[uint64, *drawing.Layout] // by a hash of the cabling
}

// Projection is the part of store.Projection that queries need.
type Projection interface {
	At(context.Context, projector.When) (*projector.State, error)
	Read(context.Context, projector.When, func(*projector.State)) error
	Events(ctx context.Context, after, last events.Seq) iter.Seq2[events.Event, error]
	Gap() store.Gap
	Known(context.Context) (*fabric.Topology, error)
	Devices(context.Context) (ethernet.Directory, error)
	Incidents(context.Context, history.Filter) ([]history.Incident, error)
	Job(context.Context, events.Name, projector.When) (history.JobRun, bool, error)
	Written(context.Context, store.Entry) (events.Seq, error)
}

// isRead says whether anything was known of either fabric.
func isRead(state *projector.State) bool {
	return state.LastObservation() > 0 || !state.Ethernet.Empty()
}

// fabricAt returns the state at a moment, but refuses one at which nothing was known of InfiniBand.
func (s *Service) fabricAt(ctx context.Context, at projector.When) (*projector.State, error) {
	state, err := s.Projection.At(ctx, at)
	switch {
	case err == nil && !isRead(state):
		return nil, Unread(ctx, s.Log)
	case err == nil && state.LastObservation() == 0:
		return nil, errors.New("this is for InfiniBand: on Ethernet, see `fabricctl path` and `fabricctl roce flows`")
	}
	return state, err
}

// AsOf says which moment a result is about.
type AsOf struct {
	Seq  events.Seq `json:"seq"`
	Time time.Time  `json:"time"`
}

func asOf(state *projector.State) AsOf { return AsOf{state.Seq, state.Time} }

// local is for the results whose commands print the local zone.
func (a AsOf) local() AsOf { return AsOf{a.Seq, a.Time.Local()} }

// A past is a service as a history.Log, for one call.
type past struct {
	ctx      context.Context
	service  *Service
	progress func(events.Event) // one for all its readings, since each may be short
}

func pastOf(ctx context.Context, s *Service) past { return past{ctx, s, EventProgress(ctx, "reading")} }

func (p past) State(after events.Seq) (*projector.State, error) {
	if after == 0 {
		return projector.NewState(), nil
	}
	return p.service.Projection.At(p.ctx, projector.When{Seq: after})
}

func (p past) Events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return withProgress(p.service.Projection.Events(p.ctx, after, last), p.progress)
}
