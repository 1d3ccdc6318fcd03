package history

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A Recorder folds a log, and groups its events into incidents. The records that it returns share nothing that
// it changes, so one other goroutine may measure them.
type Recorder struct {
	state  *projector.State
	frames *framer
	drops  *dropCounter
	trap   *Step // which the next reading may name as its cause
	open   *Record

	onEthernet *Record    // which may be open beside that one
	quiet      events.Seq // the latest event after which nothing was under way
}

// NewRecorder takes ownership of a state in which no incident is open.
func NewRecorder(state *projector.State) *Recorder {
	return &Recorder{state: state, frames: newFramer(state), drops: new(dropCounter)}
}

// A trap that no reading has followed for so long led to no news.
const trapTimeout = time.Minute

// Apply folds the next event, and returns the incidents that it closes.
func (c *Recorder) Apply(event events.Event) (closed []*Record) {
	if c.open != nil && c.open.abandonedBy(event) {
		closed = append(closed, c.close())
	}
	record := c.apply(event)
	if record != nil {
		closed = append(closed, record)
	}
	return closed
}

func (c *Recorder) apply(event events.Event) *Record {
	if c.open == nil && c.onEthernet == nil && (c.trap == nil || event.Kind == events.KindTraps) {
		c.quiet = c.state.Seq
	}
	switch event.Body.(type) {
	case *events.Ethernet, *events.Job, *events.Steering, *events.Delivered, *events.Connections:
		return c.applyEthernet(event)
	}
	closed := c.applyInfiniBand(event)
	if closed == nil && c.overdue(event) {
		return c.closeEthernet()
	}
	return closed
}

func (c *Recorder) applyInfiniBand(event events.Event) *Record {
	if c.trap != nil && event.When().Sub(c.trap.Time) > trapTimeout {
		c.trap = nil
	}
	belongs := true
	switch event.Body.(type) {
	case *events.Traps:
		if c.open == nil {
			c.trap = new(stepOf(c.state, event, nil))
		}
	case *events.Observation, *events.Config, *events.PartitionEdit, *events.Rebalance, *events.Drain,
		*events.PortChange, *events.Replace,
		*events.Counters, *events.Congestion, *events.Quarantine, *events.Release, *events.Accept:
		if c.open == nil && (c.state.LastObservation() > 0 || event.Kind == events.KindObservation) {
			c.begin(event)
		}
	case *events.Plan, *events.Applied:
	default:
		belongs = false // it is of multicast, or this version does not know it
	}
	if c.open != nil && belongs {
		c.extend(event)
	} else {
		c.frames.expect(event)
		c.state.Apply(event)
	}
	if c.open == nil || !c.over(event) {
		return nil
	}
	return c.close()
}

// over says whether the open incident ends with the event that was just folded.
func (c *Recorder) over(event events.Event) bool {
	r, read := c.open, event.Kind == events.KindObservation
	switch {
	case event.Kind == events.KindCounters || event.Kind == events.KindCongestion || event.Kind == events.KindAccept:
		return r.ID == event.Seq
	case r.Polled:
		return read && c.state.Converged() && repaired(r.Frames[0], r.Frames[len(r.Frames)-1])
	}
	return c.state.Converged() || read && c.state.Master != 0 // a standby decides nothing, so its reading is all
}

func (c *Recorder) close() (closed *Record) {
	closed, c.open = c.open, nil
	closed.Open = false
	onlyCounted := closed.ID == closed.Last && len(closed.transient) > 0 && closed.transient[0].Kind == CableErrors
	if !onlyCounted {
		frame := c.frames.next()
		closed.left = finalState{frame: frame, standing: append(c.frames.slowCables(), unknownHosts(frame)...)}
	}
	closed.left.congested = congestedLinks(c.state)
	return closed
}

// Unfinished returns the incidents that are open.
func (c *Recorder) Unfinished() (open []*Record) {
	for _, r := range []*Record{c.open, c.onEthernet} {
		if r != nil {
			open = append(open, r.soFar())
		}
	}
	return open
}

// Safe returns the latest event after which a new Recorder would tell the rest just as this one.
func (c *Recorder) Safe() events.Seq {
	if c.open != nil || c.onEthernet != nil || c.trap != nil {
		return c.quiet
	}
	return c.state.Seq
}

// Records yields the incidents in the events that follow, and at the end those that are still open.
func (c *Recorder) Records(log iter.Seq2[events.Event, error]) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for event, err := range log {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, closed := range c.Apply(event) {
				if !yield(closed, nil) {
					return
				}
			}
		}
		for _, open := range c.Unfinished() {
			if !yield(open, nil) {
				return
			}
		}
	}
}

func (c *Recorder) begin(event events.Event) {
	incident := Incident{ID: event.Seq, Open: true, Began: event.When(), Changes: []Change{}}
	r := &Record{Incident: incident, Frames: []Frame{c.frames.next()}, drops: c.drops}
	if c.trap != nil && c.trap.Seq == event.Cause {
		r.Began, r.Timeline = c.trap.Time, []Step{*c.trap}
	}
	r.Polled = c.state.Config.Observe
	switch body := event.Body.(type) {
	case *events.Observation:
		if body.Trigger != events.OnTrap && c.state.LastObservation() > 0 {
			r.Earliest = cmp.Or(event.OnLogClock(body.Since), c.state.Time)
		}
	case *events.Config: // after a restart, whatever is found happened since the last that the log heard of the fabric
		r.Polled = body.Observe
		if body.Reload == nil {
			r.Earliest = c.state.Time
		}
	case *events.Counters:
		r.Earliest = event.OnLogClock(countedSince(body))
	case *events.Congestion:
		if !body.Over {
			r.Earliest = event.OnLogClock(body.Since)
		}
	}
	if r.Earliest.After(r.Began) { // the clock has been set back
		r.Earliest = r.Began
	}
	c.open, c.trap = r, nil
}

func (c *Recorder) extend(event events.Event) {
	changes := changesBy(c.state, event)
	since, found := unseenSince(c.state, changes)
	if found && event.Seq == c.open.ID {
		c.open.Earliest = since
	}
	r := c.open
	c.frames.expect(event)
	r.note(c.state, event, changes)
	// While a fabric first comes up nobody can be hurt, and its LFTs are large.
	changesDevices := event.Kind == events.KindObservation || event.Kind == events.KindApplied
	var frames []Frame
	if changesDevices && r.Frames[0].observed > 0 {
		frames = append(frames, c.frames.next())
	}
	if repair, both := inOrder(event, changes); both && r.Polled {
		before, failed := r.Frames[len(r.Frames)-1], slices.Clone(frames)
		for i := range failed {
			failed[i].LFTs, failed[i].lacksLFTs = before.LFTs, before.lacksLFTs
		}
		r.show(failed)
		r.Timeline = append(r.Timeline, stepOf(c.state, repair, nil))
	}
	r.show(frames)
}
