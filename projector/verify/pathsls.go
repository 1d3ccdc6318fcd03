package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SLCount is the number of SLs.
const SLCount = 16

// slSet has bit n set for SL n.
type slSet uint16

func slBit(sl events.SL) slSet { return 1 << (sl % SLCount) }

// PathSLs says on which SLs the hosts of each switch send to each LID. Where it says nothing they use SL 0,
// so nil means one SL.
type PathSLs [][]slSet

// NewPathSLs returns SLs for a graph, for Add to fill in.
func NewPathSLs(g *fabric.Graph) PathSLs { return blankPathSLs(len(g.Switches), len(g.Homes)) }

// PathSLsOf spreads the SLs between switches over their LIDs.
func PathSLsOf(g *fabric.Graph, sls fabric.SLs) PathSLs { return pathSLsTo(g.Homes, sls) }

// Add records that some host of a switch sends to a LID on this SL.
func (l PathSLs) Add(from fabric.Switch, to events.LID, sl events.SL) {
	l[from][to] |= slBit(sl)
}

func blankPathSLs(switches, lids int) PathSLs {
	pathSLs := make(PathSLs, switches)
	for s := range pathSLs {
		pathSLs[s] = make([]slSet, lids)
	}
	return pathSLs
}

func pathSLsTo(homes []fabric.Home, sls fabric.SLs) PathSLs {
	if sls == nil {
		return nil
	}
	pathSLs := blankPathSLs(len(sls), len(homes))
	for s, row := range sls {
		for lid, home := range homes {
			if home.Switch != fabric.NoSwitch && int(home.Switch) < len(row) {
				pathSLs[s][lid] = slBit(row[home.Switch])
			}
		}
	}
	return pathSLs
}

func (l PathSLs) between(from fabric.Switch, to events.LID) slSet {
	if int(from) >= len(l) {
		return slBit(0)
	}
	return max(l[from][to], slBit(0))
}
