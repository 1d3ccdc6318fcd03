package router

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/waves"
	"github.com/fabricctl/fabricctl/router/lash"
)

// manyLanes is the LASH engine. Whether a mix of tables is safe depends on the levels, so it orders its own waves.
type manyLanes struct{}

// A relevelling is a draft's waves, and among them the moment at which its levels take over.
type relevelling struct {
	waves.Schedule
	at            int // waves that go before that moment; they only drop
	before, after fabric.SLs
	rows          events.SLs
	pairs         [][2]events.GUID
}

type lashPlanner func(live, g *fabric.Graph, held fabric.Routes, ledger lash.Ledger, budget int) (*lash.Change, error)

// renew routes as if the drained cables were gone, and then orders the waves for the traffic that is still on them.
func renew(live, g *fabric.Graph, held fabric.Routes, ledger lash.Ledger, budget int) (*lash.Change, error) {
	change, err := lash.Renew(g, held, ledger, budget)
	if err == nil && live != g {
		change.Reschedule(live, held, ledger)
	}
	return change, err
}

func (e manyLanes) route(j *job) (*draft, error) {
	d, err := e.propose(j, renew)
	if err == nil {
		d.routing.Renewed = j.state.Seq
	}
	return d, err
}

func (e manyLanes) repair(j *job) (*draft, error) { return e.propose(j, lash.Repair) }

func (manyLanes) propose(j *job, plan lashPlanner) (*draft, error) {
	was := j.state.Routing
	ledger := lash.Ledger{Rows: j.state.SLs, Dormant: was.Dormant, Spare: was.Spare}
	if len(ledger.Rows) == 0 && j.running {
		ledger = lash.OneVL(j.Graph)
	}
	held, hush := j.withoutSilent()
	budget := j.laneBudget()
	if was.Engine == events.LASH && j.state.Rebalance <= j.state.Settled {
		budget = min(max(budget, was.Lanes), j.laneLimit()) // connections keep their levels
	}
	if budget == 0 {
		return nil, errors.New("some link has only one VL, and under LASH multicast needs one of its own")
	}
	change, err := plan(j.Start.Graph, j.Graph, held, ledger, budget)
	if err != nil && budget < j.laneLimit() {
		return nil, fmt.Errorf("%w, since multicast needs a VL of its own", err)
	}
	if err != nil {
		return nil, err
	}
	r := j.relevelling(hush, change)
	for _, pair := range change.Relevelled {
		r.pairs = append(r.pairs, [2]events.GUID{j.Graph.Switches[pair.A].GUID, j.Graph.Switches[pair.B].GUID})
	}
	notes := append(j.relevelNotes(r.pairs), j.rebalanceNotes(change)...)
	if change.Cornered {
		notes = append(notes, "no repair fits the VLs, so the routes are fresh ones, and paths that work have moved")
	}
	return &draft{relevelling: r, notes: notes, routing: &events.Routing{
		Engine: events.LASH, Why: was.Why, Lanes: max(1, change.VLs), Lists: digest(j.state.Config), Renewed: was.Renewed,
		Dormant: change.Ledger.Dormant, Spare: change.Ledger.Spare, GroupLevel: j.groupLevel(max(1, change.VLs)),
	}}, nil
}

func (j *job) relevelling(hush fabric.Wave, change *lash.Change) *relevelling {
	r := &relevelling{before: change.Before, after: change.SLs, rows: change.Ledger.Rows}
	r.Waves = slices.DeleteFunc([]fabric.Wave{hush, change.Drop}, func(w fabric.Wave) bool { return len(w) == 0 })
	r.at, r.Activate, r.Waves, r.Stopped = len(r.Waves), len(r.Waves), append(r.Waves, change.Waves...), change.Paused
	if !j.running {
		r.Activate = len(r.Waves)
	}
	return r
}

func (j *job) relevelNotes(pairs [][2]events.GUID) []string {
	if len(pairs) == 0 {
		return nil
	}
	t := j.state.Topology
	return []string{fmt.Sprintf("%d pairs of switches change service level, such as %s and %s: connections between their hosts "+
		"keep the old level, on which they can deadlock, until they are opened again", len(pairs), t.Name(pairs[0][0]), t.Name(pairs[0][1]))}
}

// rebalanceNotes says what fresh routes would do better.
func (j *job) rebalanceNotes(change *lash.Change) (notes []string) {
	if change.Afresh {
		return nil
	}
	lanes, detours := change.Surplus(j.Graph, j.laneBudget())
	if change.Unmoved > 0 {
		notes = append(notes, fmt.Sprintf("%d entries stay as they are, since moving them would stop traffic for a moment: "+
			"`rebalance` would restore the best paths", change.Unmoved))
	} else if detours {
		notes = append(notes, "the grid is whole, but some paths are longer than fresh ones: `rebalance` would shorten them, and may change levels")
	}
	if lanes > 0 {
		notes = append(notes, fmt.Sprintf("the grid is whole, but is on %d lanes where fresh routes take %d: "+
			"`rebalance` would free the rest, and change levels", change.VLs, change.VLs-lanes))
	}
	return notes
}

// laneBudget is what routes may take and leave a lane to multicast. A topology file has no multicast.
func (j *job) laneBudget() int {
	if portLanes(j.state.Topology) == 0 {
		return j.laneLimit()
	}
	return min(j.laneLimit(), int(j.groupLevel(1)))
}

// laneLimit is the fewest lanes that any link has, or the configuration's limit if that is lower.
func (j *job) laneLimit() int {
	const usual = 8 // for a topology file, which does not say
	asked, links := j.state.Config.Lanes, portLanes(j.state.Topology)
	return min(cmp.Or(asked, links, usual), cmp.Or(links, asked, usual))
}

// withoutSilent returns the held tables less the entries that lead into silent ports, and the wave that drops those.
func (j *job) withoutSilent() (held fabric.Routes, wave fabric.Wave) {
	if j.Silent == nil {
		return j.Held, nil
	}
	for s, table := range j.Held {
		edit := fabric.Edit{Switch: fabric.Switch(s)}
		for lid, port := range table {
			if j.Silent.Has(edit.Switch, port) {
				edit.Runs = edit.Runs.Add(events.LID(lid), events.NoRoute)
			}
		}
		held = append(held, slices.Clone(table).Write(edit.Runs))
		if len(edit.Runs) > 0 {
			wave = append(wave, edit)
		}
	}
	return held, wave
}

// prove passes the waves and the change of levels through a gate.
func (r *relevelling) prove(j *job) error {
	_, err := j.beside(nil, r.before, r.pass)
	return err
}

func (r *relevelling) pass(gate *verify.Gate) error {
	if err := pass(gate, r.Waves[:r.at]); err != nil {
		return err
	}
	if err := gate.ChangeSLs(r.after); err != nil {
		return err
	}
	if err := pass(gate, r.Waves[r.at:]); err != nil {
		return err
	}
	return gate.Complete()
}
