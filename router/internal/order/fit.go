package order

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Fit returns a connected order for LFTs that someone else computed, as close to a preferred one as it can be.
// Exact says that it allows every working path between hosts. Otherwise it forbids few.
//
// The last switch of an order cannot be the middle of a turn. So Fit takes away such a switch, and with it the
// turns that begin or end there, and then looks for the last but one. No choice can spoil a later one's turns.
func Fit(g *fabric.Graph, routes fabric.Routes, preferred *Order) (o *Order, exact bool) {
	p := elimination{turns: turnsOf(g, routes), left: slices.Clone(preferred.Switches), gone: g.NoDistances()}
	if !slices.ContainsFunc(p.left, func(s fabric.Switch) bool { return p.forbiddenBy(preferred, s) }) {
		return preferred, true
	}
	backwards, exact := make([]fabric.Switch, 0, len(p.left)), true
	for len(p.left) > 0 {
		last := p.fewestTurns()
		backwards, exact = append(backwards, last), exact && p.through[last] == 0
		p.takeAway(last)
	}
	slices.Reverse(backwards)
	return New(backwards), exact
}

// An elimination takes switches away. Its through counts only the turns among those that are left.
type elimination struct {
	*turns
	left []fabric.Switch // in the preferred order
	gone []int32         // distances, in which those taken away have one, so that no search passes them
}

// fewestTurns returns the latest of the switches with the fewest turns, among those that hold no others together.
func (p *elimination) fewestTurns() fabric.Switch {
	best := fabric.NoSwitch
	for _, s := range slices.Backward(p.left) {
		if (best == fabric.NoSwitch || p.through[s] < p.through[best]) && !p.holdsTogether(s) {
			best = s
		}
	}
	return best
}

// holdsTogether says whether some of a switch's neighbours are joined only through it.
func (p *elimination) holdsTogether(s fabric.Switch) bool {
	links, hops := p.g.Switches[s].Links, slices.Clone(p.gone)
	unseen := func(link fabric.Link) bool { return hops[link.To] == fabric.Unreached }
	hops[s] = 0
	first := slices.IndexFunc(links, unseen)
	if first < 0 {
		return false
	}
	p.g.BreadthFirst(hops, links[first].To)
	return slices.ContainsFunc(links, unseen)
}

func (p *elimination) takeAway(s fabric.Switch) {
	p.gone[s], p.left = 0, slices.DeleteFunc(p.left, func(other fabric.Switch) bool { return other == s })
	for _, link := range p.g.Switches[s].Links {
		for _, onward := range p.g.Switches[link.To].Links {
			count := p.between(link.To, link.ToPort, onward.Port)
			p.through[link.To] -= int64(*count)
			*count = 0
		}
	}
}
