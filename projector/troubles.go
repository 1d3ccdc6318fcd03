package projector

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Troubles is what the present fabric does not show of its faults: what it has lost, which cables keep failing or
// count errors, and since when. No routing depends on it.
type Troubles struct {
	Lost   Losses
	Flaps  map[fabric.Cable]Series
	Errors map[fabric.Cable]ErrorCounts
	Onsets Onsets

	Ethernet EthernetTroubles

	JoinFlaps bool // as the latest start said
}

func newTroubles() Troubles {
	return Troubles{
		Lost:   Losses{map[events.PortID]LostCable{}, map[events.GUID]LostNode{}, map[events.GUID]Successor{}},
		Flaps:  map[fabric.Cable]Series{},
		Errors: map[fabric.Cable]ErrorCounts{},
		Onsets: Onsets{Changed: map[events.PortID]time.Time{}, Unresponsive: map[events.PortID]time.Time{}},

		Ethernet: EthernetTroubles{},
	}
}

// observe takes an observation that the state does not have yet.
func (r *Troubles) observe(s *State, seen *events.Observation) {
	now := s.Time.UTC()
	if seen.Trigger == events.OnStart {
		r.JoinFlaps = seen.JoinFlaps
	}
	r.Onsets.observe(s.Topology, &r.Lost, seen, now)
	if len(s.Topology.Nodes) > 0 {
		r.countFailures(s, seen, now)
		r.Lost.observe(s, seen, now)
	}
	// A link that starts again may have another cable.
	for cable := range r.Errors {
		if _, lost := r.Lost.Cables[cable[0]]; lost {
			delete(r.Errors, cable)
		}
	}
}

// A Series is the failures of one cable, between which it was never steady for long.
type Series struct {
	First    events.Seq // the observation of the first
	Since    time.Time
	Count    int
	Latest   []time.Time // as many as the flap policy counts
	Flapping bool        // they once came as fast as that policy allows
}

// flapPolicy says when a cable counts as flapping. It does so also where quarantines are turned off.
func flapPolicy(config events.Config) events.FlapPolicy {
	if config.Flaps.Failures > 0 {
		return config.Flaps
	}
	return events.FlapPolicy{Failures: 10, Within: 5 * time.Minute, Hold: 10 * time.Minute}
}

// with returns the series after one more failure.
func (s Series) with(policy events.FlapPolicy, seq events.Seq, now time.Time) Series {
	if s.Count == 0 {
		s.First, s.Since = seq, now
	}
	s.Count++
	s.Latest = append(s.Latest[max(0, len(s.Latest)+1-policy.Failures):], now)
	quick := len(s.Latest) == policy.Failures && now.Sub(s.Latest[0]) <= policy.Within
	s.Flapping = s.Flapping || quick
	return s
}

// over says whether the cable has been steady for long enough to end the series.
func (s Series) over(policy events.FlapPolicy, now time.Time) bool {
	steady := policy.Within
	if s.Flapping {
		steady = policy.Hold
	}
	return len(s.Latest) == 0 || now.Sub(s.Latest[len(s.Latest)-1]) > steady
}

// Flapping returns, in order, the cables that are quarantined and those that would be if routes could do without them.
func Flapping(s *State, now time.Time) []fabric.Cable {
	cables := slices.DeleteFunc(s.Quarantined.Cables(), func(c fabric.Cable) bool { return s.Quarantined[c].Errors })
	for cable, series := range s.Troubles.Flaps {
		if series.Flapping && !series.over(flapPolicy(s.Config), now) {
			cables = append(cables, cable)
		}
	}
	slices.SortFunc(cables, fabric.Cable.Compare)
	return slices.Compact(cables)
}

// countFailures counts those of hosts' cables too, but not those that a switch's restart or a drain explains.
func (r *Troubles) countFailures(s *State, seen *events.Observation, now time.Time) {
	t, policy := s.Topology, flapPolicy(s.Config)
	maps.DeleteFunc(r.Flaps, func(cable fabric.Cable, series Series) bool {
		return series.over(policy, now) && s.Quarantined[cable].Seq == 0
	})
	_, restarted := failedCables(t, seen)
	explained := func(id events.PortID) bool {
		node := t.Nodes[id.Node]
		return IsDrained(s, id) || node == nil || node.IsSwitch() && restarted[id.Node]
	}
	failed := map[fabric.Cable]bool{}
	for _, port := range seen.Ports {
		was := t.Port(port.PortID)
		if was == nil || !was.Cabled() {
			continue
		}
		if port.State == events.Down || was.State == events.Active && port.State == events.Waiting {
			delete(r.Errors, fabric.CableAt(was))
			failed[fabric.CableAt(was)] = true
		}
	}
	for cable := range failed {
		if explained(cable[0]) || explained(cable[1]) {
			continue
		}
		r.Flaps[cable] = r.Flaps[cable].with(policy, s.Seq, now)
	}
}

