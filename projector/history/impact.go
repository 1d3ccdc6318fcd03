package history

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Impact is what a change did to ordered pairs of host ports that were connected before it.
type Impact struct {
	Affected    int    `json:"pairs_affected"`          // cut off by what happened to the fabric
	Lost        int    `json:"pairs_lost"`              // still cut off after the repair
	Interrupted int    `json:"pairs_interrupted"`       // cut off only by the repair, while it was written
	Moved       int    `json:"pairs_moved"`             // on another path afterwards
	Unknown     int    `json:"pairs_unknown,omitzero"`  // out of sight afterwards, and connected when last seen
	Degraded    int    `json:"pairs_degraded,omitzero"` // on a slow, erring or congested cable; only for a focus
	Entries     int    `json:"entries"`                 // of the LFTs, that differ afterwards
	Examples    []Pair `json:"examples,omitempty"`

	cutOff   []int // by frame
	detoured bool  // some pair in focus was on another path for a while
}

// A Pair is a source and a destination.
type Pair struct {
	From NamedPort `json:"from"`
	To   NamedPort `json:"to"`
}

// A NamedPort is a port, and what its node was called at the time.
type NamedPort struct {
	events.PortID
	Name  string `json:"name"`
	Label string `json:"label,omitzero"` // on the panel, where that is not the port's number
}

func named(t *fabric.Topology, id events.PortID) NamedPort {
	return NamedPort{id, t.Name(id.Node), t.PortLabel(id)}
}

func (e NamedPort) String() string {
	if e.Node == 0 && e.Label != "" { // on Ethernet
		return e.Name + ":" + e.Label
	}
	if e.Port == 0 {
		return e.Name
	}
	return fabric.PlaceName(e.Name, e.Port, e.Label)
}

// touched says whether any pair noticed.
func (i Impact) touched() bool { return i.Affected+i.Interrupted+i.Moved+i.Unknown > 0 || i.detoured }

// Measure follows the pairs in focus through frames, of which the first is from before the change.
func Measure(frames []Frame, focus *Focus) Impact { return traceHosts(frames...).measure(focus) }

func (h hostPaths) measure(focus *Focus) Impact {
	first, last := h.frames[0].frame, h.frames[len(h.frames)-1].frame
	m := impactCounter{hostPaths: h, focused: focus != nil}
	m.cutOff = make([]int, len(h.frames))
	for pairs := range m.changedPairs(focus, nil) {
		m.count(pairs)
	}
	examples, t := slices.Concat(m.restored, m.lost, m.moved), first.Topology
	for _, pairs := range examples[:min(len(examples), mostExamples)] {
		m.Examples = append(m.Examples, Pair{named(t, m.hosts[pairs.from]), named(t, m.hosts[pairs.to])})
	}
	for _, rewrite := range Rewrites(first, last) {
		m.Entries += rewrite.Entries
	}
	return m.Impact
}

const mostExamples = 3

type impactCounter struct {
	Impact
	hostPaths
	focused               bool
	restored, lost, moved []hostPairs // examples: cut off for a while, for good, and only moved
}

// count adds what happened to some pairs from frame to frame.
func (m *impactCounter) count(pairs hostPairs) {
	first, last, from := m.frames[0], m.frames[len(m.frames)-1], pairs.from
	if pairs.count == 0 || !first.delivers(from) {
		return
	}
	start, known := first.switchOf(from), !first.frame.lacksLFTs
	byFailure, cutOff, arrives := false, false, true
	for i, now := range m.frames[1:] {
		arrived := arrives
		arrives = now.delivers(from)
		if !arrives {
			m.cutOff[i+1] += pairs.count
			byFailure, cutOff = byFailure || arrived && now.frame.observed != m.frames[i].frame.observed, true
		} else if m.focused && !m.detoured && known && !now.frame.lacksLFTs {
			m.detoured = !first.samePath(now, start)
		}
	}
	moved := arrives && known && !last.frame.lacksLFTs && (start != last.switchOf(from) || !first.samePath(last, start))
	if moved {
		m.Moved += pairs.count
	}
	if arrives && last.attachments[from].unknown && !first.attachments[from].unknown {
		m.Unknown += pairs.count
	}
	if byFailure {
		m.Affected += pairs.count
	} else if cutOff {
		m.Interrupted += pairs.count
	}
	switch {
	case !arrives:
		m.Lost += pairs.count
		m.addExample(&m.lost, pairs)
	case cutOff:
		m.addExample(&m.restored, pairs)
	case moved:
		m.addExample(&m.moved, pairs)
	}
}

// addExample keeps the lowest destinations, each with its lowest senders, in whatever order they come.
func (m *impactCounter) addExample(examples *[]hostPairs, pairs hostPairs) {
	byDestination := func(a, b hostPairs) int { return m.hosts[a.to].Compare(m.hosts[b.to]) }
	at, listed := slices.BinarySearchFunc(*examples, pairs, byDestination)
	switch {
	case listed && m.hosts[pairs.lowest].Compare(m.hosts[(*examples)[at].lowest]) < 0:
		(*examples)[at] = pairs
	case !listed && at < mostExamples:
		*examples = slices.Insert((*examples)[:min(len(*examples), mostExamples-1)], at, pairs)
	}
}
