package lash

import (
	"cmp"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/schedule"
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
	// Displaced says that healthy paths move, so that broken ones can keep their SLs.
	Displaced bool
	// Afresh says that this is a fresh route, so that healthy paths move too: no SL was in use, or those in
	// use left no repair within the budget.
	Afresh bool
	// NoRepair says that it was the latter.
	NoRepair bool
	// Memory makes the next repair quicker.
	Memory *Memory

	noSurplus bool // Surplus is known to find nothing
}

// Repair makes sound the routes that the switches hold, which may be in any state but must have the graph's
// dimensions. It moves the paths that are broken and those that a returning cable should take, and changes an
// SL only where it finds no safe path on the old one. It leaves a working path where it is if moving it would
// take a pause. The live graph is g and the cables that are being drained, which traffic must leave. Only if it
// finds no other way does it return a change that stops pairs. The only error is a *BudgetError.
func Repair(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
	return (*Memory)(nil).Repair(live, g, held, record, budget)
}

// Repair is the function Repair, for LFTs that hold just what the memory's change left. The memory may be nil.
func (m *Memory) Repair(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
	s := m.start(newCabling(live, g, budget), held, record)
	var best *Change
	for d := range s.drafts() {
		change := s.changeTo(d)
		if best == nil || cmp.Or(len(change.SLChanged)-len(best.SLChanged), change.Paused-best.Paused) < 0 {
			best = change
		}
		if best.Paused == 0 && len(best.SLChanged) == 0 {
			break
		}
	}
	if best != nil {
		return best, nil
	}
	change, err := renew(s)
	if err == nil {
		change.NoRepair = slices.Contains(s.active, true)
	}
	return change, err
}

// start returns the start of a repair, with the grid that the SLs were chosen for.
func (m *Memory) start(c *cabling, held fabric.Routes, record Record) *start {
	var earlier *gridPlan
	if m != nil {
		earlier = m.grid
	}
	c.grid = recordedGrid(c.net, record, c.budget, earlier)
	if c.grid != nil {
		record.Grid = c.grid.GUIDs(record.Grid)
	}
	s := newStart(c, held, record, m)
	found := s.unrecordedGrid()
	if found == nil {
		return s
	}
	c.grid, record.Axes, record.Grid = found, found.Axes, found.GUIDs(nil)
	return newStart(c, held, record, nil)
}

// maxAttempts bounds the drafts of each kind that are tried for a repair.
const maxAttempts = 6

// drafts yields complete drafts, the most wanted first. It yields none if a fresh route is the better way.
func (s *start) drafts() iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		if !slices.Contains(s.active, true) {
			return
		}
		goOn := func(d *draft) bool { return d == nil || yield(d) }
		for attempt := 0; attempt < maxAttempts && s.gridGained(); attempt++ {
			if !goOn(draftHoming(s, attempt)) {
				return
			}
		}
		guide := newGuide(s)
		if guide != nil && !goOn(reclaim(s, guide, draftChangingSLs(s, guide))) {
			return
		}
		// A changed SL leaves open connections outside the proof. On a grid it is also there to stay.
		if s.grid != nil || len(s.mustLeave(s.sound)) > 0 {
			for d := range draftsKeepingSLs(s, guide) {
				if !yield(d) {
					return
				}
			}
		}
		goOn(draftChangingSLs(s, guide))
	}
}

// draftsKeepingSLs first leaves healthy paths alone. The LIDs that were blocked in one draft go first in the next.
func draftsKeepingSLs(s *start, guide *guide) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		var urgent []events.LID
		for attempt, yielded := 0, 0; attempt < 3*maxAttempts && yielded < maxAttempts; attempt++ {
			d, remedy := s.draft(guide, attempt), giveUp
			if attempt >= maxAttempts {
				remedy = displace
			}
			if d.complete(remedy, urgent) {
				yielded++
				if !yield(d) {
					return
				}
			}
			urgent = append(d.blocked[:min(1, len(d.blocked))], urgent...)
		}
	}
}

