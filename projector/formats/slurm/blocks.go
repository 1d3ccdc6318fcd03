package slurm

import (
	"slices"
	"strconv"
)

// blocks returns the leaves with those of one pod together, since Slurm joins blocks in the order listed, and the
// sizes to plan with. Slurm allows no block smaller than the first size, and each next size is twice the last.
func (t *Topology) blocks() (blocks []*treeSwitch, sizes []string) {
	tops := 0
	for _, s := range t.treeSwitches {
		if s.parent == nil {
			blocks, tops = append(blocks, s.leaves()...), tops+1
		}
	}
	smallest := t.Hosts
	for _, block := range blocks {
		smallest = min(smallest, len(block.hosts))
	}
	mostJoined := len(blocks)
	if tops > 1 { // no cable joins the trees
		mostJoined = 1
	}
	for joined := 1; joined <= mostJoined; joined *= 2 {
		sizes = append(sizes, strconv.Itoa(smallest*joined))
	}
	return blocks, sizes
}

// leaves returns the switches with hosts at and below s, in the order of their names as far as the tree allows.
func (s *treeSwitch) leaves() []*treeSwitch {
	if len(s.children) == 0 {
		return []*treeSwitch{s}
	}
	var below [][]*treeSwitch
	for _, child := range s.children {
		below = append(below, child.leaves())
	}
	slices.SortFunc(below, func(a, b []*treeSwitch) int { return CompareNames(a[0].name, b[0].name) })
	return slices.Concat(below...)
}
