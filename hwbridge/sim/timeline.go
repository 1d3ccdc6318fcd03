package sim

import (
	"slices"
	"sort"
	"time"
)

// A timeline is the fabric's clock, and what is yet to happen. It has no goroutine: what is due happens in Receive.
type timeline struct {
	virtual *time.Time            // nil for the real clock
	sleep   func(until time.Time) // if not nil, moves the virtual clock
	tasks   []task                // soonest first
	running time.Time             // when the task that is running was due
	changed chan struct{}
}

type task struct {
	due time.Time
	do  func()
}

// now is a task's own time while that runs, so what follows from it does not depend on how late it was run.
func (t *timeline) now() time.Time {
	if !t.running.IsZero() {
		return t.running
	}
	return t.clock()
}

func (t *timeline) clock() time.Time {
	if t.virtual != nil {
		return *t.virtual
	}
	return time.Now()
}

func (t *timeline) after(d time.Duration, do func()) { t.at(t.now().Add(d), do) }

func (t *timeline) at(due time.Time, do func()) {
	place := sort.Search(len(t.tasks), func(i int) bool { return t.tasks[i].due.After(due) })
	t.tasks = slices.Insert(t.tasks, place, task{due, do})
	t.wake()
}

// catchUp runs the tasks that are due, and returns when the next one is, or the zero time.
func (t *timeline) catchUp() time.Time {
	defer func() { t.running = time.Time{} }()
	for len(t.tasks) > 0 {
		next := t.tasks[0]
		if next.due.After(t.clock()) {
			return next.due
		}
		t.tasks, t.running = t.tasks[1:], next.due
		next.do()
	}
	return time.Time{}
}

// sleepUntil returns early if wake is called. A virtual clock is moved instead.
func (t *timeline) sleepUntil(end time.Time) {
	if t.sleep != nil {
		t.sleep(end)
		return
	}
	if t.virtual != nil {
		*t.virtual = end
		return
	}
	select {
	case <-t.changed:
	case <-time.After(time.Until(end)):
	}
}

func (t *timeline) wake() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}
