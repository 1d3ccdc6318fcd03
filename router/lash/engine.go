package lash

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Engine is the LASH engine. Whether a mix of LFTs is safe depends on the SLs, so it orders its own waves.
var Engine = lashEngine{}

type lashEngine struct{}

func (lashEngine) Name() events.Engine { return events.LASH }

// smallestGrid is the fewest switches at which a grid is no longer also a small tree, as a square is.
const smallestGrid = 9

func (lashEngine) Recognise(g *fabric.Graph) engine.Match {
	shape, isGrid := Shape(g)
	if !isGrid {
		return engine.Match{}
	}
	match := engine.Match{Fit: engine.Exact, Why: "a " + shape, MultiVL: true}
	if len(g.Switches) < smallestGrid {
		match.Fit = engine.Weak
	}
	return match
}

func (lashEngine) Route(r *engine.Request) (*engine.Proposal, error) { return propose(r, Renew) }

func (lashEngine) Repair(r *engine.Request) (*engine.Proposal, error) {
	memory, _ := r.Memory.(*Memory)
	p, err := propose(r, memory.Repair)
	if err != nil {
		return nil, err
	}
	p.Routing.Renewed = r.State.Routing.Renewed
	if reflect.DeepEqual(*p.Routing, r.State.Routing) {
		p.Routing = nil
	}
	return p, nil
}

// Adopt takes the held LFTs if they are LASH's fresh routes, which depend on the cabling alone, as do their SLs.
func (lashEngine) Adopt(r *engine.Request) *engine.Proposal {
	_, isGrid := Shape(r.Graph)
	budget := vlBudget(r.State)
	if !isGrid && r.State.Config.Engine != events.LASH || budget == 0 {
		return nil
	}
	fresh, err := Route(r.Graph, budget)
	if err != nil || !slices.EqualFunc(fresh.Routes, r.Held, slices.Equal) {
		return nil
	}
	routing := fresh.record(r)
	routing.Why, routing.Renewed = "its routes were found in place", 0
	sls := &schedule.SLChange{Before: fresh.SLs, After: fresh.SLs, Rows: fresh.Record.Rows}
	return &engine.Proposal{Schedules: schedule.Only(schedule.Schedule{SLs: sls}), Routing: routing}
}

type planner func(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error)

func propose(r *engine.Request, plan planner) (*engine.Proposal, error) {
	s, was := r.State, r.State.Routing
	record := Record{Rows: s.SLs, Dormant: was.Dormant, Spare: was.Spare, Axes: was.Axes, Grid: was.Grid}
	if len(record.Rows) == 0 && r.Running {
		record = OneVL(r.Graph)
	}
	budget := vlBudget(s)
	if was.Engine == events.LASH && !s.Pending().Has(projector.Rebalance) {
		budget = min(max(budget, was.Lanes), vlLimit(s)) // connections keep their SLs
	}
	if budget == 0 {
		return nil, errors.New("some link has only one VL, and under LASH multicast needs one of its own")
	}
	held, drop := dropUnresponsive(r)
	if memory, ours := r.Memory.(*Memory); ours && len(r.Drift)+len(drop) > 0 {
		memory.traffic = nil // it is of other LFTs
	}
	change, err := plan(r.Live, r.Graph, held, record, budget)
	if err != nil && budget < vlLimit(s) {
		return nil, fmt.Errorf("%w, since multicast needs a VL of its own", err)
	}
	if err != nil {
		return nil, err
	}
	change.Record.keepUnseen(r.Graph, record, s.Unknown.Nodes)
	waves := change.schedule(r, drop)
	for _, pair := range change.SLChanged {
		guids := [2]events.GUID{r.Graph.Switches[pair.A].GUID, r.Graph.Switches[pair.B].GUID}
		waves.SLs.Moved = append(waves.SLs.Moved, guids)
	}
	notes := append(movedNotes(s.Topology, waves.SLs.Moved), change.rebalanceNotes(r)...)
	if change.Displaced {
		notes = append(notes, "some paths that work have moved, to make room for the others on their SLs")
	}
	if change.NoRepair {
		notes = append(notes, "no repair fits the VLs, so the routes are fresh ones, and paths that work have moved")
	}
	return &engine.Proposal{
		Schedules: schedule.Only(waves), Routing: change.record(r), Notes: notes, Memory: change.Memory,
	}, nil
}

