package history

import (
	"fmt"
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
	Degraded    int    `json:"pairs_degraded,omitzero"` // on a slow cable or one with errors; counted only for a focus
	Entries     int    `json:"entries"`                 // of the tables, that differ afterwards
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
	Name string `json:"name"`
}

func named(t *fabric.Topology, end events.PortID) NamedPort { return NamedPort{end, t.Name(end.Node)} }

func (e NamedPort) String() string {
	if e.Port == 0 {
		return e.Name
	}
	return fmt.Sprintf("%s:%d", e.Name, e.Port)
}

// touched says whether any pair noticed.
func (i Impact) touched() bool { return i.Affected+i.Interrupted+i.Moved+i.Unknown > 0 || i.detoured }

// A crowd is hosts that fare alike as senders: they are on the same switch in every frame.
type crowd struct {
	members []int
	role    role
}

// Measure follows the pairs in focus through frames, of which the first is from before the change.
func Measure(frames []Frame, focus *Focus) Impact {
	m := meter{cast: newCast(frames...), Impact: Impact{cutOff: make([]int, len(frames))}, focused: focus != nil}
	for _, frame := range frames {
		m.stages = append(m.stages, m.stage(frame))
	}
	crowds := m.crowds(focus)
	for to, end := range m.hosts {
		for _, st := range m.stages {
			st.aim(to)
		}
		role := focus.roleOf(end.Node)
		for _, senders := range crowds {
			if senders.role.talksTo(role) {
				m.follow(senders.members, to)
			}
		}
	}
	m.Examples = slices.Concat(m.rerouted, m.stranded, m.shifted)
	m.Examples = m.Examples[:min(len(m.Examples), mostExamples)]
	for _, rewrite := range Rewrites(frames[0], frames[len(frames)-1]) {
		m.Entries += rewrite.Entries
	}
	return m.Impact
}

const mostExamples = 3

type meter struct {
	Impact
	*cast
	focused                     bool
	stages                      []*stage
	rerouted, stranded, shifted []Pair // examples: cut off for a while, for good, and only moved
}

func (m *meter) crowds(focus *Focus) (crowds []*crowd) {
	byStory := map[string]*crowd{}
	for host, end := range m.hosts {
		role := focus.roleOf(end.Node)
		story := []rune{rune(role)}
		for _, st := range m.stages {
			story = append(story, rune(st.seats[host].Switch-fabric.NoSwitch))
		}
		c := byStory[string(story)]
		if c == nil {
			c = &crowd{role: role}
			byStory[string(story)], crowds = c, append(crowds, c)
		}
		c.members = append(c.members, host)
	}
	return crowds
}

// follow counts what befell the packets from a crowd to one host.
func (m *meter) follow(senders []int, to int) {
	from, pairs := senders[0], len(senders)
	if _, among := slices.BinarySearch(senders, to); among {
		pairs--
		if from == to {
			from = senders[pairs]
		}
	}
	first, last := m.stages[0], m.stages[len(m.stages)-1]
	start := first.seats[from].Switch
	if pairs == 0 || !first.delivers(start) {
		return
	}
	struck, stalled, arrives := false, false, true
	for i, st := range m.stages[1:] {
		arrived := arrives
		arrives = st.delivers(st.seats[from].Switch)
		if !arrives {
			m.cutOff[i+1] += pairs
			struck, stalled = struck || arrived && st.observed != m.stages[i].observed, true
		} else if m.focused && !m.detoured && !first.blind && !st.blind {
			m.detoured = !first.sameWay(st, start)
		}
	}
	moved := arrives && !first.blind && !last.blind && (start != last.seats[from].Switch || !first.sameWay(last, start))
	if moved {
		m.Moved += pairs
	}
	if arrives && last.seats[from].unknown && !first.seats[from].unknown {
		m.Unknown += pairs
	}
	if struck {
		m.Affected += pairs
	} else if stalled {
		m.Interrupted += pairs
	}
	switch {
	case !arrives:
		m.Lost += pairs
		m.note(&m.stranded, from, to)
	case stalled:
		m.note(&m.rerouted, from, to)
	case moved:
		m.note(&m.shifted, from, to)
	}
}

func (m *meter) note(examples *[]Pair, from, to int) {
	known := func(p Pair) bool { return p.To.PortID == m.hosts[to] }
	if t := m.stages[0].Topology; len(*examples) < mostExamples && !slices.ContainsFunc(*examples, known) {
		*examples = append(*examples, Pair{named(t, m.hosts[from]), named(t, m.hosts[to])})
	}
}
