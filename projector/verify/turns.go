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
	// packet makes, and otherwise the SLs that make it (see carry) or the number of LIDs that do (see turnCounts).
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
	vls   []events.VL // at each of the ports
}

func (l *creditLoop) Error() string {
	const most = 8
	var text strings.Builder
	fmt.Fprintf(&text, "a credit loop on VL %d through", l.vls[0])
	for i, port := range l.ports[:min(most, len(l.ports))] {
		fmt.Fprintf(&text, " %v", port)
		if l.vls[i] != l.vls[0] {
			fmt.Fprintf(&text, " (VL %d)", l.vls[i])
		}
	}
	if len(l.ports) > most {
		fmt.Fprintf(&text, " and %d more ports", len(l.ports)-most)
	}
	return text.String()
}

// findLoop returns a credit loop among turns that are marked with these SLs, or nil.
func (t *turns) findLoop(used slSet) *creditLoop {
	if t.vls != nil {
		return t.newSearch(nil).run()
	}
	for sl := range events.SL(SLCount) {
		if used&slBit(sl) == 0 {
			continue
		}
		loop := t.newSearch([]uint32{uint32(slBit(sl))}).run()
		if loop != nil {
			loop.vls = slices.Repeat([]events.VL{events.VL(sl)}, len(loop.ports))
			return loop
		}
	}
	return nil
}

type visit uint8

const (
	unvisited visit = iota
	onPath
	cleared
)

// A buffer is one VL of one channel, and so a vertex of the dependency graph.
type buffer struct {
	channel channel
	vl      events.VL
}

// turnSearch is a depth-first search of the dependency graph.
type turnSearch struct {
	*turns
	oneVL  []uint32 // if not nil, the marks that count, all on one VL; otherwise the SL2VL maps say
	width  int      // VLs for each channel
	state  []visit
	path   []buffer
	sorted []channel // on one VL: each after all that it waits for
}

func (t *turns) newSearch(oneVL []uint32) *turnSearch {
	s := &turnSearch{turns: t, oneVL: oneVL, width: SLCount}
	if oneVL != nil {
		s.width, s.sorted = 1, make([]channel, 0, len(t.far))
	}
	s.state = make([]visit, len(t.far)*s.width)
	return s
}

// marksByVL returns the marks of the packets that may be on each VL of a channel.
func (s *turnSearch) marksByVL(c channel) []uint32 {
	if s.oneVL != nil {
		return s.oneVL
	}
	if s.vls == nil {
		return ownVLs[:]
	}
	return s.vls.byChannel[c].onVL[:]
}

// ownVLs has SL n on VL n.
var ownVLs = func() (marks [SLCount]uint32) {
	for sl := range events.SL(SLCount) {
		marks[sl] = uint32(slBit(sl))
	}
	return marks
}()

func (s *turnSearch) stateOf(b buffer) *visit { return &s.state[int(b.channel)*s.width+int(b.vl)] }

func (s *turnSearch) run() *creditLoop {
	for vl := range events.VL(s.width) {
		for c := range channel(len(s.far)) {
			if b := (buffer{c, vl}); *s.stateOf(b) == unvisited && s.closesLoop(b) {
				return s.loop()
			}
		}
	}
	return nil
}

func (s *turnSearch) closesLoop(b buffer) bool {
	state := s.stateOf(b)
	s.path = append(s.path, b)
	if *state == onPath {
		return true
	}
	*state = onPath
	here := s.marksByVL(b.channel)[b.vl]
	for port, mark := range s.marks[b.channel] {
		if mark&here == 0 {
			continue
		}
		onward := s.channel(s.far[b.channel], events.Port(port))
		for vl, there := range s.marksByVL(onward) {
			next := buffer{onward, events.VL(vl)}
			if mark&here&there != 0 && *s.stateOf(next) != cleared && s.closesLoop(next) {
				return true
			}
		}
	}
	*state, s.path = cleared, s.path[:len(s.path)-1]
	if s.oneVL != nil {
		s.sorted = append(s.sorted, b.channel)
	}
	return false
}

// loop reads the cycle off a path that ends where it has already been.
func (s *turnSearch) loop() *creditLoop {
	last, loop := len(s.path)-1, new(creditLoop)
	for _, b := range s.path[slices.Index(s.path, s.path[last]):last] {
		loop.ports, loop.vls = append(loop.ports, s.portID(b.channel)), append(loop.vls, b.vl)
	}
	return loop
}
