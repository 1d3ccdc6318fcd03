package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A Record is an incident before it is measured.
type Record struct {
	Incident
	Frames []Frame // from before it, and after each event that changed what devices hold
	shown  []int   // by step: its frame

	flows *flowPaths // in place of frames, on Ethernet

	transient []Harm     // that end with it at the latest
	left      finalState // once it has closed
	givenUp   givenUp
	drops     *dropCounter // the Recorder's
}

// note takes an event down, and folds it.
func (r *Record) note(s *projector.State, event events.Event, changes []Change) {
	r.Timeline = append(r.Timeline, stepOf(s, event, changes))
	r.Last, r.Ended, r.Changes = event.Seq, event.When(), append(r.Changes, changes...)
	r.transient = append(r.transient, transientHarms(event, changes)...)
	r.givenUp.note(event)
	s.Apply(event)
	r.noteSeries(s)
}

// show adds the frame, if there is one, of the steps that were noted last.
func (r *Record) show(frames []Frame) {
	r.Frames = append(r.Frames, frames...)
	for len(r.shown) < len(r.Timeline) { // what a reading found was so at its trap already
		r.shown = append(r.shown, len(r.Frames)-1)
	}
}

// soFar returns a copy of an open record, which the events that follow leave alone.
func (r *Record) soFar() *Record {
	copied := *r
	copied.givenUp = maps.Clone(r.givenUp)
	if r.flows != nil {
		copied.flows = r.flows.soFar()
	}
	return &copied
}

func (r *Record) impact(focus *Focus) Impact {
	if r.Ethernet {
		return r.flows.measure(focus, len(r.Timeline))
	}
	paths := traceHosts(r.Frames...)
	paths.frames[0].deliversAll = r.drops.noneIn(r.Frames[0]) // so a host that leaves needs no trace to every other
	return paths.measure(focus)
}

// Measure returns the incident as the pairs in focus felt it.
func (r *Record) Measure(focus *Focus) Incident {
	incident := r.Incident
	incident.Impact, incident.Timeline = r.impact(focus), slices.Clone(r.Timeline)
	var back time.Time
	for n := range incident.Timeline {
		step := &incident.Timeline[n]
		step.CutOff = incident.cutOff[r.shown[n]]
		if step.CutOff > 0 {
			back = r.Timeline[min(n+1, len(r.Timeline)-1)].Time
		}
	}
	if !back.IsZero() {
		incident.Outage = max(0, back.Sub(r.Began).Seconds())
		if !r.Earliest.IsZero() {
			incident.OutageMax = back.Sub(r.Earliest).Seconds()
		}
	}
	incident.Failure = !back.IsZero() || slices.ContainsFunc(r.Changes, Change.Failure)
	incident.Warning = slices.ContainsFunc(r.Changes, Change.Warning)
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

// Ways returns how a flow of one of an Ethernet incident's Examples went, before it and afterwards.
func (r *Record) Ways(example Pair, job events.Name) (before, after ethernet.Way) {
	names := r.flows.names
	for _, t := range r.flows.paths {
		fits := t.noticed() && (job == "" || job == t.job)
		if fits && names.Of(t.From) == example.From.Name && names.Of(t.To) == example.To.Name {
			return t.first, t.last
		}
	}
	return before, after
}
