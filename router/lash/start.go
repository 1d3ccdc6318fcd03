package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A start is what a change starts from.
type start struct {
	*cabling
	held   fabric.Routes
	record Record
	sls    pairSLs // as recorded
	active []bool  // by switch: whether its SLs may be in use

	// untrusted says, by switch, that no neighbour sends it anything. It is new or was away, so that its own
	// LFT, however complete, is not to be trusted.
	untrusted []bool
	idle      map[events.PortID]bool // ports between switches that no entry names, and that were not spare before

	sound    *traffic // the held entries that arrive and are safe
	broken   []entry  // the other held entries
	unplaced []Pair   // pairs with hosts that have no SL in force, or one past the budget
	recalled *Memory  // nil if the held LFTs were read
	// unreserved says that some pair of a grid that has no connections has no room on the whole grid's SL.
	unreserved bool
}

// newStart reads all the held LFTs, unless a memory of them serves.
func newStart(c *cabling, held fabric.Routes, record Record, memory *Memory) *start {
	s := &start{cabling: c, held: held, record: record, active: record.active(c.net.Graph)}
	if !memory.recall(s) {
		s.read()
	}
	return s
}

func (s *start) read() {
	s.sls, s.sound, s.broken = s.record.sls(s.net.Graph), newTraffic(s.cabling), nil
	s.judgePorts(newPortUse(s.net, s.held))
	for _, members := range s.parts {
		for pair := range pairsAmong(members) {
			if s.inForce(pair) {
				s.sound.setSL(pair, s.sls.of(pair))
			}
		}
	}
	for _, ofHosts := range []bool{true, false} { // hosts' paths must not give way to those of switches
		for _, lid := range slices.Concat(s.lids...) {
			if s.net.Homes[lid].IsHost() == ofHosts {
				s.keep(lid)
			}
		}
	}
	if s.grid != nil {
		s.reserve()
	}
	for pair := range s.hostPairs() {
		if int(s.sound.sls.of(pair)) >= s.budget {
			s.unplaced = append(s.unplaced, pair)
		}
	}
	for at, lft := range s.held {
		for lid, port := range lft {
			e := entry{fabric.Switch(at), events.LID(lid)}
			if port != s.sound.port(e) {
				s.broken = append(s.broken, e)
			}
			if !s.sound.settled(e) && s.reaches(e) {
				s.sound.blanks = append(s.sound.blanks, e)
			}
		}
	}
}

// judgePorts finds the untrusted switches and the idle ports, from how the held LFTs use the ports.
func (s *start) judgePorts(use portUse) {
	s.untrusted, s.idle = make([]bool, len(s.held)), map[events.PortID]bool{}
	inbound := func(link fabric.Link) bool { return use.names(link.To, link.ToPort) }
	for at, v := range s.net.Switches {
		s.untrusted[at] = !slices.ContainsFunc(v.Links, inbound)
	}
	for _, port := range use.unused(s.allowed) {
		_, spare := slices.BinarySearchFunc(s.record.Spare, port, events.PortID.Compare)
		if !spare {
			s.idle[port] = true
		}
	}
}

// keep takes over the held entries for a LID that arrive and are safe.
func (s *start) keep(lid events.LID) {
	held, t := column{s.net, s.held, lid}, s.sound
	t.set(entry{held.home().Switch, lid}, held.home().Port)
	order, _ := held.trace()
	for _, at := range order[1:] {
		if !s.untrusted[at] && t.settled(entry{s.net.Head[held.channel(at)], lid}) {
			t.settle(entry{at, lid}, held.port(at))
		}
	}
	t.written = t.written[:0]
}

// reserve binds the pairs of a grid that have no connections to the whole grid's SLs. So detours leave room for hosts
// and switches that are away, and those return on the VLs that fresh routes would give them.
func (s *start) reserve() {
	for _, members := range s.parts {
		for pair := range pairsAmong(members) {
			if s.inForce(pair) {
				continue
			}
			sl := s.grid.sl(pair)
			if int(sl) >= s.budget || !s.sound.bind(pair, sl) {
				s.unreserved = true
			}
		}
	}
}

// inForce says whether connections may be open on a pair's SL.
func (s *start) inForce(p Pair) bool {
	return s.active[p.A] && s.active[p.B] && s.sls.of(p) != unassigned
}

// mustLeave returns the entries that name a drained cable.
func (s *start) mustLeave(t *traffic) (entries []entry) {
	if s.net.Graph == s.allowed {
		return nil
	}
	for at := range fabric.Switch(len(s.held)) {
		for _, link := range s.net.Switches[at].Links {
			if s.drained(at, link.Port) {
				entries = append(entries, t.entriesOn(at, link.Port)...)
			}
		}
	}
	return entries
}

// worked says whether a held entry delivers its packets through other switches.
func (s *start) worked(e entry) bool {
	home := s.net.Homes[e.lid].Switch
	for hops := range len(s.held) {
		if e.at == home || e.at == fabric.NoSwitch || s.untrusted[e.at] {
			return hops > 0 && e.at == home && home != fabric.NoSwitch
		}
		e.at = s.net.Next(e.at, s.held[e.at][e.lid])
	}
	return false
}
