// Package slurm writes a fabric as the files of Slurm's tree and block topologies.
package slurm

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Topology is a fabric as Slurm can take it: a tree in which each host stands once, and no switch has both hosts
// and switches below it.
type Topology struct {
	Hosts   int
	Unnamed []*fabric.Node // adapters that are left out, since they name no host

	treeSwitches []*treeSwitch // children before their parents
}

// A treeSwitch is a switch to Slurm: a real one with hosts, or else all those that join its children.
type treeSwitch struct {
	name     string
	hosts    []string
	children []*treeSwitch
	parent   *treeSwitch
	span     int32 // the most cables from a child to the next
}

// Arrange finds the tree in a fabric whose ports have LIDs.
func Arrange(t *fabric.Topology) *Topology {
	g := fabric.NewGraph(t, fabric.HeldLID)
	hosts, unnamed := hostsBySwitch(t, g)
	leaves, standsFor := placeHosts(hosts)
	tree, names := &Topology{Unnamed: unnamed}, &switchNames{taken: map[string]bool{}}
	for s, leaf := range leaves {
		if leaf != nil {
			leaf.name = names.claim(t.Nodes[g.Switches[s].GUID])
			tree.treeSwitches, tree.Hosts = append(tree.treeSwitches, leaf), tree.Hosts+len(leaf.hosts)
		}
	}
	slices.SortFunc(tree.treeSwitches, func(a, b *treeSwitch) int { return CompareNames(a.name, b.name) })
	for _, gap := range gapsBetween(g, standsFor) {
		gap.close()
	}
	tree.addParents(names)
	return tree
}

// addParents names and lists the treeSwitches above the leaves.
func (t *Topology) addParents(names *switchNames) {
	var parents []*treeSwitch
	listed := map[*treeSwitch]bool{}
	for _, leaf := range t.treeSwitches {
		for b := leaf.parent; b != nil && !listed[b]; b = b.parent {
			parents, listed[b] = append(parents, b), true
		}
	}
	slices.SortStableFunc(parents, func(a, b *treeSwitch) int { return int(a.span - b.span) })
	for _, parent := range parents {
		parent.name = names.invent()
	}
	t.treeSwitches = append(t.treeSwitches, parents...)
}
