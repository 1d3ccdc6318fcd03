package projector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Addresses is what is known of LIDs and tables beyond State.LIDs and State.Tables: above all, what others did to them.
type Addresses struct {
	Given   map[events.PortID]events.KnownLID // State.LIDs in full, with the GUIDs that ports take with them when they leave
	Sighted map[events.PortID]Sighting        // under another master, since the latest plan

	Yielded     events.Seq // the latest observation under another master
	Overwritten events.Seq // the latest that found routes which another master wrote
}

// A Sighting is the address that a port last had.
type Sighting struct {
	events.KnownLID
	Seq events.Seq
}

// DecidedLMC says that the router gave a port 2^LMC addresses, from its LID up.
func (s *State) DecidedLMC(end events.PortID) uint8 { return s.Addresses.Given[end].LMC }

// DecidedLID is the fabric.Addresses that the router gave out.
func (s *State) DecidedLID(port *events.PortStatus) fabric.Range {
	return fabric.Range{LID: s.LIDs[port.PortID], LMC: s.DecidedLMC(port.PortID)}
}

// assign folds a plan's LIDs. The plan has taken account of all sightings.
func (s *State) assign(assignments []events.Assignment) {
	a := &s.Addresses
	if a.Given == nil {
		a.Given = map[events.PortID]events.KnownLID{}
	}
	for _, given := range assignments {
		if given.LID == 0 {
			delete(s.LIDs, given.PortID)
			delete(a.Given, given.PortID)
			continue
		}
		guid := a.Sighted[given.PortID].Port
		if port := s.Topology.Port(given.PortID); port != nil {
			guid = cmp.Or(port.GUID, guid)
		}
		s.LIDs[given.PortID], a.Given[given.PortID] = given.LID, events.KnownLID{Port: guid, LID: given.LID, LMC: given.LMC}
	}
	a.Sighted = nil
}

// noteOthersWork looks at an observation before it is folded.
func (s *State) noteOthersWork(seen *events.Observation) {
	a := &s.Addresses
	if s.Config.Observe || seen.Master != 0 {
		a.Yielded = s.Seq
		a.sight(seen.Ports, s.Seq)
	}
	// A master can also come and go while we are stopped. After a crash, though, unexpected routes are our own.
	unwatched := seen.Trigger == events.OnStart && (s.Plan.Plan == nil || s.Plan.Refused || s.Plan.Basis == s.Settled)
	for _, change := range seen.Tables {
		if (a.Yielded > s.Plan.Seq || unwatched && s.LFTs[change.Switch] != nil) && routesAnything(change.Runs) {
			a.Overwritten = s.Seq
			return
		}
	}
}

func (a *Addresses) sight(ports []events.PortStatus, seq events.Seq) {
	if a.Sighted == nil {
		a.Sighted = map[events.PortID]Sighting{}
	}
	for _, port := range ports {
		if port.LID.Valid() && (port.Port == 0 || port.State == events.Active) {
			a.Sighted[port.PortID] = Sighting{events.KnownLID{Port: port.GUID, LID: port.LID, LMC: port.LMC}, seq}
		}
	}
}

func routesAnything(runs events.Runs) bool {
	for _, port := range runs.All() {
		if port != events.NoRoute {
			return true
		}
	}
	return false
}

// A Claim is a reason for a port to have some LIDs. Of a port that only the configuration knows, End is zero.
type Claim struct {
	End  events.PortID
	GUID events.GUID
	fabric.Range
}

func claimOf(end events.PortID, known events.KnownLID) Claim {
	return Claim{end, known.Port, fabric.Range{LID: known.LID, LMC: known.LMC}.Aligned()}
}

// Claims returns all that is on record about LIDs, the strongest first: what ports had under another master, the
// latest first; what the router gave; and the configuration's list. They may clash.
func (s *State) Claims() (claims []Claim) {
	a := &s.Addresses
	latestFirst := func(x, y events.PortID) int {
		return cmp.Or(cmp.Compare(a.Sighted[y].Seq, a.Sighted[x].Seq), x.Compare(y))
	}
	for _, end := range slices.SortedFunc(maps.Keys(a.Sighted), latestFirst) {
		claims = append(claims, claimOf(end, a.Sighted[end].KnownLID))
	}
	for _, end := range slices.SortedFunc(maps.Keys(a.Given), events.PortID.Compare) {
		claims = append(claims, claimOf(end, a.Given[end]))
	}
	if len(s.Config.LIDs) == 0 {
		return claims
	}
	ends := map[events.GUID]events.PortID{}
	for _, claim := range slices.Concat(claims, s.heldClaims()) {
		ends[claim.GUID] = claim.End
	}
	for _, known := range s.Config.LIDs {
		claims = append(claims, claimOf(ends[known.Port], known))
	}
	return claims
}

func (s *State) heldClaims() (claims []Claim) {
	for _, node := range s.Topology.Sorted() {
		for port := range node.Addressed() {
			claims = append(claims, Claim{port.PortID, port.GUID, fabric.HeldLID(port).Aligned()})
		}
	}
	return claims
}

// KnownLIDs returns, by LID, what belongs in a guid2lid: every port once, present or not, and no LID twice.
func (s *State) KnownLIDs() (lids []events.KnownLID) {
	space, listed := make(fabric.Space, events.MaxLID+1), map[events.GUID]bool{0: true}
	for _, claim := range append(s.Claims(), s.heldClaims()...) {
		if !listed[claim.GUID] && space.Take(claim.Range) {
			lids, listed[claim.GUID] = append(lids, events.KnownLID{Port: claim.GUID, LID: claim.LID, LMC: claim.LMC}), true
		}
	}
	slices.SortFunc(lids, func(a, b events.KnownLID) int { return cmp.Compare(a.LID, b.LID) })
	return lids
}
