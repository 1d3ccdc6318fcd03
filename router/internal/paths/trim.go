package paths

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Trim lowers the peak by moving single entries off the busiest channels.
//
// Balancing keeps each destination's traffic in one piece, which is too coarse where, say, 18 destinations
// share 17 cables. So Trim sets a limit under the peak and relieves each channel above it, then lowers the
// limit again. When a channel cannot be relieved it takes smaller steps, and at last stops.
func Trim(n *Net) { TrimTo(n, 0) }

// TrimTo is Trim, but takes the peak no lower than a goal.
func TrimTo(n *Net, goal int64) {
	const coarsest, finest = 16, 256 // a step is the peak over this
	t := trimmer{net: n, pairs: make([]int64, len(n.servers))}
	floor := max(n.Floor(), goal)
	for fraction := int64(coarsest); fraction <= finest; {
		peak := n.Peak()
		if limit := peak - peak/fraction; limit == peak || limit < floor || !t.enforce(limit) {
			fraction *= 2
		}
	}
}

type trimmer struct {
	net   *Net
	list  []fabric.Switch
	pairs []int64

	anyGain   bool                // it takes a move that helps, even if the new path is over the limit too
	detoursOf *projector.Baseline // if not nil, only entries that have moved from it move again
}

// enforce says whether it brought every channel down to the limit.
func (t *trimmer) enforce(limit int64) bool {
	for s := range fabric.Switch(len(t.net.Graph.Switches)) {
		for _, link := range t.net.Graph.Switches[s].Links {
			if !t.relieve(s, link.Port, limit) {
				return false
			}
		}
	}
	return true
}

func (t *trimmer) relieve(s fabric.Switch, port events.Port, limit int64) bool {
	c := t.net.channel(s, port)
	for lid := 0; lid < len(t.net.serves) && c.strain() > limit; lid++ {
		if t.net.Routes[s][lid] == port && t.net.serves[lid] && t.net.inPart(s, t.net.Graph.Homes[lid]) {
			t.divert(s, c, events.LID(lid), limit)
		}
	}
	return c.strain() <= limit
}

// divert moves one destination's traffic off a channel of switch s, the largest flows first.
func (t *trimmer) divert(s fabric.Switch, busy *channel, lid events.LID, limit int64) {
	if t.detoursOf != nil && len(t.detoursOf.Entries[lid]) == 0 {
		return
	}
	t.list = t.net.upstream(append(t.list[:0], s), lid)
	t.net.flows(t.list, lid, t.pairs)
	for _, from := range t.list {
		if from != s && t.pairs[t.net.next(from, lid)] == 0 {
			t.pairs[from] = 0 // its traffic has left with that of its next hop
		}
		if t.pairs[from] == 0 || !t.mayMove(from, lid) {
			continue
		}
		m, found := bestMove(t.net, from, lid, t.pairs[from])
		if found && (t.anyGain || m.is.peak <= limit) && m.was.peak > limit {
			commit(t.net, m)
			t.pairs[from] = 0
		}
		if busy.strain() <= limit {
			return
		}
	}
}

func (t *trimmer) mayMove(s fabric.Switch, lid events.LID) bool {
	port := t.net.Routes[s][lid]
	return t.detoursOf == nil || t.detoursOf.Port(t.net.Graph.Switches[s].GUID, lid, port) != port
}
