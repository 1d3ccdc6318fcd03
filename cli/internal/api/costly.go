package api

import (
	"context"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/projector"
)

// Previews, and searches for some hosts' incidents, follow every pair of hosts. They work on a state of their own
// and hold no lock, so they can take only processor time and memory from the server. This file bounds both.
const (
	mostAtOnce   = 2                      // of each of the two kinds
	longestYield = 500 * time.Millisecond // so that a fabric which never converges can still be investigated
)

// A limiter lets mostAtOnce callers in. The zero limiter is ready.
type limiter struct {
	once  sync.Once
	slots chan struct{}
}

func (l *limiter) enter(ctx context.Context) (leave func(), err error) {
	l.once.Do(func() { l.slots = make(chan struct{}, mostAtOnce) })
	select {
	case l.slots <- struct{}{}:
		return func() { <-l.slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Service) beginPreview(ctx context.Context) (end func(), err error) {
	if s.Manager == nil {
		return func() {}, nil
	}
	return s.Manager.previews.enter(ctx)
}

func (s *Service) beginSearch(ctx context.Context) (end func(), err error) {
	if s.Manager == nil {
		return func() {}, nil
	}
	if err := s.yield(ctx); err != nil {
		return nil, err
	}
	return s.Manager.searches.enter(ctx)
}

// yield comes between the steps of costly work. It lets a repair go first, and fails once the caller has gone.
func (s *Service) yield(ctx context.Context) error {
	if s.Manager != nil {
		briefly, cancel := context.WithTimeout(ctx, longestYield)
		defer cancel()
		idle := func(state *projector.State) bool { return !state.AwaitsPlan() && !state.Plan.Live }
		_ = s.Manager.Projection.Await(briefly, idle) // the work goes on either way
	}
	return ctx.Err()
}
