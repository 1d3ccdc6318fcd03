package discovery

import (
	"iter"
	"maps"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// A Sweep is one pass of reading. It starts from a few switches and goes on only where something changed.
//
// Switches are read nearest first. A directed route then crosses only cables that were just checked, if they
// were suspect at all, so a failure is found without waiting for a timeout.
type Sweep struct {
	d      *Discoverer
	mads   *madclient.Client
	subnet *subnet.Subnet

	queue      queue
	routine    routine
	probed     map[*subnet.Port]bool
	unanswered []unanswered
	candidates []candidate    // that wait until all that the log has is found
	uncleared  []*subnet.Node // new switches, whose PortStateChange is not cleared yet
	began      time.Time      // zero unless it reads every switch
	urgent     bool           // a repair may be waiting for it
	onTrap     bool           // it has followed traps

	touched map[events.GUID]*subnet.Node      // may differ from the log
	lfts    map[events.GUID]events.Runs       // as read, where they differ from the log's
	mfts    map[events.GUID][]events.MFTEntry // likewise
	pkeys   []events.PKeyReading              // likewise
}

func newSweep(d *Discoverer) *Sweep {
	s := &Sweep{
		d: d, mads: d.MADs, subnet: d.Subnet,
		queue:   queue{progress: map[*subnet.Node]*progress{}},
		probed:  map[*subnet.Port]bool{},
		touched: map[events.GUID]*subnet.Node{},
		lfts:    map[events.GUID]events.Runs{},
		mfts:    map[events.GUID][]events.MFTEntry{},
	}
	s.routine.s = s
	return s
}

// Touched returns the nodes that may have changed.
func (s *Sweep) Touched() iter.Seq[*subnet.Node] { return maps.Values(s.touched) }

func (s *Sweep) touch(n *subnet.Node) { s.touched[n.GUID] = n }

// Run reads until nothing is left to read. Whenever the cables are known it calls elect, since the rest is worth
// reading only if that says so, and only a master may clear PortStateChange.
func (s *Sweep) Run(elect func() (goOn bool, err error)) error {
	for {
		if err := s.Walk(); err != nil {
			return err
		}
		if s.queue.gaveUpOn(s.subnet.Origin.Node) {
			return errLocal
		}
		goOn, err := elect()
		if err != nil || !goOn {
			return err
		}
		if len(s.uncleared) > 0 && s.d.IsMaster() {
			s.clearNewSwitches()
			continue
		}
		read, err := s.readTables()
		if err != nil {
			return err
		}
		if !read {
			return readDuePKeys(s)
		}
	}
}

// Walk reads nodes and ports until the cables are known.
func (s *Sweep) Walk() error {
	for {
		if err := s.mads.Finish(); err != nil {
			return err
		}
		s.shutOutSuspects()
		if s.subnet.PathsStale {
			s.subnet.FindPaths()
		}
		s.probeAnswering()
		nearest := s.queue.takeNearest()
		switch {
		case len(nearest) > 0 || s.mads.Busy():
		case len(s.unanswered) > 0:
			s.resolveUnanswered()
		case len(s.candidates) > 0:
			s.admitCandidates()
		case len(s.routine.due) > 0:
			s.routine.start()
		default:
			return nil
		}
		for _, n := range nearest {
			p := s.queue.of(n)
			p.reading, p.done, p.wanted, p.timedOut = p.wanted, p.wanted, 0, false
			s.readSwitch(n, p.done)
		}
	}
}

// ReadAgain has a sweep read every node anew, since somebody else may have written to them.
func ReadAgain(s *Sweep) {
	clear(s.probed)
	s.readOrigin()
	for _, n := range s.subnet.Switches {
		s.queue.addAgain(n, Heavy)
	}
}

// recheckPathTo has every switch between the SM and this one read again.
func (s *Sweep) recheckPathTo(n *subnet.Node) {
	for entry := n.Entry; entry != nil && entry.Peer != nil; entry = entry.Peer.Node.Entry {
		s.queue.addAgain(entry.Peer.Node, Light)
	}
	s.readOrigin()
}

// timedOut deals with a switch that did not respond. The fault is sought first on the path there, then in the
// cable by which we came, and only then in the switch. It is read again, at least so closely.
func (s *Sweep) timedOut(n *subnet.Node, again Depth) {
	p := s.queue.of(n)
	if p.timedOut {
		return
	}
	p.timedOut = true
	p.timeouts++
	switch {
	case p.timeouts == 1:
		s.recheckPathTo(n)
	case p.timeouts == 2 && n.Entry != nil:
		s.unlink(n.Entry)
	default:
		s.unlinkAll(n)
		return
	}
	s.queue.addAgain(n, max(p.reading, again))
}

// shutOutSuspects gives up at once on what has not responded, if a repair is waiting. Otherwise a switch gets three
// timeouts, since it may only be busy.
func (s *Sweep) shutOutSuspects() {
	found := s.d.Suspects.found
	s.d.Suspects.found = nil
	if len(found) > 0 && s.d.Traps.Pending() && s.d.IsMaster() {
		// A plan that did not know of these would be written by routes that they may have broken.
		s.queue.forgetDone()
		clear(s.probed)
		s.followTraps()
	}
	for _, suspect := range found {
		n := suspect.far.Node
		switch {
		case !s.urgent || s.subnet.Nodes[n.GUID] != n:
		case suspect.hung:
			s.queue.of(n).timeouts = maxTimeouts
			for p := range n.AllPorts {
				s.forgetCable(p)
			}
		case suspect.near.Peer == suspect.far:
			s.unlink(suspect.near)
		}
	}
}

// fromSwitch returns the reply for an SMP to a switch.
func (s *Sweep) fromSwitch(n *subnet.Node, then func(*mad.Data)) madclient.Reply {
	return func(data *mad.Data, err error) {
		if err != nil {
			s.timedOut(n, Ports) // its PortStateChange may be cleared already
			return
		}
		then(data)
	}
}

func (s *Sweep) followTraps() {
	s.urgent, s.onTrap = true, true
	for _, trap := range s.d.Traps.takeDue(s.d.Now()) {
		s.followTrap(trap)
	}
}

// followTrap starts at the node that a trap named.
func (s *Sweep) followTrap(trap events.Trap) {
	p := s.subnet.ByLID[trap.LID]
	switch {
	case aboutNode(trap.Number):
		if p != nil {
			s.readIdentity(p)
		}
	case p == nil:
		s.d.SweepSoon()
	case p.Node.IsSwitch():
		s.queue.add(p.Node, Light)
	case p.Peer != nil:
		s.queue.add(p.Peer.Node, Light)
	}
}
