// Package lids decides which LIDs each port has.
package lids

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Allocation is the LIDs that every port shall have, present or not, and how they differ from those decided.
type Allocation struct {
	state  *projector.State
	ports  []*events.PortStatus // that need a LID
	ranges map[events.PortID]fabric.Range
	space  fabric.Space
	away   []projector.Claim // granted to ports that are not here

	partial bool // ranges has only ports that have no LIDs on record

	LFTSize int // entries in the smallest
	Changes []events.Assignment
	Notes   []string
}

// SMLID returns the LID of the manager's port.
func (a *Allocation) SMLID() events.LID {
	return a.Of(&events.PortStatus{PortID: a.state.Topology.Origin}).LID
}

// Of returns a port's LIDs.
func (a *Allocation) Of(port *events.PortStatus) fabric.Range {
	lids, given := a.ranges[port.PortID]
	if !given && a.partial {
		return a.state.DecidedLID(port)
	}
	return lids
}

// Assign gives each port the first of these that is valid and free: at a takeover, what it uses; what is on
// record for it; what it holds; the lowest. Only when none is free does a port that is away lose its own.
func Assign(s *projector.State) (*Allocation, error) {
	a := &Allocation{
		state: s, ports: portsByHome(s.Topology), space: make(fabric.Space, smallestLFT(s.Topology)),
		ranges: make(map[events.PortID]fabric.Range, len(s.LIDs)),
	}
	a.LFTSize = len(a.space)
	claims := projector.Claims(s)
	if s.Pending().Has(projector.Restart | projector.OtherMaster) {
		a.keepThoseInUse(claims)
	}
	for _, claim := range claims {
		if a.grant(claim.PortID, claim.Range) && !a.isHere(claim.PortID) {
			a.away = append(a.away, claim)
		}
	}
	if err := a.numberUnclaimed(); err != nil {
		return nil, err
	}
	a.noteLosses(claims)
	return a, nil
}

// numberUnclaimed gives the ports that have no LIDs yet those that they hold or else the lowest, and lists all changes.
func (a *Allocation) numberUnclaimed() error {
	for _, port := range a.ports {
		if !a.holdsTooFew(port) {
			a.grant(port.PortID, fabric.HeldLID(port).Aligned())
		}
	}
	if err := a.numberTheRest(); err != nil {
		return err
	}
	a.listChanges()
	return nil
}

// grant gives LIDs to a port that has none yet, if they are free. For the zero PortID it only sets them aside.
func (a *Allocation) grant(id events.PortID, lids fabric.Range) bool {
	if a.ranges[id].LID != 0 || !a.space.Take(lids) {
		return false
	}
	if id != (events.PortID{}) {
		a.ranges[id] = lids
	}
	return true
}

func (a *Allocation) isHere(id events.PortID) bool {
	port := a.state.Topology.Port(id)
	return port != nil && (id.Port == 0 || port.Cabled())
}

// keepThoseInUse lets the ports that carry traffic keep their LIDs. Of two that clash, the one on record wins.
func (a *Allocation) keepThoseInUse(claims []projector.Claim) {
	t := a.state.Topology
	for _, claim := range claims {
		port := t.Port(claim.PortID)
		if port != nil && inUse(t, port) && fabric.HeldLID(port) == claim.Range {
			a.grant(claim.PortID, claim.Range)
		}
	}
	for _, port := range a.ports {
		if inUse(t, port) && !a.state.Maintenance.Replacements.Unsettled(port.Node, &a.state.Marks) {
			a.grant(port.PortID, fabric.HeldLID(port).Aligned())
		}
	}
}

func inUse(t *fabric.Topology, port *events.PortStatus) bool {
	active := func(p events.PortStatus) bool { return p.State == events.Active && p.Cabled() }
	return active(*port) || port.Port == 0 && slices.ContainsFunc(t.Nodes[port.Node].Ports, active)
}

// holdsTooFew says whether a host's port that nobody uses yet has come with fewer LIDs than a new one is to get.
func (a *Allocation) holdsTooFew(port *events.PortStatus) bool {
	return port.Port != 0 && port.State != events.Active && port.LMC < a.state.Config.LMC
}