// ErrorCounts is what the two ports of a cable have counted, since a report that was more than a few errors.
type ErrorCounts struct {
	Since, Latest time.Time // of such reports
	Counts        map[events.Counter]uint64
	Reports       int // in a row, with no gap above ErrorGap
}

// A cable keeps making errors once it has been reported so often, with no longer gap.
const (
	ErrorReports = 3
	ErrorGap     = time.Hour
)

// Total adds up all the counters.
func (e ErrorCounts) Total() (total uint64) {
	for _, count := range e.Counts {
		total += count
	}
	return total
}

// Persist says whether the cable keeps making errors.
func (e ErrorCounts) Persist(now time.Time) bool {
	return e.Reports >= ErrorReports && now.Sub(e.Latest) <= ErrorGap
}

// A cable counts as sound again after so long without errors. It is far above the longest gap between two reports.
const errorFreePeriod = 24 * time.Hour

// Over says whether the cable has counted no errors for long enough.
func (e ErrorCounts) Over(now time.Time) bool { return now.Sub(e.Latest) > errorFreePeriod }

// FewErrors says whether a report has only the bit errors that a sound link is allowed now and then.
func FewErrors(port events.PortErrors) bool {
	const allowed = 9
	for counter, rise := range port.Rises {
		if rise > allowed || counter != events.SymbolErrors && counter != events.ReceiveErrors {
			return false
		}
	}
	return len(port.Full) == 0
}

func (r *Troubles) countErrors(t *fabric.Topology, counted *events.Counters, now time.Time) {
	maps.DeleteFunc(r.Errors, func(_ fabric.Cable, counts ErrorCounts) bool { return counts.Over(now) })
	for _, report := range counted.Ports {
		port := t.Port(report.PortID)
		if port == nil || !port.Cabled() || FewErrors(report) {
			continue
		}
		counts, found := r.Errors[fabric.CableAt(port)]
		if !found {
			counts = ErrorCounts{Since: now, Counts: map[events.Counter]uint64{}}
		}
		if now.Sub(counts.Latest) > ErrorGap {
			counts.Reports = 0
		}
		if !now.Equal(counts.Latest) { // its two ports make one report
			counts.Reports++
		}
		counts.Latest = now
		for counter, rise := range report.Rises {
			counts.Counts[counter] += uint64(rise)
		}
		r.Errors[fabric.CableAt(port)] = counts
	}
}

// Onsets say since when things have been as they are.
type Onsets struct {
	First        time.Time                   // observation, which stands for all that is not listed
	Changed      map[events.PortID]time.Time // a port got another peer or rate, or with port 0 a node its description
	Unresponsive map[events.PortID]time.Time // while it is

	Finding        events.Finding // the latest, which stands while another master's LFTs are changing
	Unrouted, Loop time.Time      // zero while the finding has none
	Refused        time.Time      // zero unless the router finds no safe plan
	QoSRefused     time.Time      // zero unless the configured QoS is refused
}

// Of returns since when a port has had its cable and rate, or a node its description.
func (o *Onsets) Of(id events.PortID) time.Time { return cmp.Or(o.Changed[id], o.First) }

func (o *Onsets) observe(t *fabric.Topology, lost *Losses, seen *events.Observation, now time.Time) {
	if seen.Finding != nil {
		o.Finding = *seen.Finding
		o.Unrouted = onset(o.Unrouted, o.Finding.Unreachable > 0, now)
		o.Loop = onset(o.Loop, len(o.Finding.Loop) > 0, now)
	}
	for _, port := range seen.Ports {
		if port.State == events.Unresponsive {
			o.Unresponsive[port.PortID] = cmp.Or(o.Unresponsive[port.PortID], now)
		} else {
			delete(o.Unresponsive, port.PortID)
		}
	}
	if o.First.IsZero() {
		o.First = now
		return
	}
	for _, node := range seen.Nodes {
		was := lost.Nodes[node.GUID].Node
		if present := t.Nodes[node.GUID]; present != nil {
			was = present.Node
		}
		if was.GUID == 0 || was.Description != node.Description {
			o.Changed[events.PortID{Node: node.GUID}] = now
		}
	}
	for _, port := range seen.Ports {
		had := lost.Cables[port.PortID]
		if was := t.Port(port.PortID); was != nil && was.Cabled() {
			had.Peer, had.Link = was.Peer, events.LinkMode{Width: was.Width, Speed: was.Speed}
		}
		if port.Cabled() && (port.Peer != had.Peer || port.Width != had.Link.Width || port.Speed != had.Link.Speed) {
			o.Changed[port.PortID] = now
		}
	}
}

// onset returns since when something has held, or zero if it does not hold now.
func onset(since time.Time, holds bool, now time.Time) time.Time {
	if !holds {
		return time.Time{}
	}
	return cmp.Or(since, now)
}
