package client

import (
	"context"
	"errors"
	"iter"
	"log/slog"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

// A lazyProjection is the api.Projection of a log that no manager answers for. It borrows the data directory's cache.
// If that will not do, it folds the log only as far as a state needs, and builds a store in a temporary folder only
// for a query that needs the index.
type lazyProjection struct {
	log    *stream.Log
	data   embedded.Dir // whose cache is yet to be tried, if any
	logger *slog.Logger

	store   *store.Projection
	discard func()
}

// borrow says whether there is a store, without building one.
func (p *lazyProjection) borrow(ctx context.Context) bool {
	data := p.data
	p.data = ""
	if data != "" {
		// Whatever is wrong with the cache, the log has the answer.
		p.store, p.discard, _ = store.Borrow(ctx, data.Cache(), data.WhileIdle, p.log, p.logger)
	}
	return p.store != nil
}

// dropDamagedCache says whether the store proved damaged, and the next query will do without it.
func (p *lazyProjection) dropDamagedCache() bool {
	damaged := p.store != nil && p.store.Damaged()
	if damaged {
		p.close()
	}
	return damaged
}

func (p *lazyProjection) build(ctx context.Context) error {
	if p.borrow(ctx) {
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
	p.store, p.discard = built, func() {
		built.Close()
		remove()
	}
	return nil
}

func (p *lazyProjection) close() {
	if p.store != nil {
		p.discard()
		p.store = nil
	}
}

func (p *lazyProjection) Read(ctx context.Context, when projector.When, read func(*projector.State)) error {
	if p.borrow(ctx) {
		return p.store.Read(ctx, when, read)
	}
	state, err := p.At(ctx, when)
	if err == nil {
		read(state)
	}
	return err
}

func (p *lazyProjection) Events(ctx context.Context, after, last events.Seq) iter.Seq2[events.Event, error] {
	if p.borrow(ctx) {
		return p.store.Events(ctx, after, last)
	}
	return p.log.Between(ctx, after, last)
}

func (p *lazyProjection) Gap() (gap store.Gap) {
	if p.store != nil {
		gap = p.store.Gap()
	}
	return gap
}

func (p *lazyProjection) At(ctx context.Context, when projector.When) (*projector.State, error) {
	if !p.borrow(ctx) {
		state, err := p.fold(ctx, when)
		if !errors.As(err, new(*stream.ArchiveError)) {
			return state, err
		}
	}
	if err := p.build(ctx); err != nil { // which goes on behind a missing archive
		return nil, err
	}
	return p.store.At(ctx, when)
}

func (p *lazyProjection) fold(ctx context.Context, when projector.When) (*projector.State, error) {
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

func (p *lazyProjection) Job(ctx context.Context, job events.Name, at projector.When) (history.JobRun, bool, error) {
	if err := p.build(ctx); err != nil {
		return history.JobRun{}, false, err
	}
	return p.store.Job(ctx, job, at)
}

func (p *lazyProjection) Written(ctx context.Context, entry store.Entry) (events.Seq, error) {
	if err := p.build(ctx); err != nil {
		return 0, err
	}
	return p.store.Written(ctx, entry)
}
