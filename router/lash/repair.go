package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/wiring"
)

// Change is a new routing and a safe way to it: first Drop, then the new levels, then each of Waves.
// Links that are waiting should be activated after Drop, since the waves may move live traffic on to them.
type Change struct {
	Routing
	// Relevelled lists the pairs whose level changes while they may have open connections.
	Relevelled []Pair
	// Before is the levels until Drop has landed. It differs from Levels only in the relevelled pairs.
	Before fabric.SLs
	Drop   fabric.Wave // only takes routes away; may be empty
	Waves  []fabric.Wave
	// Paused counts the working entries that are dropped for a moment, for want of a safe order.
	Paused int
	// Unmoved counts the working entries that stay as they are to avoid such a pause.
	Unmoved int
	// Afresh says that this is a fresh route, so that healthy paths move too: no level was in use, or those in
	// use left no repair within the budget.
	Afresh bool
	// Cornered says that it was the latter.
	Cornered bool
}

// repair drafts the best routes, whatever pause it takes to reach them.
func (s *site) repair(ledger Ledger) (*Change, error) {
	if mended := s.mend(); mended != nil {
		return s.changeTo(newRouting(s.net, mended.routes, mended.levels, ledger), false), nil
	}
	change, err := s.renew()
	if err == nil {
		change.Cornered = slices.Contains(s.active, true)
	}
	return change, err
}

// Renew is Repair, but to the routes and levels that Route gives, whatever that moves.
func Renew(g *fabric.Graph, held fabric.Routes, ledger Ledger, budget int) (*Change, error) {
	return survey(wiring.New(g), held, ledger, min(budget, maxLanes)).renew()
}

func (s *site) renew() (*Change, error) {
	fresh, err := Route(s.net.Graph, s.budget)
	if err != nil {
		return nil, err
	}
	return s.changeTo(fresh, true), nil
}

func (s *site) changeTo(routing *Routing, afresh bool) *Change {
	change := s.unscheduled(routing, afresh)
	s.schedule(change)
	return change
}

func (s *site) unscheduled(routing *Routing, afresh bool) *Change {
	change := &Change{Routing: *routing, Afresh: afresh}
	change.Before = fabric.SLs(pairLevels(change.SLs).clone())
	for pair := range s.hostPairs() {
		if was := s.levels.of(pair); s.inForce(pair) && was != change.SLs[pair.A][pair.B] {
			change.Relevelled = append(change.Relevelled, pair)
			pairLevels(change.Before).set(pair, was)
		}
	}
	return change
}

// A site is what a repair starts from. It does not change.
type site struct {
	net    *wiring.Net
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

func survey(net *wiring.Net, held fabric.Routes, ledger Ledger, budget int) *site {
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
			if in := s.net.At(fabric.Switch(at), port); in != wiring.None {
				far := s.net.Head[in]
				if out := s.net.At(far, s.held[far][lid]); out != wiring.None {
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

// maxAttempts bounds the drafts that are tried for a repair, and again for giving cables their share.
const maxAttempts = 6

// mend returns the best draft that it finds, or nil if a fresh route is the better way.
func (s *site) mend() *draft {
	if !slices.Contains(s.active, true) {
		return nil
	}
	guide := s.consultGuide()
	best := s.mendBroken(guide)
	if guide != nil {
		return s.reclaim(guide, best)
	}
	return best
}

// mendBroken drafts until no level changes. The LIDs that were cornered in one draft go first in the next.
func (s *site) mendBroken(guide *guide) (best *draft) {
	var urgent []events.LID
	for attempt := range maxAttempts {
		d := newDraft(s, guide, attempt)
		d.keep(nil)
		if d.complete(urgent) && (best == nil || d.relevelled < best.relevelled) {
			best = d
		}
		if best != nil && best.relevelled == 0 {
			break
		}
		urgent = append(d.cornered, urgent...)
	}
	return best
}
