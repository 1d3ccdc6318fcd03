package projector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// AssignedLIDs is the LIDs that the router gave, with each port's GUID. A port keeps its LIDs while it is away.
type AssignedLIDs map[events.PortID]events.KnownLID

func (a AssignedLIDs) assign(assignments []events.Assignment, observed *Observed) {
	for _, given := range assignments {
		if given.LID == 0 {
			delete(a, given.PortID)
			continue
		}
		guid := observed.ForeignLIDs[given.PortID].Port
		if port := observed.Topology.Port(given.PortID); port != nil {
			guid = cmp.Or(port.GUID, guid)
		}
		a[given.PortID] = events.KnownLID{Port: guid, LID: given.LID, LMC: given.LMC}
	}
}

// ForeignLIDs is the LIDs that ports last had under another master.
type ForeignLIDs map[events.PortID]ForeignLID

// A ForeignLID is a port's LIDs, and the observation that found them.
type ForeignLID struct {
	events.KnownLID
	Seq events.Seq
}

func (f *ForeignLIDs) note(ports []events.PortStatus, seq events.Seq) {
	if *f == nil {
		*f = ForeignLIDs{}
	}
	for _, port := range ports {
		if port.LID.Valid() && (port.Port == 0 || port.State == events.Active) {
			(*f)[port.PortID] = ForeignLID{events.KnownLID{Port: port.GUID, LID: port.LID, LMC: port.LMC}, seq}
		}
	}
}

// A Claim is a reason for a port to have some LIDs. Of a port that only the configuration knows, PortID is zero.
type Claim struct {
	PortID events.PortID
	GUID   events.GUID
	fabric.Range
}

func claimOf(id events.PortID, known events.KnownLID) Claim {
	return Claim{id, known.Port, fabric.Range{LID: known.LID, LMC: known.LMC}.Aligned()}
}

// Claims returns all that is on record about LIDs, the strongest first: what ports had under another master, the
// latest first; what the router gave; and the configuration's list. They may clash.
func Claims(s *State) (claims []Claim) {
	latestFirst := func(x, y events.PortID) int {
		return cmp.Or(cmp.Compare(s.ForeignLIDs[y].Seq, s.ForeignLIDs[x].Seq), x.Compare(y))
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.ForeignLIDs), latestFirst) {
		claims = append(claims, claimOf(id, s.ForeignLIDs[id].KnownLID))
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.LIDs), events.PortID.Compare) {
		claims = append(claims, claimOf(id, s.LIDs[id]))
	}
	if len(s.Config.LIDs) == 0 {
		return claims
	}
	byGUID := map[events.GUID]events.PortID{}
	for _, claim := range slices.Concat(claims, heldClaims(s.Topology)) {
		byGUID[claim.GUID] = claim.PortID
	}
	for _, known := range s.Config.LIDs {
		claims = append(claims, claimOf(byGUID[known.Port], known))
	}
	return claims
}

func heldClaims(t *fabric.Topology) (claims []Claim) {
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			claims = append(claims, Claim{port.PortID, port.GUID, fabric.HeldLID(port).Aligned()})
		}
	}
	return claims
}

// KnownLIDs returns, by LID, what belongs in a guid2lid: every port once, present or not, and no LID twice.
func KnownLIDs(s *State) (lids []events.KnownLID) {
	space, listed := make(fabric.Space, events.MaxLID+1), map[events.GUID]bool{0: true}
	for _, claim := range append(Claims(s), heldClaims(s.Topology)...) {
		if !listed[claim.GUID] && space.Take(claim.Range) {
			lids = append(lids, events.KnownLID{Port: claim.GUID, LID: claim.LID, LMC: claim.LMC})
			listed[claim.GUID] = true
		}
	}
	slices.SortFunc(lids, func(a, b events.KnownLID) int { return cmp.Compare(a.LID, b.LID) })
	return lids
}
