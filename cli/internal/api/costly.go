package api

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/projector"
)

// Queries work on a state of their own and hold no lock, so they can take only processor time and memory from the
// server. This file bounds both.
const (
	mostPerQuery = 4                      // calls of one query at a time, since each may restore a whole state
	mostCostly   = 2                      // previews, and likewise searches: they follow every pair of hosts
	mostWaiting  = 4096                   // for one limiter
	longestYield = 500 * time.Millisecond // so that a fabric which never converges can still be investigated
)

var errBusy = errors.New("too many such queries are waiting: ask again later")

// A limiter lets some callers in at a time. The zero limiter is ready.
type limiter struct {
	once    sync.Once
	slots   chan struct{}
	waiting atomic.Int32
}

func (l *limiter) enter(ctx context.Context, most int) (leave func(), err error) {
	l.once.Do(func() { l.slots = make(chan struct{}, most) })
	defer l.waiting.Add(-1)
	if l.waiting.Add(1) > mostWaiting {
		return nil, errBusy
	}
	select {
	case l.slots <- struct{}{}:
		return func() { <-l.slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// beginCall gives each query a limiter of its own, so that a burst of one kind delays no other.
func (s *Service) beginCall(ctx context.Context, endpoint *Endpoint) (end func(), err error) {
	if s.Manager == nil || endpoint.Kind != Query {
		return func() {}, nil
	}
	own, _ := s.Manager.queries.LoadOrStore(endpoint, new(limiter))
	return own.(*limiter).enter(ctx, mostPerQuery)
}

func (s *Service) beginPreview(ctx context.Context) (end func(), err error) {
	if s.Manager == nil {
		return func() {}, nil
	}
	return s.Manager.previews.enter(ctx, mostCostly)
}

func (s *Service) beginSearch(ctx context.Context) (end func(), err error) {
	if s.Manager == nil {
		return func() {}, nil
	}
	if err := s.yield(ctx); err != nil {
		return nil, err
	}
	return s.Manager.searches.enter(ctx, mostCostly)
}

// Yield lets a repair that is under way go first.
func (s *Service) Yield(ctx context.Context) {
	_ = s.yield(ctx) // the caller knows if its context has ended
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
