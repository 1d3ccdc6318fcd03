package store

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// Await shows the present state to done, now and as it changes, until that returns true.
// It must not keep the state.
func (p *Projection) Await(ctx context.Context, done func(*projector.State) bool) error {
	check := func() (finished bool, changed <-chan struct{}, readErr error) {
		p.mu.Lock()
		defer p.mu.Unlock() // also if done panics, which the API survives
		return done(p.state), p.changed, p.readErr
	}
	for {
		finished, changed, readErr := check()
		if finished {
			return nil
		}
		if readErr != nil {
			return readErr
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// View calls read with a state that has every event that was stored before the call. It must not keep the state.
func (p *Projection) View(ctx context.Context, read func(*projector.State)) error {
	last, err := p.log.Last(ctx)
	for errors.Is(err, stream.ErrOutage) && ctx.Err() == nil {
		last, err = p.log.Last(ctx)
	}
	if err != nil {
		return err
	}
	return p.Await(ctx, func(state *projector.State) bool {
		if state.Seq >= last {
			read(state)
		}
		return state.Seq >= last
	})
}

// Read is View for any moment, and copies nothing. A moment near the last one asked for costs only the events between.
// The function must neither keep nor change the state, nor call the projection.
func (p *Projection) Read(ctx context.Context, when projector.When, read func(*projector.State)) error {
	if when == (projector.When{}) {
		return p.View(ctx, read)
	}
	last, err := p.stored(ctx)
	if err != nil {
		return err
	}
	if err := when.Within(last); err != nil {
		return err
	}
	times := newTimes(p.store)
	seq := min(times.resolve(when), last)
	if times.err != nil {
		return times.err
	}
	present := false
	err = p.Await(ctx, func(state *projector.State) bool {
		present = state.Seq == seq
		if present {
			read(state)
		}
		return true
	})
	if present || err != nil {
		return err
	}
	return p.recent.read(p.store, seq, read)
}

// At returns the state at a moment, for the caller to keep.
func (p *Projection) At(ctx context.Context, when projector.When) (kept *projector.State, err error) {
	err = p.Read(ctx, when, func(state *projector.State) { kept = projector.Clone(state) })
	return kept, err
}

// Events yields the events after one, up to another, as the log's Between does but with no Sum. Their Data lasts until
// the next.
func (p *Projection) Events(ctx context.Context, after, last events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		end, err := p.stored(ctx)
		if after < p.store.gap.Last {
			err = p.store.gap
		}
		if err != nil {
			yield(events.Event{}, err)
			return
		}
		if after >= last {
			return
		}
		for event, err := range p.store.events(after, end) { // last may be a part of a later event
			if !yield(event, cmp.Or(err, ctx.Err())) || event.Seq >= last {
				return
			}
		}
	}
}

// stored puts every event from before the call into the store, and returns the latest that is there.
func (p *Projection) stored(ctx context.Context) (last events.Seq, err error) {
	if err := p.View(ctx, func(state *projector.State) { last = state.Seq }); err != nil {
		return 0, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return last, p.commit()
}

// Damaged says whether reading has shown that the cache's own files are damaged.
func (p *Projection) Damaged() bool { return p.store.folder.markedDamaged() }

// Gap returns the part of the log that the projection cannot answer for.
func (p *Projection) Gap() Gap { return p.store.gap }