// draftChangingSLs returns the draft that changes the fewest, or nil.
func draftChangingSLs(s *start, guide *guide) (best *draft) {
	var urgent []events.LID
	for attempt := range maxAttempts {
		d := s.draft(guide, attempt)
		if d.complete(changeSLs, urgent) && (best == nil || d.slChanges < best.slChanges) {
			best = d
		}
		if best != nil && best.slChanges == 0 {
			break
		}
		urgent = append(d.blocked, urgent...)
	}
	return best
}

// changeTo returns the change that ends at a draft, or short of it if that saves a pause.
func (s *start) changeTo(d *draft) *Change {
	sc := s.schedule(d, false)
	if sc.stuck() && len(s.sound.blanks) > 0 {
		other := s.schedule(d, true)
		if !other.stuck() {
			sc = other
		}
	}
	end := d.lfts
	change := &Change{Displaced: d.displaced}
	if left := len(sc.pending); sc.stuck() && sc.stopShort() {
		end, change.Unmoved = sc.now, left
	}
	s.describe(change, end, len(d.unplaced) > 0)
	sc.finish(change)
	return change
}

// schedule goes as far towards a draft as it can without a pause.
func (s *start) schedule(d *draft, liveFirst bool) *scheduler {
	sc := newScheduler(s, d.lfts.routes, d.lfts.sls, slices.Concat(d.lfts.written, s.sound.blanks), d.unplaced)
	sc.liveFirst = liveFirst
	sc.moveTowards(d.lfts.routes)
	return sidestepping(sc, d.lfts)
}

// describe fills in a change's routing and memory from the traffic that it ends with.
func (s *start) describe(change *Change, end *traffic, rebound bool) {
	g, memory := s.allowed, &Memory{graph: s.net.Graph, grid: s.grid, sls: s.sls}
	if s.recalled != nil && !rebound {
		change.Routing = s.recalled.routing
		change.Before, change.Record.Dormant = change.SLs, s.record.dormantIn(g)
		if !slices.Equal(change.Record.Dormant, s.record.Dormant) {
			change.VLs = s.sls.vls(s.net)
		}
	} else {
		memory.sls = end.sls.or(s.sls)
		change.Routing = Routing{SLs: memory.sls.published(), VLs: memory.sls.vls(s.net)}
		change.Record = s.record.updated(g, memory.sls)
		s.listSLChanges(change)
	}
	change.Routes, change.Record.Spare = end.lend(), end.use.unused(g)
	change.noSurplus = s.grid != nil
	if s.wholeGrid() {
		change.noSurplus = change.VLs <= s.grid.rings.plan().VLs() && len(end.astray()) == 0
	}
	if s.grid == nil || !s.unreserved && !rebound {
		memory.traffic = end
	}
	memory.routing, change.Memory = change.Routing, memory
}

func (s *start) listSLChanges(change *Change) {
	change.Before = fabric.SLs(pairSLs(change.SLs).clone())
	for pair := range s.hostPairs() {
		was := s.sls.of(pair)
		if s.inForce(pair) && was != change.SLs[pair.A][pair.B] {
			change.SLChanged = append(change.SLChanged, pair)
			pairSLs(change.Before).set(pair, was)
		}
	}
}

// Renew is Repair, but to the routes and SLs that Route gives, whatever that moves.
func Renew(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
	c := newCabling(live, g, budget)
	if schedule.Blank(held) {
		return renew(&start{cabling: c, sls: record.sls(g), active: record.active(g)})
	}
	return renew(newStart(c, held, record, nil))
}

func renew(s *start) (*Change, error) {
	fresh, err := Route(s.allowed, s.budget)
	if err != nil {
		return nil, err
	}
	change := &Change{Routing: *fresh, Afresh: true, Memory: &Memory{graph: s.net.Graph, grid: fresh.grid}}
	s.listSLChanges(change)
	if s.held == nil { // all LFTs are blank
		change.Waves = schedule.Load(fresh.Routes).Waves
	} else {
		scheduleAll(s, fresh.Routes, pairSLs(fresh.SLs)).finish(change)
	}
	return change, nil
}
