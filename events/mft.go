package events

import "cmp"

// Trees gives multicast groups their MLIDs, and changes MFTs. The MLIDs always stand. The changes are void if an
// observation lies between Basis and this event, and a later observation ends them early.
type Trees struct {
	Basis Seq         `json:"basis"`           // the last event that the router had read
	MLIDs []GroupMLID `json:"mlids,omitempty"` // new or changed
	Notes []string    `json:"notes,omitempty"` // what an operator should know

	Prune []MFTEntry `json:"prune,omitempty"` // the first wave, which only takes ports away; by switch and then MLID
	Graft []MFTEntry `json:"graft,omitempty"` // the second wave, in the same order
}

// Kind is KindTrees.
func (*Trees) Kind() Kind { return KindTrees }

// GroupMLID gives a multicast group its MLID.
type GroupMLID struct {
	MGID MGID `json:"mgid"` // the group
	MLID MLID `json:"mlid"` // its address
}

// MFTEntry is one entry of a switch's MFT.
type MFTEntry struct {
	Switch GUID     `json:"switch"` // NodeGUID
	MLID   MLID     `json:"mlid"`   // the entry's index
	Ports  PortMask `json:"ports"`  // a packet leaves by each, except the one that it came in by
}

// Compare orders by switch, then MLID.
func (e MFTEntry) Compare(other MFTEntry) int {
	return cmp.Or(cmp.Compare(e.Switch, other.Switch), cmp.Compare(e.MLID, other.MLID))
}

// MFTChange is the MFT entries that one wave of a plan writes.
type MFTChange struct {
	Wave    Wave       `json:"wave"`    // which wave
	Entries []MFTEntry `json:"entries"` // by switch and then MLID
}

// TreesApplied says that the bridge has sent the next MFT entries of a wave of a `decided.multicast`.
type TreesApplied struct {
	Trees    Seq    `json:"trees"`            // that event's sequence
	Branches int    `json:"branches"`         // how many entries it sent
	Unsure   []GUID `json:"unsure,omitempty"` // switches that did not acknowledge, and may hold the old or the new
	Why      string `json:"why,omitzero"`     // why one failed; if absent, the bridge broke off to handle a trap
}

// Kind is KindTreesApplied.
func (*TreesApplied) Kind() Kind { return KindTreesApplied }
