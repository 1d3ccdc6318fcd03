package store

import (
	"context"
	"errors"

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

// At returns the state at a moment, for the caller to keep.
func (p *Projection) At(ctx context.Context, when projector.When) (*projector.State, error) {
	last, err := p.stored(ctx)
	if err != nil {
		return nil, err
	}
	if err := when.Within(last); err != nil {
		return nil, err
	}
	return p.store.at(when)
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
