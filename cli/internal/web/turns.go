package web

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

var errBusy = errors.New("too many requests are waiting: ask again later")

const (
	mostCostly   = 2                      // previews and searches at a time, which yield to a repair between their steps
	longestYield = 100 * time.Millisecond // so that a fabric which never converges can still be shown
	shareOfTime  = 3                      // beside a manager, other queries get one part in so many of one processor,
	freeTime     = 2 * time.Second        // after this much at full speed
)

// turns bounds what all readers together take from a manager, however many there are.
type turns struct {
	source        Source
	quick, costly chan struct{}
	waiting       atomic.Int32
	paidUntil     time.Time // by which the time so far is within the share; the holder of the quick turn has it
}

func newTurns(source Source) *turns {
	return &turns{source: source, quick: make(chan struct{}, 1), costly: make(chan struct{}, mostCostly)}
}

// take runs some work when it is its turn.
func (t *turns) take(ctx context.Context, costly bool, work func() error) error {
	slots := t.quick
	if costly {
		slots = t.costly
	}
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > mostWaiting {
		return errBusy
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if costly {
		return work()
	}
	select {
	case <-time.After(time.Until(t.paidUntil.Add(-shareOfTime * freeTime))):
	case <-ctx.Done():
		return ctx.Err()
	}
	briefly, cancel := context.WithTimeout(ctx, longestYield)
	defer cancel()
	managed, began := t.source.Yield(briefly), time.Now()
	err := work()
	if managed && err == nil { // a query that failed may only have waited for the log
		t.paidUntil = began.Add(max(0, t.paidUntil.Sub(began)) + shareOfTime*min(time.Since(began), freeTime))
	}
	return err
}
