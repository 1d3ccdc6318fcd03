package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// LFTChanges returns the entries that switches hold anew by the next event: those that the bridge read,
// or those of a wave. Blocks in doubt keep their old entries until the bridge has read them.
func (s *State) LFTChanges(event events.Event) []events.TableChange {
	if seen, ok := event.Body.(*events.Observation); ok {
		return seen.Tables
	}
	applied, ok := event.Body.(*events.Applied)
	if !ok || !s.Plan.awaits(applied) {
		return nil
	}
	changes, failed := s.Plan.TablesOf(applied.Wave), failures(applied)
	for i, change := range changes {
		if doubtful := failed[events.PortID{Node: change.Switch}]; len(doubtful) > 0 {
			changes[i].Runs = without(change.Runs, doubtful)
		}
	}
	return slices.DeleteFunc(changes, func(change events.TableChange) bool { return len(change.Runs) == 0 })
}

func (p Progress) awaits(applied *events.Applied) bool {
	return p.Live && applied.Plan == p.Seq && applied.Wave == p.Done+1
}

func failures(applied *events.Applied) map[events.PortID][]events.LFTBlock {
	failed := map[events.PortID][]events.LFTBlock{}
	for _, exception := range applied.Exceptions {
		failed[exception.PortID] = exception.Blocks
	}
	return failed
}

func without(runs events.Runs, blocks []events.LFTBlock) (rest events.Runs) {
	for lid, port := range runs.All() {
		if _, listed := slices.BinarySearch(blocks, lid.Block()); !listed {
			rest = rest.Add(lid, port)
		}
	}
	return rest
}
