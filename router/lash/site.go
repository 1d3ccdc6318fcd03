package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A site is what a repair starts from. It does not change.
type site struct {
	net    *channels.Net
	held   fabric.Routes
	budget int
	levels pairLevels
	active []bool // by switch: whether its levels may be in use
	spare  []events.PortID

	parts    [][]fabric.Switch
	partOf   []int          // by switch
	lids     [][]events.LID // by switch
	use      portUse        // of held
	familiar []bool         // by turn: whether held makes it, on any lane
	// stranger says, by switch, that no neighbour sends it anything. It is new or was away, so that its own
	// table, however complete, is not to be trusted.
	stranger []bool
}

func newSite(net *channels.Net, held fabric.Routes, ledger Ledger, budget int) *site {
	s := &site{
		net: net, held: held, budget: budget, levels: ledger.levels(net.Graph), active: ledger.active(net.Graph),
		spare: ledger.Spare, parts: net.Parts(), partOf: make([]int, len(held)), use: newPortUse(net, held),
		familiar: make([]bool, net.Turns()),
	}
	for i, members := range s.parts {
		for _, member := range members {
			s.partOf[member] = i
		}
	}
	for at := range fabric.Switch(len(held)) {
		inbound := func(link fabric.Link) bool { return s.use.names(link.To, link.ToPort) }
		s.stranger = append(s.stranger, !slices.ContainsFunc(net.Switches[at].Links, inbound))
		s.lids = append(s.lids, lidsOf(net.Graph, at))
	}
	s.learnTurns()
	return s
}

func (s *site) learnTurns() {
	for at, table := range s.held {
		if s.stranger[at] {
			continue
		}
		for lid, port := range table {
			if in := s.net.At(fabric.Switch(at), port); in != channels.None {
				far := s.net.Head[in]
				if out := s.net.At(far, s.held[far][lid]); out != channels.None {
					s.familiar[s.net.Turn(in, out)] = true
				}
			}
		}
	}
}

// inForce says whether connections may be open on a pair's level.
func (s *site) inForce(p Pair) bool {
	return s.active[p.A] && s.active[p.B] && s.levels.of(p) != unassigned
}

// hostPairs yields the pairs of switches with hosts that can reach each other.
func (s *site) hostPairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for _, members := range s.parts {
			for pair := range pairsAmong(withHosts(s.net.Graph, members)) {
				if !yield(pair) {
					return
				}
			}
		}
	}
}

// idle returns the ports between switches that no entry names, and that were not spare before.
func (s *site) idle() map[events.PortID]bool {
	idle := map[events.PortID]bool{}
	for _, end := range s.use.unused(s.net.Graph) {
		if _, spare := slices.BinarySearchFunc(s.spare, end, events.PortID.Compare); !spare {
			idle[end] = true
		}
	}
	return idle
}

// pristine says whether a part is a whole grid that still has a fresh route's levels, so that all of that
// route is safe to go back to.
func (s *site) pristine(p part) bool {
	if !p.wholeGrid() {
		return false
	}
	for pair := range pairsAmong(p.members) {
		if s.inForce(pair) && s.levels.of(pair) != p.grid.level(pair) {
			return false
		}
	}
	return true
}

func (s *site) detoursNeedlessly(members []fabric.Switch) bool {
	return largeWholeGrid(s.net, members) && hasDetours(s.net, s.held, members)
}

// carriesBeyond says whether any entry names a cable that g lacks.
func (s *site) carriesBeyond(g *fabric.Graph) bool {
	for at, v := range s.net.Switches {
		for _, link := range v.Links {
			if s.use.names(fabric.Switch(at), link.Port) && g.Next(fabric.Switch(at), link.Port) == fabric.NoSwitch {
				return true
			}
		}
	}
	return false
}

// confinedTo returns a site with the same channels, in which no entry names a cable that g lacks, and none may.
func (s *site) confinedTo(g *fabric.Graph) *site {
	confined, net := *s, *s.net
	confined.net, confined.held, net.Ports = &net, s.net.BlankRoutes(), nil
	for c, ports := range s.net.Ports {
		lacking := func(port events.Port) bool { return g.Next(net.Tail[c], port) == fabric.NoSwitch }
		net.Ports = append(net.Ports, slices.DeleteFunc(slices.Clone(ports), lacking))
	}
	for at := range fabric.Switch(len(s.held)) {
		for lid, port := range s.held[at] {
			if g.Next(at, port) == s.net.Next(at, port) {
				confined.held[at][lid] = port
			}
		}
	}
	return &confined
}
