package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A start is what a repair starts from. It does not change.
type start struct {
	net    *channels.Net
	held   fabric.Routes
	budget int
	sls    pairSLs
	active []bool // by switch: whether its SLs may be in use
	spare  []events.PortID

	parts      [][]fabric.Switch
	partOf     []int          // by switch
	lids       [][]events.LID // by switch
	use        portUse        // of held
	knownTurns []bool         // by turn: whether held makes it, on any VL
	// untrusted says, by switch, that no neighbour sends it anything. It is new or was away, so that its own
	// LFT, however complete, is not to be trusted.
	untrusted []bool
}

func newStart(net *channels.Net, held fabric.Routes, record Record, budget int) *start {
	s := &start{
		net: net, held: held, budget: budget, sls: record.sls(net.Graph), active: record.active(net.Graph),
		spare: record.Spare, parts: net.Parts(), partOf: make([]int, len(held)), use: newPortUse(net, held),
		knownTurns: make([]bool, net.Turns()),
	}
	for i, members := range s.parts {
		for _, member := range members {
			s.partOf[member] = i
		}
	}
	for at := range fabric.Switch(len(held)) {
		inbound := func(link fabric.Link) bool { return s.use.names(link.To, link.ToPort) }
		s.untrusted = append(s.untrusted, !slices.ContainsFunc(net.Switches[at].Links, inbound))
		s.lids = append(s.lids, lidsOf(net.Graph, at))
	}
	s.learnTurns()
	return s
}

func (s *start) learnTurns() {
	for at, lft := range s.held {
		if s.untrusted[at] {
			continue
		}
		for lid, port := range lft {
			in := s.net.At(fabric.Switch(at), port)
			if in != channels.None {
				far := s.net.Head[in]
				out := s.net.At(far, s.held[far][lid])
				if out != channels.None {
					s.knownTurns[s.net.Turn(in, out)] = true
				}
			}
		}
	}
}

// inForce says whether connections may be open on a pair's SL.
func (s *start) inForce(p Pair) bool {
	return s.active[p.A] && s.active[p.B] && s.sls.of(p) != unassigned
}

// hostPairs yields the pairs of switches with hosts that can reach each other.
func (s *start) hostPairs() iter.Seq[Pair] {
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
func (s *start) idle() map[events.PortID]bool {
	idle := map[events.PortID]bool{}
	for _, end := range s.use.unused(s.net.Graph) {
		_, spare := slices.BinarySearchFunc(s.spare, end, events.PortID.Compare)
		if !spare {
			idle[end] = true
		}
	}
	return idle
}

// unchangedGrid says whether a part is a whole grid that still has a fresh route's SLs, so that all of that
// route is safe to go back to.
func (s *start) unchangedGrid(p part) bool {
	if !p.wholeGrid() {
		return false
	}
	for pair := range pairsAmong(p.members) {
		if s.inForce(pair) && s.sls.of(pair) != p.grid.sl(pair) {
			return false
		}
	}
	return true
}

func (s *start) detoursNeedlessly(members []fabric.Switch) bool {
	return largeWholeGrid(s.net, members) && hasDetours(s.net, s.held, members)
}

// carriesBeyond says whether any entry names a cable that g lacks.
func (s *start) carriesBeyond(g *fabric.Graph) bool {
	for at, v := range s.net.Switches {
		for _, link := range v.Links {
			if s.use.names(fabric.Switch(at), link.Port) && g.Next(fabric.Switch(at), link.Port) == fabric.NoSwitch {
				return true
			}
		}
	}
	return false
}

// confinedTo returns a start with the same channels, in which no entry names a cable that g lacks, and none may.
func (s *start) confinedTo(g *fabric.Graph) *start {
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
