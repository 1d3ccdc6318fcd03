package hwbridge

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	auditRound    = 360 // the most sweeps until every switch has had an audit: an hour, by default
	silentInSweep = 8   // ports that one sweep tries again, since each may cost a timeout
)

// ErrOtherFabric means that the port leads to a fabric of which the log knows nothing.
var ErrOtherFabric = errors.New("the log is of another fabric: none of its switches is behind this port")

var errLocal = errors.New("the local port does not answer: check the adapter with `ibstat`, " +
	"and if the fabric has an M_Key, give it with --keys")

// discover reads the whole fabric. It always reports, so that each start has its plan.
func (b *Bridge) discover() error {
	if err := b.checkKeys(); err != nil { // while we still know the master that has gone
		return err
	}
	b.leaveLog()
	b.view, b.rival, b.stale = newView(), nil, false
	if !b.Observe {
		b.become(mad.Discovering)
	}
	s, began := b.newSurvey(), b.Now()
	if err := s.findOrigin(); err != nil {
		return err
	}
	b.answerOwed()
	if err := s.walk(); err != nil {
		return err
	}
	if !b.recognises() {
		return ErrOtherFabric
	}
	if err := b.checkTakeover(); err != nil {
		return err
	}
	b.nextSweep, s.swept = b.Now().Add(b.SweepInterval), began
	return b.conclude(s, events.OnStart, 0)
}

func (s *survey) findOrigin() error {
	var failure error
	s.exchange.get(nil, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		if err != nil || !mad.DecodeNodeInfo(data).Valid() {
			failure = errLocal
			return
		}
		info := mad.DecodeNodeInfo(data)
		home := s.view.add(info)
		s.view.origin = s.view.identify(home, info).addressed()
		s.view.findPaths()
		s.suspect(home, audit)
		s.readDescription(home, nil)
		s.readOrigin()
	})
	return errors.Join(s.exchange.finish(), failure)
}

// recognises says whether the switches just found may be those that the log knows.
func (b *Bridge) recognises() bool {
	for _, d := range b.view.switches {
		if b.State.LIDs[events.PortID{Node: d.GUID}].LID != 0 || b.logged(d.GUID) != nil {
			return true
		}
	}
	for _, node := range b.State.LastKnown().Nodes {
		if node.IsSwitch() {
			return len(b.view.switches) == 0
		}
	}
	for end := range b.State.LIDs {
		if end.Port == 0 {
			return len(b.view.switches) == 0
		}
	}
	return true
}

// look reads whatever traps and the clock have put in doubt.
func (b *Bridge) look() error {
	now := b.Now()
	pulseDue, sweepDue := !now.Before(b.nextPulse), !now.Before(b.nextSweep)
	if pulseDue {
		b.nextPulse = now.Add(pulse)
	}
	if !pulseDue && !sweepDue && !b.traps.hinted() {
		return nil
	}
	s, trigger := b.newSurvey(), events.OnSweep
	if pulseDue {
		s.readOrigin()
	}
	if b.traps.hinted() {
		trigger = events.OnTrap
		s.followTraps()
		sweepDue = now.Sub(b.nextSweep) > b.SweepInterval // healing comes first, but not for ever
	}
	if sweepDue {
		s.sweep()
	}
	return b.conclude(s, trigger, 0)
}

// sweep looks for what no trap told: a glance at every switch, and for a few an audit.
func (s *survey) sweep() {
	s.nextSweep, s.swept = s.Now().Add(s.SweepInterval), s.Now()
	s.sweeps++
	var silent []*port
	for i, d := range s.view.switches {
		s.suspect(d, glance)
		if (i+s.sweeps)%min(auditRound, len(s.view.switches)) == 0 {
			s.suspect(d, audit)
		}
		for number := range d.ports {
			if p := &d.ports[number]; p.state() == events.Unresponsive {
				silent = append(silent, p)
			}
		}
	}
	if origin := s.view.origin; origin.state() == events.Unresponsive {
		silent = append(silent, origin)
	}
	for i, p := range silent {
		if turn := (i + s.sweeps*silentInSweep) % len(silent); turn < silentInSweep || p.stirred {
			p.stirred = false
			s.recheck(p)
			s.probe(p, true)
		}
	}
}

// sweepSoon is for when there may be news that no trap will place.
func (b *Bridge) sweepSoon() {
	if soon := b.Now().Add(pulse); soon.Before(b.nextSweep) {
		b.nextSweep = soon
	}
}

// conclude finishes a survey and publishes its news, behind the traps that led to it.
func (b *Bridge) conclude(s *survey, trigger events.Trigger, cause events.Seq) error {
	if err := s.run(); err != nil {
		return err
	}
	if err := s.settleSettings(); err != nil || !b.writesLog() {
		return err
	}
	seen := s.news(trigger)
	if trigger == events.OnSweep || trigger == events.OnFailure {
		seen.Since = b.lastSweep.UTC()
	}
	if !s.swept.IsZero() {
		b.lastSweep = s.swept
	}
	report := b.isNews(seen) || trigger == events.OnStart || trigger == events.OnFailure
	traps, err := b.publishTraps(report)
	if err != nil || !report {
		return err
	}
	if trigger == events.OnTrap {
		cause = traps
	}
	err = b.publish(cause, seen)
	b.reported = b.Now()
	return err
}
