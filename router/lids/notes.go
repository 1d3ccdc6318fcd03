package lids

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/brief"
)

// noteLosses says which ports do not keep the LIDs that they hold, or that a new guid2lid lists for them, and why.
func (a *Allocation) noteLosses(claims []projector.Claim) {
	s := a.state
	var held, listed brief.List
	for _, port := range a.ports {
		had := fabric.HeldLID(port)
		if had.LID != 0 && had != a.Of(port) {
			held.Add(func() string { return a.describeChange(port) })
		}
	}
	a.noteLMC()
	if s.Pending().Has(projector.Configured) {
		for _, line := range claims[len(claims)-len(s.Config.LIDs):] {
			if a.ranges[line.PortID] != line.Range && !a.setAside(line) {
				listed.Add(func() string {
					why := a.whyNot(line.PortID, line.Range)
					return fmt.Sprintf("port %v does not get the %v of guid2lid, since %s", line.GUID, line.Range, why)
				})
			}
		}
	}
	a.Notes = slices.Concat(
		held.Lines("and %d more ports change their LIDs"),
		listed.Lines("and so with %d more lines of guid2lid"),
		a.Notes,
	)
}

func (a *Allocation) noteLMC() {
	wider := func(given events.Assignment) bool { return given.Port != 0 && given.LMC > a.state.Config.LMC }
	at := slices.IndexFunc(a.Changes, wider)
	if at >= 0 {
		const format = "hosts keep their LMC of %d, but new ones get it only with --lmc"
		a.Notes = append(a.Notes, fmt.Sprintf(format, a.Changes[at].LMC))
	}
}

func (a *Allocation) describeChange(port *events.PortStatus) string {
	had := fabric.HeldLID(port)
	change := fmt.Sprintf("%s had %v and gets %v", a.state.Topology.PortName(port.PortID), had, a.Of(port))
	if a.holdsTooFew(port) {
		return change + ", as --lmc asks"
	}
	if a.state.Maintenance.Replacements.Unsettled(port.Node, &a.state.Marks) {
		return change + ", since it has replaced another node"
	}
	return change + ", since " + a.whyNot(port.PortID, had)
}

// setAside says whether a claim was granted to a port that is away.
func (a *Allocation) setAside(claim projector.Claim) bool {
	byLID := func(c projector.Claim, lid events.LID) int { return cmp.Compare(c.LID, lid) }
	at, _ := slices.BinarySearchFunc(a.away, claim.LID, byLID)
	return at < len(a.away) && a.away[at] == claim
}

func (a *Allocation) whyNot(id events.PortID, wanted fabric.Range) string {
	switch {
	case !wanted.LID.Valid():
		return "that is no unicast address"
	case !wanted.Valid():
		return "a range must begin at a multiple of its size"
	case int(wanted.LID)+wanted.Len() > len(a.space):
		return fmt.Sprintf("the smallest LFT ends at LID %d", len(a.space)-1)
	}
	overlaps := func(other fabric.Range) bool {
		offset := int(other.LID) - int(wanted.LID)
		return other.LID != 0 && offset < wanted.Len() && -offset < other.Len()
	}
	for _, port := range a.ports {
		if port.PortID != id && overlaps(a.Of(port)) {
			return fmt.Sprintf("%s has %v", a.state.Topology.PortName(port.PortID), a.Of(port))
		}
	}
	for _, claim := range a.away {
		if overlaps(claim.Range) {
			return fmt.Sprintf("the absent port %v has %v", claim.GUID, claim.Range)
		}
	}
	return fmt.Sprintf("it keeps %v", a.ranges[id])
}