// record returns what the log is to remember of a routing.
func (routing *Routing) record(r *engine.Request) *events.Routing {
	record := r.NewRouting(events.LASH)
	record.Lanes = max(1, routing.VLs)
	record.GroupLevel = multicastSL(r.State, record.Lanes)
	record.Dormant, record.Spare = routing.Record.Dormant, routing.Record.Spare
	record.Axes, record.Grid = routing.Record.Axes, routing.Record.Grid
	return record
}

// schedule returns the change's waves, after one that only drops entries and may be empty.
func (c *Change) schedule(r *engine.Request, drop fabric.Wave) schedule.Schedule {
	drops := slices.DeleteFunc([]fabric.Wave{drop, c.Drop}, func(w fabric.Wave) bool { return len(w) == 0 })
	s := schedule.Schedule{
		Waves: append(drops, c.Waves...), Activate: len(drops), Stopped: c.Paused,
		SLs: &schedule.SLChange{At: len(drops), Before: c.Before, After: c.SLs, Rows: c.Record.Rows},
	}
	if !r.Running {
		s.Activate = len(s.Waves)
	}
	return s
}

// dropUnresponsive returns the held LFTs without the entries that lead into unresponsive ports, and the wave that
// drops those.
func dropUnresponsive(r *engine.Request) (held fabric.Routes, wave fabric.Wave) {
	if r.Unresponsive == nil {
		return r.Held, nil
	}
	held = slices.Clone(r.Held)
	for s, lft := range r.Held {
		if !r.Live.Switches[s].Unresponsive {
			continue
		}
		edit := fabric.Edit{Switch: fabric.Switch(s)}
		for lid, port := range lft {
			if r.Unresponsive.Has(edit.Switch, port) {
				edit.Runs = edit.Runs.Add(events.LID(lid), events.NoRoute)
			}
		}
		held[s] = slices.Clone(lft).Write(edit.Runs)
		if len(edit.Runs) > 0 {
			wave = append(wave, edit)
		}
	}
	return held, wave
}

func movedNotes(t *fabric.Topology, pairs [][2]events.GUID) []string {
	if len(pairs) == 0 {
		return nil
	}
	const format = "%d pairs of switches change SL, such as %s and %s: connections between their hosts " +
		"keep the old SL, on which they can deadlock, until they are opened again"
	return []string{fmt.Sprintf(format, len(pairs), t.Name(pairs[0][0]), t.Name(pairs[0][1]))}
}

// rebalanceNotes says what fresh routes would do better.
func (c *Change) rebalanceNotes(r *engine.Request) (notes []string) {
	if c.Afresh {
		return nil
	}
	var surplus int
	var detours bool
	if !c.noSurplus {
		surplus, detours = c.Surplus(r.Graph, vlBudget(r.State))
	}
	if c.Unmoved > 0 {
		notes = append(notes, fmt.Sprintf("%d entries stay as they are, since moving them would stop traffic "+
			"for a moment: `rebalance` would restore the best paths", c.Unmoved))
	} else if detours {
		notes = append(notes, "the grid is whole, but some paths are longer than fresh ones: "+
			"`rebalance` would shorten them, and may change SLs")
	}
	if surplus > 0 {
		notes = append(notes, fmt.Sprintf("the grid is whole, but is on %d VLs where fresh routes take %d: "+
			"`rebalance` would free the rest, and change SLs", c.VLs, c.VLs-surplus))
	}
	return notes
}
