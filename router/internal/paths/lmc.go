package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SpreadLMC routes the other LIDs of the ranges that begin at these. At every switch each takes the way after that of the
// LID before it. So a port's LIDs part wherever they can, and all second LIDs are spread as evenly as all first ones.
// Only first LIDs count as load, since most traffic uses no other.
func SpreadLMC(n *Net, firsts []events.LID) {
	g := n.Graph
	isAlias := func(lid events.LID) bool { return int(lid) < len(g.Homes) && g.IsAlias(lid) }
	beginsNoRange := func(lid events.LID) bool { return isAlias(lid) || !isAlias(lid+1) }
	firsts = slices.DeleteFunc(slices.Clone(firsts), beginsNoRange)
	if len(firsts) == 0 {
		return
	}
	sortByHome(g, firsts)
	w := newWays(exitsOf(n))
	for _, first := range firsts {
		if home := g.Homes[first].Switch; len(w.near) == 0 || w.near[0] != home {
			w.find(home)
		}
		for lid := first + 1; isAlias(lid); lid++ {
			for _, s := range w.near[1:] {
				takeNextWay(n, s, w.from[s].safest(), lid)
			}
		}
	}
}

func takeNextWay(n *Net, s fabric.Switch, options []hop, lid events.LID) {
	before := n.first[s] + channelID(n.Routes[s][lid-1])
	taken := slices.IndexFunc(options, func(h hop) bool { return h.channel == before })
	n.set(s, lid, events.Port(options[(taken+1)%len(options)].channel-n.first[s]))
}
