package history

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A Chronicle folds a log, and groups its events into incidents.
type Chronicle struct {
	state *projector.State
	frame Frame // the latest, for the next to share with
	trap  *Step // which the next reading may name as its cause
	open  *Record

	onEthernet *Record    // which may be open beside that one
	calm       events.Seq // the latest event after which nothing was under way
}

// A Record is an incident before it is measured.
type Record struct {
	Incident
	Frames []Frame // from before it, and after each event that changed what devices hold
	shown  []int   // by step: its frame

	flows *flowTrails // in place of frames, on Ethernet
}

// NewChronicle takes ownership of a state in which no incident is open.
func NewChronicle(state *projector.State) *Chronicle { return &Chronicle{state: state} }

// A trap that no reading has followed for so long led to no news.
const trapLife = time.Minute

// Apply folds the next event, and returns the incident that it closes, if any.
func (c *Chronicle) Apply(event events.Event) *Record {
	if c.open == nil && c.onEthernet == nil && (c.trap == nil || event.Kind == events.KindTraps) {
		c.calm = c.state.Seq
	}
	switch event.Body.(type) {
	case *events.Ethernet, *events.Job, *events.Steering, *events.Delivered:
		return c.applyEthernet(event)
	}
	closed := c.applyInfiniBand(event)
	if closed == nil && c.overdue(event) {
		return c.closeEthernet()
	}
	return closed
}

func (c *Chronicle) applyInfiniBand(event events.Event) *Record {
	if c.trap != nil && event.Time.Sub(c.trap.Time) > trapLife {
		c.trap = nil
	}
	belongs := true
	switch event.Body.(type) {
	case *events.Traps:
		if c.open == nil {
			c.trap = new(stepOf(c.state, event, nil))
		}
	case *events.Observation, *events.Config, *events.Rebalance, *events.Drain:
		if c.open == nil && (c.state.Observed > 0 || event.Kind == events.KindObservation) {
			c.begin(event)
		}
	case *events.Plan, *events.Applied:
	default:
		belongs = false // this version does not know it
	}
	if c.open == nil || !belongs {
		c.state.Apply(event)
		return nil
	}
	c.extend(event)
	// Under another manager nothing will be decided, so the reading is all.
	if !c.state.Converged() && (c.state.Master == 0 || c.state.Observed != event.Seq) {
		return nil
	}
	closed := c.open
	closed.Open, c.open = false, nil
	return closed
}

// Unfinished returns the incidents that are open.
func (c *Chronicle) Unfinished() []*Record {
	return slices.DeleteFunc([]*Record{c.open, c.onEthernet}, func(r *Record) bool { return r == nil })
}

// Safe returns the latest event after which a new chronicle would tell the rest just as this one.
func (c *Chronicle) Safe() events.Seq {
	if c.open != nil || c.onEthernet != nil || c.trap != nil {
		return c.calm
	}
	return c.state.Seq
}

// Records yields the incidents in the events that follow, and at the end those that are still open.
func (c *Chronicle) Records(log iter.Seq2[events.Event, error]) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for event, err := range log {
			if err != nil {
				yield(nil, err)
				return
			}
			if closed := c.Apply(event); closed != nil && !yield(closed, nil) {
				return
			}
		}
		for _, open := range c.Unfinished() {
			if !yield(open, nil) {
				return
			}
		}
	}
}

func (c *Chronicle) begin(event events.Event) {
	c.frame = c.frame.Next(c.state)
	r := &Record{Incident: Incident{ID: event.Seq, Open: true, Began: event.Time, Changes: []Change{}}, Frames: []Frame{c.frame}}
	if c.trap != nil && c.trap.Seq == event.Cause {
		r.Began, r.Timeline = c.trap.Time, []Step{*c.trap}
	}
	// After a restart, whatever is found happened since the last that the log heard of the fabric.
	if seen, ok := event.Body.(*events.Observation); ok && seen.Trigger != events.OnTrap && c.state.Observed > 0 {
		r.Earliest = cmp.Or(seen.Since, c.state.Time)
	} else if _, ok := event.Body.(*events.Config); ok {
		r.Earliest = c.state.Time
	}
	c.open, c.trap = r, nil
}

func (c *Chronicle) extend(event events.Event) {
	r := c.open
	r.note(c.state, event, changesBy(c.state, event))
	// While a fabric first comes up nobody can be hurt, and its tables are large.
	if kind := event.Kind; (kind == events.KindObservation || kind == events.KindApplied) && r.Frames[0].observed > 0 {
		c.frame = c.frame.Next(c.state)
		r.Frames = append(r.Frames, c.frame)
	}
	for len(r.shown) < len(r.Timeline) { // what a reading found was so at its trap already
		r.shown = append(r.shown, len(r.Frames)-1)
	}
}

// note takes an event down, and folds it.
func (r *Record) note(s *projector.State, event events.Event, changes []Change) {
	r.Timeline = append(r.Timeline, stepOf(s, event, changes))
	r.Last, r.Ended, r.Changes = event.Seq, event.Time, append(r.Changes, changes...)
	s.Apply(event)
}

func (r *Record) impact(focus *Focus) Impact {
	if r.Ethernet {
		return r.flows.measure(focus, len(r.Timeline))
	}
	return Measure(r.Frames, focus)
}

// Measure returns the incident as the pairs in focus felt it.
func (r *Record) Measure(focus *Focus) Incident {
	incident := r.Incident
	incident.Impact, incident.Timeline = r.impact(focus), slices.Clone(r.Timeline)
	var back time.Time
	for n := range incident.Timeline {
		step := &incident.Timeline[n]
		if step.CutOff = incident.cutOff[r.shown[n]]; step.CutOff > 0 {
			back = r.Timeline[min(n+1, len(r.Timeline)-1)].Time
		}
	}
	if !back.IsZero() {
		if incident.Outage = max(0, back.Sub(r.Began).Seconds()); !r.Earliest.IsZero() {
			incident.OutageMax = back.Sub(r.Earliest).Seconds()
		}
	}
	incident.Failure = !back.IsZero() || slices.ContainsFunc(r.Changes, Change.Failure)
	incident.Summary = cmp.Or(Summarise(r.Changes), r.opening())
	if len(r.Changes) > 0 {
		incident.Place = r.Changes[max(0, slices.IndexFunc(r.Changes, func(c Change) bool { return !c.Minor }))].Place()
	}
	return incident
}

func (r *Record) opening() string {
	if !r.Ethernet && r.Frames[0].observed == 0 {
		return "the fabric was first read"
	}
	return r.Timeline[slices.IndexFunc(r.Timeline, func(step Step) bool { return step.Seq == r.ID })].Text
}
