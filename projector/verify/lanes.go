package verify

import (
	"math/bits"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SLCount is the number of service levels.
const SLCount = 16

// laneSet has bit n set for lane n.
type laneSet uint16

func laneOf(level events.SL) laneSet { return 1 << (level % SLCount) }

func (set laneSet) count() int { return bits.OnesCount16(uint16(set)) }

// PathSLs says on which lanes the hosts of each switch send to each LID. Where it says nothing they use lane 0,
// so nil means one lane.
type PathSLs [][]laneSet

// NewPathSLs returns lanes for a graph, for Add to fill in.
func NewPathSLs(g *fabric.Graph) PathSLs { return blankLanes(len(g.Switches), len(g.Homes)) }

// PathSLsOf returns the lanes that traffic takes with these levels.
func PathSLsOf(g *fabric.Graph, levels fabric.SLs) PathSLs { return lanesTo(g.Homes, levels) }

// Add records that some host of a switch sends to a LID on this level.
func (l PathSLs) Add(from fabric.Switch, to events.LID, level events.SL) {
	l[from][to] |= laneOf(level)
}

func blankLanes(switches, lids int) PathSLs {
	lanes := make(PathSLs, switches)
	for s := range lanes {
		lanes[s] = make([]laneSet, lids)
	}
	return lanes
}

func lanesTo(homes []fabric.Home, levels fabric.SLs) PathSLs {
	if levels == nil {
		return nil
	}
	lanes := blankLanes(len(levels), len(homes))
	for s, row := range levels {
		for lid, home := range homes {
			if home.Switch != fabric.NoSwitch && int(home.Switch) < len(row) {
				lanes[s][lid] = laneOf(row[home.Switch])
			}
		}
	}
	return lanes
}

func (l PathSLs) between(from fabric.Switch, to events.LID) laneSet {
	if int(from) >= len(l) {
		return laneOf(0)
	}
	return max(l[from][to], laneOf(0))
}
