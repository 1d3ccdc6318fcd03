package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Decided is what the router decided.
type Decided struct {
	LIDs        AssignedLIDs
	Routing     events.Routing
	Plan        Progress
	Quarantined Quarantined
}

// DecidedLID is the fabric.Addresses that the router gave out.
func (d *Decided) DecidedLID(port *events.PortStatus) fabric.Range {
	given := d.LIDs[port.PortID]
	return fabric.Range{LID: given.LID, LMC: given.LMC}
}

func (d *Decided) adopt(plan *events.Plan, seq events.Seq, observed *Observed) {
	d.Plan = Progress{Plan: plan, Seq: seq, Live: !plan.Refused}
	if plan.Refused {
		return
	}
	if plan.Routing != nil {
		d.Routing = *plan.Routing
	}
	d.LIDs.assign(plan.LIDs, observed)
}

// Progress is the latest plan and how far it came.
type Progress struct {
	*events.Plan // nil before the first
	Seq          events.Seq
	Done         events.Wave // waves acknowledged
	Live         bool        // the bridge has more of it to apply
}

func (p *Progress) awaits(applied *events.Applied) bool {
	return p.Live && applied.Plan == p.Seq && applied.Wave == p.Done+1
}

// written returns the LFT entries of a wave. Blocks that failed keep their old entries until the bridge has read them.
func (p *Progress) written(applied *events.Applied) []events.TableChange {
	if !p.awaits(applied) {
		return nil
	}
	changes, failed := p.TablesOf(applied.Wave), failuresOf(applied)
	for i, change := range changes {
		if blocks := failed[events.PortID{Node: change.Switch}]; len(blocks) > 0 {
			changes[i].Runs = withoutBlocks(change.Runs, blocks)
		}
	}
	return slices.DeleteFunc(changes, func(change events.TableChange) bool { return len(change.Runs) == 0 })
}

// settle ends a plan that has no waves left, and lets go of its writes, which are large.
func (p *Progress) settle(marks *Marks) {
	if int(p.Done) == len(p.Waves) {
		done := *p.Plan
		done.Tables, done.LIDs, done.VLs, done.Levels, done.Relevelled = nil, nil, nil, nil, nil
		p.Plan, p.Live, marks.Settled = &done, false, done.Basis
	}
}

// failures are the ports at which a wave failed, with the LFT blocks that a switch did not acknowledge.
type failures map[events.PortID][]events.LFTBlock

func failuresOf(applied *events.Applied) failures {
	failed := failures{}
	for _, exception := range applied.Exceptions {
		failed[exception.PortID] = exception.Blocks
	}
	return failed
}

func (f failures) at(port events.PortID) bool {
	_, failed := f[port]
	return failed
}

func withoutBlocks(runs events.Runs, blocks []events.LFTBlock) (rest events.Runs) {
	for lid, port := range runs.All() {
		if _, listed := slices.BinarySearch(blocks, lid.Block()); !listed {
			rest = rest.Add(lid, port)
		}
	}
	return rest
}
