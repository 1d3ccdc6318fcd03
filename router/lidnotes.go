package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// noteLosses says which ports do not keep the LIDs that they hold, or that a new guid2lid lists for them, and why.
func (b *addressBook) noteLosses(claims []projector.Claim) {
	s := b.state
	var held, listed news
	for _, port := range b.ports {
		if had, gets := fabric.HeldLID(port), b.of(port); had.LID != 0 && had != gets {
			held.add(func() string {
				if b.holdsTooFew(port) {
					return fmt.Sprintf("%s had %v and gets %v, as --lmc asks", s.Topology.PortName(port.PortID), had, gets)
				}
				return fmt.Sprintf("%s had %v and gets %v, since %s", s.Topology.PortName(port.PortID), had, gets, b.whyNot(port.PortID, had))
			})
		}
	}
	wider := func(given events.Assignment) bool { return given.Port != 0 && given.LMC > s.Config.LMC }
	if at := slices.IndexFunc(b.changes, wider); at >= 0 {
		b.notes = append(b.notes, fmt.Sprintf("hosts keep their LMC of %d, but new ones get it only with --lmc", b.changes[at].LMC))
	}
	if s.Configured > s.Settled {
		for _, line := range claims[len(claims)-len(s.Config.LIDs):] {
			if b.lids[line.End] != line.Range && !b.setAside(line) {
				listed.add(func() string {
					return fmt.Sprintf("port %v does not get the %v of guid2lid, since %s", line.GUID, line.Range, b.whyNot(line.End, line.Range))
				})
			}
		}
	}
	b.notes = slices.Concat(held.told("and %d more ports change their LIDs"), listed.told("and so with %d more lines of guid2lid"), b.notes)
}

// setAside says whether a claim was granted to a port that is away.
func (b *addressBook) setAside(claim projector.Claim) bool {
	at, _ := slices.BinarySearchFunc(b.away, claim.LID, func(c projector.Claim, lid events.LID) int { return int(c.LID) - int(lid) })
	return at < len(b.away) && b.away[at] == claim
}

func (b *addressBook) whyNot(end events.PortID, wanted fabric.Range) string {
	switch {
	case !wanted.LID.Valid():
		return "that is no unicast address"
	case !wanted.Valid():
		return "a range must begin at a multiple of its size"
	case int(wanted.LID)+wanted.Len() > len(b.space):
		return fmt.Sprintf("the smallest forwarding table ends at LID %d", len(b.space)-1)
	}
	overlaps := func(other fabric.Range) bool {
		return other.LID != 0 && int(other.LID) < int(wanted.LID)+wanted.Len() && int(wanted.LID) < int(other.LID)+other.Len()
	}
	for _, port := range b.ports {
		if port.PortID != end && overlaps(b.of(port)) {
			return fmt.Sprintf("%s has %v", b.state.Topology.PortName(port.PortID), b.of(port))
		}
	}
	for _, claim := range b.away {
		if overlaps(claim.Range) {
			return fmt.Sprintf("the absent port %v has %v", claim.GUID, claim.Range)
		}
	}
	return fmt.Sprintf("it keeps %v", b.lids[end])
}
