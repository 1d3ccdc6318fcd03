package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// turns is the graph of which channel waits for which. A channel that leads to no switch waits for nothing.
type turns struct {
	*wiring
	// marks is by channel, then by output port of the switch at its far end. A mark is 0 for a turn that no
	// packet makes, and otherwise the lanes that make it (see carry) or the number of LIDs that do (see ledger).
	marks [][]uint32
}

const anyMark = ^uint32(0)

func newTurns(w *wiring) *turns {
	t, total := &turns{w, make([][]uint32, len(w.far))}, 0
	for c := range w.far {
		total += t.exits(channel(c))
	}
	flat := make([]uint32, total)
	for c := range w.far {
		n := t.exits(channel(c))
		t.marks[c], flat = flat[:n:n], flat[n:]
	}
	return t
}

// exits counts the ports by which a packet may go on from a channel.
func (t *turns) exits(c channel) int {
	if t.far[c] == fabric.NoSwitch {
		return 0
	}
	return len(t.neighbours(t.far[c]))
}

// creditLoop is a cycle of turns.
type creditLoop struct {
	ports []events.PortID
	lane  events.SL
}

func (l *creditLoop) Error() string {
	const most = 8
	var text strings.Builder
	fmt.Fprintf(&text, "a credit loop on lane %d through", l.lane)
	for _, port := range l.ports[:min(most, len(l.ports))] {
		fmt.Fprintf(&text, " %v", port)
	}
	if len(l.ports) > most {
		fmt.Fprintf(&text, " and %d more ports", len(l.ports)-most)
	}
	return text.String()
}

// loopOnAny returns a loop on the lowest of the lanes that has one, or nil.
func (t *turns) loopOnAny(lanes laneSet) *creditLoop {
	for level := range events.SL(SLCount) {
		if lanes&laneOf(level) == 0 {
			continue
		}
		if _, loop := t.sort(uint32(laneOf(level))); loop != nil {
			loop.lane = level
			return loop
		}
	}
	return nil
}

// sort returns the channels, each after all that it waits for, or else a loop. It sees the marks that fit the mask.
func (t *turns) sort(mask uint32) ([]channel, *creditLoop) {
	search := turnSearch{turns: t, mask: mask, state: make([]visit, len(t.far)), sorted: make([]channel, 0, len(t.far))}
	for c := range channel(len(t.far)) {
		if search.state[c] == unvisited && search.closesLoop(c) {
			return nil, search.loop()
		}
	}
	return search.sorted, nil
}

type visit uint8

const (
	unvisited visit = iota
	onPath
	cleared
)

// turnSearch is a depth-first search.
type turnSearch struct {
	*turns
	mask         uint32
	state        []visit
	path, sorted []channel
}

func (s *turnSearch) closesLoop(c channel) bool {
	s.path = append(s.path, c)
	if s.state[c] == onPath {
		return true
	}
	s.state[c] = onPath
	for port, mark := range s.marks[c] {
		if mark&s.mask == 0 {
			continue
		}
		if next := s.channel(s.far[c], events.Port(port)); s.state[next] != cleared && s.closesLoop(next) {
			return true
		}
	}
	s.state[c], s.path, s.sorted = cleared, s.path[:len(s.path)-1], append(s.sorted, c)
	return false
}

// loop reads the cycle off a path that ends where it has already been.
func (s *turnSearch) loop() *creditLoop {
	last, loop := len(s.path)-1, new(creditLoop)
	for _, c := range s.path[slices.Index(s.path, s.path[last]):last] {
		loop.ports = append(loop.ports, s.end(c))
	}
	return loop
}
