package router

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An addressBook is the LIDs that every port shall have, present or not, and how they differ from those decided.
type addressBook struct {
	state *projector.State
	ports []*events.PortStatus // that need a LID
	lids  map[events.PortID]fabric.Range
	space fabric.Space
	away  []projector.Claim // granted to ports that are not here

	changes []events.Assignment
	notes   []string
}

func (b *addressBook) of(port *events.PortStatus) fabric.Range { return b.lids[port.PortID] }

// assignLIDs gives each port the first of these that is valid and free: at a takeover, what it uses; what is on
// record for it; what it holds; the lowest. Only when none is free does a port that is away lose its own.
func assignLIDs(s *projector.State) (*addressBook, error) {
	b := &addressBook{
		state: s, ports: portsByHome(s.Topology), lids: make(map[events.PortID]fabric.Range, len(s.LIDs)),
		space: make(fabric.Space, smallestTable(s.Topology)),
	}
	claims := s.Claims()
	if max(s.Started, s.Addresses.Yielded) > s.Settled {
		b.keepThoseInUse(claims)
	}
	for _, claim := range claims {
		if b.grant(claim.End, claim.Range) && !b.isHere(claim.End) {
			b.away = append(b.away, claim)
		}
	}
	for _, port := range b.ports {
		if !b.holdsTooFew(port) {
			b.grant(port.PortID, fabric.HeldLID(port).Aligned())
		}
	}
	if err := b.numberTheRest(); err != nil {
		return nil, err
	}
	b.listChanges()
	b.noteLosses(claims)
	return b, nil
}

// grant gives LIDs to a port that has none yet, if they are free. For the zero End it only sets them aside.
func (b *addressBook) grant(end events.PortID, lids fabric.Range) bool {
	if b.lids[end].LID != 0 || !b.space.Take(lids) {
		return false
	}
	if end != (events.PortID{}) {
		b.lids[end] = lids
	}
	return true
}

func (b *addressBook) isHere(end events.PortID) bool {
	port := b.state.Topology.Port(end)
	return port != nil && (end.Port == 0 || port.Cabled())
}

// keepThoseInUse lets the ports that carry traffic keep their LIDs. Of two that clash, the one on record wins.
func (b *addressBook) keepThoseInUse(claims []projector.Claim) {
	t := b.state.Topology
	for _, claim := range claims {
		if port := t.Port(claim.End); port != nil && inUse(t, port) && fabric.HeldLID(port) == claim.Range {
			b.grant(claim.End, claim.Range)
		}
	}
	for _, port := range b.ports {
		if inUse(t, port) {
			b.grant(port.PortID, fabric.HeldLID(port).Aligned())
		}
	}
}

func inUse(t *fabric.Topology, port *events.PortStatus) bool {
	active := func(p events.PortStatus) bool { return p.State == events.Active && p.Cabled() }
	return active(*port) || port.Port == 0 && slices.ContainsFunc(t.Nodes[port.Node].Ports, active)
}

// holdsTooFew says whether a host's port that nobody uses yet has come with fewer LIDs than a new one is to get.
func (b *addressBook) holdsTooFew(port *events.PortStatus) bool {
	return port.Port != 0 && port.State != events.Active && port.LMC < b.state.Config.LMC
}

// numberTheRest gives a host's port a range only while that leaves a LID for every other port.
func (b *addressBook) numberTheRest() error {
	var needy []*events.PortStatus
	needed := 0
	for _, port := range b.ports {
		needed += b.of(port).Len()
		if b.of(port).LID == 0 {
			needy = append(needy, port)
		}
	}
	spare := len(b.space) - 1 - needed
	if spare < 0 {
		return b.shortage(needed)
	}
	slices.SortFunc(b.away, func(x, y projector.Claim) int { return cmp.Compare(x.LID, y.LID) })
	single, wide, stinted := fabric.Range{}, fabric.Range{LMC: b.state.Config.LMC}, 0
	for _, port := range needy {
		if wide.LMC > 0 && port.Port != 0 {
			if spare >= wide.Len()-1 && b.grantLowest(port.PortID, &wide) {
				spare -= wide.Len() - 1
				continue
			}
			stinted++
		}
		for !b.grantLowest(port.PortID, &single) {
			single.LID = b.evict()
		}
	}
	if stinted > 0 {
		b.notes = append(b.notes, fmt.Sprintf("no range of %d LIDs is left for %d ports, so they get one LID each", wide.Len(), stinted))
	}
	return nil
}

func (b *addressBook) shortage(needed int) error {
	demand := fmt.Sprintf("%d ports need a LID", len(b.ports))
	if needed > len(b.ports) {
		demand = fmt.Sprintf("%d ports need %d LIDs", len(b.ports), needed)
	}
	return fmt.Errorf("%s, but the fabric's smallest forwarding table has room for %d", demand, len(b.space)-1)
}

// grantLowest moves a range up until it is free.
func (b *addressBook) grantLowest(end events.PortID, next *fabric.Range) bool {
	for ; int(next.LID) < len(b.space); next.LID += events.LID(next.Len()) {
		if b.grant(end, *next) {
			return true
		}
	}
	return false
}

// evict frees the lowest LIDs of a port that is away, and returns the first.
func (b *addressBook) evict() events.LID {
	lowest := b.away[0]
	b.away = b.away[1:]
	delete(b.lids, lowest.End)
	clear(b.space[lowest.LID:][:lowest.Len()])
	return lowest.LID
}

func (b *addressBook) listChanges() {
	s := b.state
	for end := range s.LIDs {
		if b.lids[end].LID == 0 {
			b.changes = append(b.changes, events.Assignment{PortID: end})
		}
	}
	for end, lids := range b.lids {
		if lids.LID != s.LIDs[end] || lids.LMC != s.DecidedLMC(end) {
			b.changes = append(b.changes, events.Assignment{PortID: end, LID: lids.LID, LMC: lids.LMC})
		}
	}
	slices.SortFunc(b.changes, func(x, y events.Assignment) int { return cmp.Or(cmp.Compare(x.LID, y.LID), x.PortID.Compare(y.PortID)) })
}

// smallestTable returns how many entries every switch has, counting the one for LID 0.
func smallestTable(t *fabric.Topology) int {
	entries := int(events.MaxLID) + 1
	for _, node := range t.Nodes {
		if node.IsSwitch() && node.Capacity > 0 {
			entries = min(entries, node.Capacity)
		}
	}
	return entries
}

// portsByHome lists the ports that need a LID so that a switch and its hosts are together. A failure tends to
// hit their entries together, and then few blocks of a table change.
func portsByHome(t *fabric.Topology) []*events.PortStatus {
	var ports []*events.PortStatus
	for _, node := range t.Nodes {
		ports = slices.AppendSeq(ports, node.Addressed())
	}
	home := func(port *events.PortStatus) events.PortID { return cmp.Or(port.Peer, port.PortID) }
	slices.SortFunc(ports, func(a, b *events.PortStatus) int {
		return cmp.Or(home(a).Compare(home(b)), a.PortID.Compare(b.PortID))
	})
	return ports
}
