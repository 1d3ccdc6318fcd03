package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// unassigned is the SL of a pair that has none.
const unassigned events.SL = 255

// Pair is two switches, the lower first.
type Pair struct{ A, B fabric.Switch }

func pairOf(a, b fabric.Switch) Pair { return Pair{min(a, b), max(a, b)} }

func pairsAmong(rising []fabric.Switch) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for i, b := range rising {
			for _, a := range rising[:i] {
				if !yield(Pair{a, b}) {
					return
				}
			}
		}
	}
}

// pairSLs is a symmetric matrix of SLs, some of them unassigned.
type pairSLs [][]events.SL

func newPairSLs(switches int) pairSLs {
	sls := make(pairSLs, switches)
	for s := range sls {
		sls[s] = slices.Repeat([]events.SL{unassigned}, switches)
	}
	return sls
}

func (l pairSLs) of(p Pair) events.SL { return l[p.A][p.B] }

func (l pairSLs) set(p Pair, sl events.SL) { l[p.A][p.B], l[p.B][p.A] = sl, sl }

func (l pairSLs) clone() pairSLs {
	clone := make(pairSLs, len(l))
	for s := range l {
		clone[s] = slices.Clone(l[s])
	}
	return clone
}

// vls counts the VLs up to the highest that hosts use.
func (l pairSLs) vls(net *channels.Net) int {
	vls := 1
	for _, members := range net.Parts() {
		vls = max(vls, l.vlsAmong(withHosts(net.Graph, members)))
	}
	return vls
}

// vlsAmong must be given switches whose pairs all have SLs.
func (l pairSLs) vlsAmong(switches []fabric.Switch) (vls int) {
	for pair := range pairsAmong(switches) {
		vls = max(vls, int(l.of(pair))+1)
	}
	return vls
}

// published puts the unassigned pairs on SL 0.
func (l pairSLs) published() fabric.SLs {
	sls := l.clone()
	for _, row := range sls {
		for s, sl := range row {
			if sl == unassigned {
				row[s] = 0
			}
		}
	}
	return fabric.SLs(sls)
}

// or returns these SLs, with those of another matrix for the unassigned pairs.
func (l pairSLs) or(other pairSLs) pairSLs {
	sls := l.clone()
	for a, row := range sls {
		for b, sl := range row {
			if sl == unassigned {
				row[b] = other[a][b]
			}
		}
	}
	return sls
}