// numberTheRest gives a host's port a range only while that leaves a LID for every other port.
func (a *Allocation) numberTheRest() error {
	var unnumbered []*events.PortStatus
	needed := 0
	for _, port := range a.ports {
		needed += a.Of(port).Len()
		if a.Of(port).LID == 0 {
			unnumbered = append(unnumbered, port)
		}
	}
	spare := len(a.space) - 1 - needed
	if spare < 0 {
		return a.shortage(needed)
	}
	slices.SortFunc(a.away, func(x, y projector.Claim) int { return cmp.Compare(x.LID, y.LID) })
	single, wide, narrowed := fabric.Range{}, fabric.Range{LMC: a.state.Config.LMC}, 0
	for _, port := range unnumbered {
		if wide.LMC > 0 && port.Port != 0 {
			if spare >= wide.Len()-1 && a.grantLowest(port.PortID, &wide) {
				spare -= wide.Len() - 1
				continue
			}
			narrowed++
		}
		for !a.grantLowest(port.PortID, &single) {
			single.LID = a.evict()
		}
	}
	if narrowed > 0 {
		const format = "no range of %d LIDs is left for %d ports, so they get one LID each"
		a.Notes = append(a.Notes, fmt.Sprintf(format, wide.Len(), narrowed))
	}
	return nil
}

func (a *Allocation) shortage(needed int) error {
	demand := fmt.Sprintf("%d ports need a LID", len(a.ports))
	if needed > len(a.ports) {
		demand = fmt.Sprintf("%d ports need %d LIDs", len(a.ports), needed)
	}
	return fmt.Errorf("%s, but the fabric's smallest LFT has room for %d", demand, len(a.space)-1)
}

// grantLowest moves a range up until it is free.
func (a *Allocation) grantLowest(id events.PortID, next *fabric.Range) bool {
	for ; int(next.LID) < len(a.space); next.LID += events.LID(next.Len()) {
		if a.grant(id, *next) {
			return true
		}
	}
	return false
}

// evict frees the lowest LIDs of a port that is away, and returns the first.
func (a *Allocation) evict() events.LID {
	lowest := a.away[0]
	a.away = a.away[1:]
	delete(a.ranges, lowest.PortID)
	clear(a.space[lowest.LID:][:lowest.Len()])
	return lowest.LID
}

func (a *Allocation) listChanges() {
	s := a.state
	for id := range s.LIDs {
		if !a.partial && a.ranges[id].LID == 0 {
			a.Changes = append(a.Changes, events.Assignment{PortID: id})
		}
	}
	for id, lids := range a.ranges {
		if lids.LID != s.LIDs[id].LID || lids.LMC != s.LIDs[id].LMC {
			a.Changes = append(a.Changes, events.Assignment{PortID: id, LID: lids.LID, LMC: lids.LMC})
		}
	}
	slices.SortFunc(a.Changes, func(x, y events.Assignment) int {
		return cmp.Or(cmp.Compare(x.LID, y.LID), x.PortID.Compare(y.PortID))
	})
}

// smallestLFT returns how many entries every switch has, counting the one for LID 0.
func smallestLFT(t *fabric.Topology) int {
	entries := int(events.MaxLID) + 1
	for _, node := range t.Nodes {
		if node.IsSwitch() && node.Capacity > 0 {
			entries = min(entries, node.Capacity)
		}
	}
	return entries
}

// portsByHome lists the ports that need a LID so that a switch and its hosts are together. A failure tends to
// hit their entries together, and then few LFT blocks change.
func portsByHome(t *fabric.Topology) []*events.PortStatus {
	var ports []*events.PortStatus
	for _, node := range t.Nodes {
		ports = slices.AppendSeq(ports, node.Addressed())
	}
	sortByHome(ports)
	return ports
}

func sortByHome(ports []*events.PortStatus) {
	home := func(port *events.PortStatus) events.PortID { return cmp.Or(port.Peer, port.PortID) }
	slices.SortFunc(ports, func(a, b *events.PortStatus) int {
		return cmp.Or(home(a).Compare(home(b)), a.PortID.Compare(b.PortID))
	})
}
