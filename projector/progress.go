package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Progress is a plan and how far it came.
type Progress struct {
	*events.Plan // nil before the first
	Seq          events.Seq
	Done         events.Wave // waves acknowledged
	MFTsDone     int         // MFT entries of the next wave that are acknowledged
	Live         bool        // the bridge has more of it to apply

	// Background marks a plan of only MFT writes. It gives way to all other work, and convergence does not wait for it.
	Background bool
}

// An Ack says that devices took the next wave of a plan, but for its exceptions.
type Ack struct {
	events.Applied
	MFTEntries int // how many were sent; only a background plan may leave some for the next Ack
}

// Step returns what the next wave of a live plan does.
func (p *Progress) Step() events.Step { return p.Waves[p.Done] }

// NextMFTs returns the MFT entries that the next wave has yet to write.
func (p *Progress) NextMFTs() []events.MFTEntry {
	if !p.Live {
		return nil
	}
	for _, change := range p.MFTs {
		if change.Wave == p.Done+1 {
			return change.Entries[p.MFTsDone:]
		}
	}
	return nil
}

// outdates says whether a plan with this basis was made in ignorance of what this one writes.
func (p *Progress) outdates(basis events.Seq) bool { return p.Live || basis < p.Seq }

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

// advance moves on by an Ack. An exception ends the plan, since each wave is safe only after all of the one before.
// No wave follows a graft, so that goes on.
func (p *Progress) advance(ack Ack) {
	switch {
	case len(ack.Exceptions) > 0 && p.Step() != events.GraftMFTs:
		p.Live = false
	case ack.MFTEntries < len(p.NextMFTs()):
		p.MFTsDone += ack.MFTEntries
	default:
		p.Done, p.MFTsDone = p.Done+1, 0
	}
}

// settle ends a plan that has no waves left, and lets go of its writes, which are large.
func (p *Progress) settle(marks *Marks) {
	if !p.Live || int(p.Done) < len(p.Waves) {
		return
	}
	done := *p.Plan
	done.Tables, done.MFTs, done.LIDs, done.VLs, done.Levels, done.Relevelled = nil, nil, nil, nil, nil, nil
	done.PKeys, done.Revoked = nil, nil
	p.Plan, p.Live = &done, false
	if !p.Background {
		marks.Settled = done.Basis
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
