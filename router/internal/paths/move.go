package paths

import (
	"math"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A move sends what one entry carries out of another port, on a path just as long.
type move struct {
	from  fabric.Switch
	lid   events.LID
	port  events.Port
	pairs int64

	// The two paths, as far as they differ, each while it bears the pairs.
	was, is burden
}

type burden struct{ peak, sum int64 }

func (b burden) with(strain int64) burden { return burden{max(b.peak, strain), b.sum + strain} }

func (b burden) less(other burden) bool {
	return b.peak < other.peak || b.peak == other.peak && b.sum < other.sum
}

// bestMove returns the legal move of an entry that leaves the busiest of the channels it touches least busy.
func bestMove(n *Net, s fabric.Switch, lid events.LID, pairs int64) (best move, found bool) {
	held, mustFall := n.Routes[s][lid], n.mustFall(s, lid)
	best.is = burden{n.peakFrom(s, lid), math.MaxInt64}
	for _, link := range n.Graph.Switches[s].Links {
		up := n.Order.Up(s, link.To)
		if link.Port == held || up && mustFall || !up && !n.falls(link.To, lid) {
			continue
		}
		m := move{from: s, lid: lid, port: link.Port, pairs: pairs}
		if comparePaths(n, &m, best.is.peak) && m.is.less(m.was) && m.is.less(best.is) {
			best, found = m, true
		}
	}
	return best, found
}

// comparePaths walks the old path and the new in step until they merge. It says whether they are equally long, and the
// new one stays within a limit.
func comparePaths(n *Net, m *move, limit int64) bool {
	home := n.Graph.Homes[m.lid].Switch
	was, is := n.out(m.from, m.lid), n.channel(m.from, m.port)
	for {
		m.was, m.is = m.was.with(was.strain()), m.is.with((is.load+m.pairs)*int64(is.slowness))
		if was.to == is.to || was.to == home || is.to == home || m.is.peak > limit {
			return was.to == is.to && m.is.peak <= limit
		}
		was, is = n.out(was.to, m.lid), n.out(is.to, m.lid)
	}
}

func commit(n *Net, m move) {
	n.carry(m.from, m.lid, -m.pairs)
	n.set(m.from, m.lid, m.port)
	n.carry(m.from, m.lid, m.pairs)
}
