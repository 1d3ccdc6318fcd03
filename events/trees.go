package events

import "cmp"

// Trees gives groups their MLIDs, and changes the switches' multicast tables. The MLIDs always stand. The changes
// are void if the bridge reported news after Basis, and news ends them early.
type Trees struct {
	Basis Seq         `json:"basis"`
	MLIDs []GroupMLID `json:"mlids,omitempty"`
	Notes []string    `json:"notes,omitempty"` // what an operator should know

	// Two waves, each by switch and then MLID. The first only takes ports away.
	Prune []MFTEntry `json:"prune,omitempty"`
	Graft []MFTEntry `json:"graft,omitempty"`
}

// Kind is KindTrees.
func (*Trees) Kind() Kind { return KindTrees }

// GroupMLID gives a group its address.
type GroupMLID struct {
	MGID MGID `json:"mgid"`
	MLID MLID `json:"mlid"`
}

// MFTEntry is the ports by which a switch sends on a group's packets, except the one that a packet came in by.
type MFTEntry struct {
	Switch GUID     `json:"switch"`
	MLID   MLID     `json:"mlid"`
	Ports  PortMask `json:"ports"`
}

// Compare orders branches by switch, then MLID.
func (b MFTEntry) Compare(other MFTEntry) int {
	return cmp.Or(cmp.Compare(b.Switch, other.Switch), cmp.Compare(b.MLID, other.MLID))
}

// TreesApplied says that the bridge has sent the next branches of a wave of Trees.
type TreesApplied struct {
	Trees    Seq    `json:"trees"`
	Branches int    `json:"branches"`
	Unsure   []GUID `json:"unsure,omitempty"` // switches that did not acknowledge theirs, and may hold the old or the new
	Why      string `json:"why,omitzero"`     // one of them failed; without it, the bridge left them to see to a trap
}

// Kind is KindTreesApplied.
func (*TreesApplied) Kind() Kind { return KindTreesApplied }
