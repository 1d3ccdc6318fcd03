package roce

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
)

// Each pass may find uplinks that lead nowhere, or paths that others have left.
const mostPasses = 8

// A steering gives the registered flows the ports that balance all jobs together, around the connections, and changes
// as few as it can. Each of its steps begins when the questions of the one before have been answered.
type steering struct {
	state       *ethernet.State
	basis       events.Seq
	network     *paths.Network
	connections *connections
	flows       []*registered

	next   func() // nil once it is whole
	passes int
	again  bool // the latest pass calls for another
	barred map[barredUplink]bool
}

// A barredUplink is one by which no port was found: for a span whose leaf has a bridge, and else for one pair.
type barredUplink struct {
	span *paths.Span
	events.Pair
	link paths.Link
}

func newSteering(
	state *ethernet.State, basis events.Seq, network *paths.Network, jobs *jobs, connections *connections,
) *steering {
	s := &steering{state: state, basis: basis, network: network, connections: connections, flows: jobs.all()}
	s.next, s.barred = s.measure, map[barredUplink]bool{}
	return s
}

// step returns the steering after its last step, and nil before.
func (s *steering) step() *events.Steering {
	if s.next == nil {
		return s.result()
	}
	s.next()
	return nil
}

// free yields the flows that no connection has taken over. One can do so between any two steps.
func (s *steering) free(yield func(*registered) bool) {
	for _, r := range s.flows {
		if r.taker == nil && !yield(r) {
			return
		}
	}
}

func (s *steering) measure() {
	for r := range s.free {
		r.unplanned = ""
		if s.network.Stale(&r.Flow) || r.Course.Unknown != "" {
			s.network.Measure(&r.Flow, r.Course.Port, false, func() {})
		}
	}
	s.next = s.prepare
}

func (s *steering) prepare() {
	for r := range s.free {
		s.network.CheckUplinks(&r.Flow)
		held := s.state.Held(r.logged)
		switch {
		case held == 0 || s.state.Delivered[r.From] == 0:
			r.held = events.Course{}
		case held == r.Course.Port:
			r.held = r.Course
		default:
			old := &paths.Flow{Pair: r.Pair}
			s.network.Measure(old, held, false, func() { r.held = old.Course })
		}
	}
	s.next = s.balance
}

// balance chooses each flow's uplink, and searches for a port where that is a new one.
func (s *steering) balance() {
	s.again, s.passes = false, s.passes+1
	moves := planUplinks(s)
	for _, m := range moves {
		s.network.Lift(&m.Flow)
	}
	for _, m := range moves {
		s.network.Search(&m.Flow, paths.Wish{Uplink: m.uplink, From: m.portByMix()}, func(found events.Course) {
			if found.Port == 0 {
				s.barred[s.barring(m.registered, m.span, m.uplink)], s.again = true, true
				s.network.Restore(&m.Flow, m.Course)
			}
		})
	}
	s.next = func() {
		s.next = s.placeRest
		if s.again && s.passes < mostPasses {
			s.next = s.balance
		}
	}
}

func (s *steering) barring(r *registered, span *paths.Span, link paths.Link) barredUplink {
	if s.network.Asks(&r.Flow) {
		return barredUplink{span: span, link: link}
	}
	return barredUplink{Pair: r.Pair, link: link}
}

// placeRest takes any uplink for the flows that still have no path. Failing that, they keep a port or get one by mix.
func (s *steering) placeRest() {
	for r := range s.free {
		if r.Course.Port != 0 && r.Course.Unknown == "" {
			continue
		}
		s.network.Search(&r.Flow, paths.Wish{Uplink: paths.NoLink, From: r.portByMix()}, func(found events.Course) {
			if found.Port == 0 {
				r.unplanned = found.Unknown
				s.network.Measure(&r.Flow, cmp.Or(r.Course.Port, r.portByMix()), false, func() {})
			}
		})
	}
	s.next = s.improve
}

// improve evens out the stages beyond the uplinks, after which those may need balancing again.
func (s *steering) improve() {
	s.again = false
	for r := range s.free {
		s.network.Improve(&r.Flow, r.portByMix(), func() { s.again = true })
	}
	s.next = func() {
		s.next = nil
		if s.again && s.passes < mostPasses {
			s.next = s.balance
		}
	}
}

func (s *steering) result() *events.Steering {
	result := &events.Steering{Basis: s.basis, Unresponsive: s.network.Unresponsive()}
	for _, r := range s.flows {
		choice, logged := s.choice(r), r.logged.Choice
		if choice.InUse.Port == 0 {
			logged.InUse = choice.InUse // which has lapsed
		}
		if choice != logged {
			result.Choices = append(result.Choices, choice)
		}
		if logged.Port != 0 && logged.Port != choice.Port {
			result.Moved++
		}
	}
	return result
}

func (s *steering) choice(r *registered) events.Choice {
	if r.Course.Port == 0 && r.taker != nil {
		r.Course = r.taker.Course
	}
	if r.Course.Port == 0 { // it changed hands meanwhile
		r.Course = events.Course{Port: r.portByMix(), Unknown: events.NoSample}
	}
	choice := events.Choice{Job: r.logged.Job, Flow: r.logged.Flow, Port: r.Course.Port, Path: r.Course.Path}
	if r.held.Port != choice.Port {
		choice.InUse = r.held
	}
	if r.Course.Unknown != "" {
		choice.Unplanned = cmp.Or(r.unplanned, r.Course.Unknown)
	} else {
		choice.Uplink = choice.Path.First()
	}
	return choice
}
