package events

// Trees gives groups their MLIDs, and changes the switches' multicast tables.
type Trees struct {
	Basis Seq         `json:"basis"`
	MLIDs []GroupMLID `json:"mlids,omitempty"`
}

// Kind is KindTrees.
func (*Trees) Kind() Kind { return KindTrees }

// GroupMLID gives a group its address.
type GroupMLID struct {
	MGID MGID `json:"mgid"`
	MLID MLID `json:"mlid"`
}

// Branch is the ports by which a switch sends on a group's packets.
type Branch struct {
	Switch GUID `json:"switch"`
	MLID   MLID `json:"mlid"`
}

// TreesApplied says that switches took a part of Trees.
type TreesApplied struct {
	Trees Seq `json:"trees"`
}

// Kind is KindTreesApplied.
func (*TreesApplied) Kind() Kind { return KindTreesApplied }
