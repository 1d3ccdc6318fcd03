package hwbridge

import (
	"math"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// depth is how closely a switch is read.
type depth int

const (
	glance  depth = iota + 1 // its SwitchInfo, and its ports only if that says that one changed
	inspect                  // all its ports, and who is behind those that are not active
	audit                    // also its name, who is behind every port, and its table
)

// A survey is one read pass. It starts from a few suspects and walks on only where something changed.
//
// Suspects are read nearest first. A directed path then crosses only cables that were just checked, if they
// were in doubt at all, so a failure is found without waiting for a timeout.
type survey struct {
	*Bridge
	suspects []*device
	marks    map[*device]*mark
	met      map[*port]bool // its far end was identified in this pass

	touched   map[events.GUID]*device
	tables    map[events.GUID]events.Runs       // read, and different from the log's
	branches  map[events.GUID][]events.MFTEntry // and so with the multicast tables
	newcomers []*device                         // switches whose change bit is not cleared yet
	stalls    []stall
	arrivals  []arrival // that wait until all that the log has is found
	swept     time.Time // when it began, if it looks at every switch
}

// A mark is a switch's progress in one survey.
type mark struct {
	wanted, done depth
	reading      depth // the latest, which a miss repeats
	misses       int
	missed       bool // in the reading that is under way
	unread       bool // its table
}

func (b *Bridge) newSurvey() *survey {
	return &survey{
		Bridge: b, marks: map[*device]*mark{}, met: map[*port]bool{},
		touched: map[events.GUID]*device{}, tables: map[events.GUID]events.Runs{}, branches: map[events.GUID][]events.MFTEntry{},
	}
}

func (s *survey) mark(d *device) *mark {
	if s.marks[d] == nil {
		s.marks[d] = new(mark)
	}
	return s.marks[d]
}

func (s *survey) touch(d *device) { s.touched[d.GUID] = d }

func (s *survey) suspect(d *device, wanted depth) {
	if !d.isSwitch() {
		return
	}
	if m := s.mark(d); wanted > max(m.done, m.wanted) {
		if m.wanted == 0 {
			s.suspects = append(s.suspects, d)
		}
		m.wanted = wanted
	}
}

// suspectAgain is suspect for a switch that may have been read already.
func (s *survey) suspectAgain(d *device, wanted depth) {
	if m := s.mark(d); !s.gaveUpOn(d) {
		m.done = 0
		s.suspect(d, wanted)
	}
}

func (s *survey) suspectAll(wanted depth) {
	for _, d := range s.view.switches {
		s.suspect(d, wanted)
	}
}

func (s *survey) suspectNeighbours(d *device) {
	for i := range d.ports {
		if far := d.ports[i].peer; far != nil {
			s.suspect(far.owner, glance)
		}
	}
}

// suspectWayTo has every switch between the manager and this one looked at again.
func (s *survey) suspectWayTo(d *device) {
	for entry := d.entry; entry != nil && entry.peer != nil; entry = entry.peer.owner.entry {
		s.suspectAgain(entry.peer.owner, glance)
	}
	s.readOrigin()
}

// run reads until nothing is left in doubt.
func (s *survey) run() error {
	if s.rules() {
		if err := s.elect(); err != nil { // first, since reading a switch may clear its change bit
			return err
		}
	}
	for {
		if err := s.walk(); err != nil {
			return err
		}
		if s.gaveUpOn(s.view.origin.owner) {
			return errLocal
		}
		if err := s.elect(); err != nil || !s.writesLog() {
			return err
		}
		if len(s.newcomers) > 0 && s.rules() {
			s.clearNewcomers()
			continue
		}
		unread := s.unreadTables()
		if len(unread) == 0 {
			return nil
		}
		if err := each(s.exchange, unread, s.readTable); err != nil {
			return err
		}
	}
}

func (s *survey) walk() error {
	for {
		if err := s.exchange.finish(); err != nil {
			return err
		}
		if s.view.tangled {
			s.view.findPaths()
		}
		nearest := s.takeNearest()
		switch {
		case len(nearest) > 0:
		case len(s.stalls) > 0:
			s.judgeStalls()
		case len(s.arrivals) > 0:
			s.admitArrivals()
		default:
			return nil
		}
		for _, d := range nearest {
			m := s.mark(d)
			m.reading, m.done, m.wanted, m.missed = m.wanted, m.wanted, 0, false
			s.readSwitch(d, m.done)
		}
	}
}

func (s *survey) takeNearest() (nearest []*device) {
	hops := math.MaxInt
	for _, d := range s.suspects {
		if d.reached {
			hops = min(hops, len(d.path))
		}
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(d *device) bool {
		taken := d.reached && len(d.path) == hops
		if taken {
			nearest = append(nearest, d)
		}
		return taken
	})
	return nearest
}

// miss deals with a switch that did not answer. The fault is sought first on the way there, then in the
// cable by which we came, and only then in the switch.
func (s *survey) miss(d *device) {
	m := s.mark(d)
	if m.missed {
		return
	}
	m.missed = true
	again := max(m.reading, inspect) // its change bit may be cleared already
	m.misses++
	switch {
	case m.misses == 1:
		s.suspectWayTo(d)
	case m.misses == 2 && d.entry != nil:
		s.unlink(d.entry)
	default:
		for i := range d.ports {
			s.unlink(&d.ports[i])
		}
		return
	}
	s.suspectAgain(d, again)
}

func (s *survey) gaveUpOn(d *device) bool { return s.marks[d] != nil && s.marks[d].misses > 2 }

// answered returns the reply to a request to a switch.
func (s *survey) answered(d *device, then func(*mad.Data)) func(*mad.Data, error) {
	return func(data *mad.Data, err error) {
		if err != nil {
			s.miss(d)
			return
		}
		then(data)
	}
}
