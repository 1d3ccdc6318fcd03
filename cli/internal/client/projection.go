package client

import (
	"context"
	"log/slog"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A lazyProjection is the api.Projection of a log that no manager answers for. It folds the log only as far as a
// state needs, and builds a store in a temporary folder only for a query that needs the index.
type lazyProjection struct {
	log    *stream.Log
	logger *slog.Logger
	store  *store.Projection
	remove func()
}

func (p *lazyProjection) build(ctx context.Context) error {
	if p.store != nil {
		return nil
	}
	folder, remove, err := files.TempDir()
	if err != nil {
		return err
	}
	built, err := store.Open(ctx, folder, p.log, func(stream.Head) error { return nil }, p.logger)
	if err != nil {
		remove()
		return err
	}
	p.store, p.remove = built, remove
	return nil
}

func (p *lazyProjection) close() {
	if p.store != nil {
		p.store.Close()
		p.remove()
	}
}

func (p *lazyProjection) At(ctx context.Context, when projector.When) (*projector.State, error) {
	if p.store != nil {
		return p.store.At(ctx, when)
	}
	last, err := p.log.Last(ctx)
	if err != nil {
		return nil, err
	}
	if err := when.Within(last); err != nil {
		return nil, err
	}
	state := projector.NewState()
	if !when.Time.IsZero() {
		seq, err := projector.Seek(api.WithProgress(ctx, p.log.History(ctx, 0)), when.Time)
		if err != nil || seq == 0 {
			return state, err
		}
		when = projector.When{Seq: seq}
	}
	return state, state.Fold(api.WithProgress(ctx, p.log.History(ctx, 0)), when)
}

func (p *lazyProjection) Known(ctx context.Context) (*fabric.Topology, error) {
	if err := p.build(ctx); err != nil {
		return nil, err
	}
	return p.store.Known(ctx)
}

func (p *lazyProjection) Devices(ctx context.Context) (ethernet.Directory, error) {
	if err := p.build(ctx); err != nil {
		return nil, err
	}
	return p.store.Devices(ctx)
}

func (p *lazyProjection) Incidents(ctx context.Context, filter history.Filter) ([]history.Incident, error) {
	if err := p.build(ctx); err != nil {
		return nil, err
	}
	return p.store.Incidents(ctx, filter)
}

func (p *lazyProjection) Written(ctx context.Context, entry store.Entry) (events.Seq, error) {
	if err := p.build(ctx); err != nil {
		return 0, err
	}
	return p.store.Written(ctx, entry)
}
