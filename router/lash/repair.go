package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Change is a new routing and a safe way to it: first Drop, then the new SLs, then each of Waves.
// Links that are waiting should be activated after Drop, since the waves may move live traffic on to them.
type Change struct {
	Routing
	// SLChanged lists the pairs whose SL changes while they may have open connections.
	SLChanged []Pair
	// Before is the SLs until Drop has landed. It differs from SLs only in the changed pairs.
	Before fabric.SLs
	Drop   fabric.Wave // only takes routes away; may be empty
	Waves  []fabric.Wave
	// Paused counts the working entries that are dropped for a moment, for want of a safe order.
	Paused int
	// Unmoved counts the working entries that stay as they are to avoid such a pause.
	Unmoved int
	// Afresh says that this is a fresh route, so that healthy paths move too: no SL was in use, or those in
	// use left no repair within the budget.
	Afresh bool
	// NoRepair says that it was the latter.
	NoRepair bool
}

// bestRepair drafts the best routes, whatever pause it takes to reach them.
func bestRepair(s *start, record Record) (*Change, error) {
	repaired := bestDraft(s)
	if repaired != nil {
		return changeTo(s, newRouting(s.net, repaired.routes, repaired.sls, record), false), nil
	}
	change, err := renew(s)
	if err == nil {
		change.NoRepair = slices.Contains(s.active, true)
	}
	return change, err
}

// Renew is Repair, but to the routes and SLs that Route gives, whatever that moves.
func Renew(g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
	return renew(newStart(channels.New(g), held, record, min(budget, maxVLs)))
}

func renew(s *start) (*Change, error) {
	fresh, err := Route(s.net.Graph, s.budget)
	if err != nil {
		return nil, err
	}
	return changeTo(s, fresh, true), nil
}

func changeTo(s *start, routing *Routing, afresh bool) *Change {
	change := unscheduled(s, routing, afresh)
	moveLive(s, change).finish()
	return change
}

func unscheduled(s *start, routing *Routing, afresh bool) *Change {
	change := &Change{Routing: *routing, Afresh: afresh}
	change.Before = fabric.SLs(pairSLs(change.SLs).clone())
	for pair := range s.hostPairs() {
		was := s.sls.of(pair)
		if s.inForce(pair) && was != change.SLs[pair.A][pair.B] {
			change.SLChanged = append(change.SLChanged, pair)
			pairSLs(change.Before).set(pair, was)
		}
	}
	return change
}

// maxAttempts bounds the drafts that are tried for a repair, and again for giving cables their share.
const maxAttempts = 6

// bestDraft returns the best draft that it finds, or nil if a fresh route is the better way.
func bestDraft(s *start) *draft {
	if !slices.Contains(s.active, true) {
		return nil
	}
	guide := newGuide(s)
	best := draftBroken(s, guide)
	if guide != nil {
		return reclaim(s, guide, best)
	}
	return best
}

// draftBroken drafts until no SL changes. The LIDs that were blocked in one draft go first in the next.
func draftBroken(s *start, guide *guide) (best *draft) {
	var urgent []events.LID
	for attempt := range maxAttempts {
		d := newDraft(s, guide, attempt)
		d.keep(nil)
		if d.complete(urgent) && (best == nil || d.slChanges < best.slChanges) {
			best = d
		}
		if best != nil && best.slChanges == 0 {
			break
		}
		urgent = append(d.blocked, urgent...)
	}
	return best
}
