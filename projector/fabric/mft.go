package fabric

import "github.com/fabricctl/fabricctl/events"

// Tree is the switches' entries for one MLID. None is empty.
type Tree map[events.GUID]events.PortMask

// Trees are the switches' MFTs. None is empty.
type Trees map[events.MLID]Tree

// Unacknowledged, which is no port's number, marks an entry whose last write was not acknowledged. The switch holds
// some of the entry's other ports.
const Unacknowledged = events.NoRoute

// Write changes one entry.
func (trees Trees) Write(entry events.MFTEntry) {
	tree := trees[entry.MLID]
	if entry.Ports.Empty() {
		delete(tree, entry.Switch)
		if len(tree) == 0 {
			delete(trees, entry.MLID)
		}
		return
	}
	if tree == nil {
		tree = Tree{}
		trees[entry.MLID] = tree
	}
	tree[entry.Switch] = entry.Ports
}

// Member is a port of a group, by the switch port that leads to it. That is port 0 for a switch itself.
type Member struct {
	events.PortID
	Receives bool
}
