package hwbridge

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// blocksInTurn bounds one turn of writing trees, during which hosts' queries wait.
const blocksInTurn = 256

// graft writes a little of the multicast tables that were decided. A trap ends the turn at once, since a write
// that went down a dead cable would hold up the repair until its timeout.
func (b *Bridge) graft() (more bool, err error) {
	pending := b.State.Multicast.Pending
	if !pending.Live() || !b.rules() || b.traps.hinted() {
		return false, nil
	}
	applied := &events.TreesApplied{Trees: pending.Seq}
	var running []events.GUID
	for queue := bySwitch(firstBlocks(pending.Wave())); len(queue)+len(running) > 0 && !b.traps.hinted(); {
		for ; len(queue) > 0 && len(running) < b.exchange.window; queue = queue[1:] {
			guid := queue[0][0].Switch
			running, applied.Branches = append(running, guid), applied.Branches+len(queue[0])
			b.writeBranches(queue[0], func(err error) {
				running = slices.DeleteFunc(running, func(g events.GUID) bool { return g == guid })
				if err != nil {
					applied.Unsure, applied.Why = append(applied.Unsure, guid), err.Error()
					b.Logger.Warn("a switch did not take its multicast table", "switch", b.State.Topology.Name(guid), "why", err)
					b.sweepSoon()
				}
			})
		}
		if err := b.exchange.advance(); err != nil {
			return false, err
		}
	}
	b.exchange.drop()
	applied.Unsure = append(applied.Unsure, running...)
	slices.Sort(applied.Unsure)
	err = b.publish(pending.Seq, applied)
	return b.State.Multicast.Pending.Live(), err
}

// firstBlocks returns the branches of one turn.
func firstBlocks(branches []events.MFTEntry) []events.MFTEntry {
	for i, blocks := 1, 1; i < len(branches); i++ {
		a, b := branches[i-1], branches[i]
		if a.Switch != b.Switch || mad.MFTBlockOf(a.MLID) != mad.MFTBlockOf(b.MLID) {
			blocks++
			if blocks > blocksInTurn {
				return branches[:i]
			}
		}
	}
	return branches
}

func bySwitch(branches []events.MFTEntry) (runs [][]events.MFTEntry) {
	for len(branches) > 0 {
		other := slices.IndexFunc(branches, func(b events.MFTEntry) bool { return b.Switch != branches[0].Switch })
		n := cmp.Or(max(other, 0), len(branches))
		runs, branches = append(runs, branches[:n]), branches[n:]
	}
	return runs
}

// awaitsTrees says whether the router is about to decide on multicast. Not every join needs a decision.
func (b *Bridge) awaitsTrees() bool {
	return b.Now().Sub(b.State.Multicast.Asked) < idleWait && !b.traps.hinted()
}

func (w *wave) hushMulticast(step events.Step) error {
	return each(w.exchange, bySwitch(w.State.Multicast.PausedEntries(w.State.Topology, step)), func(branches []events.MFTEntry, done func()) {
		own := &w.view.devices[branches[0].Switch].ports[0]
		finish := func(err error) {
			if err != nil {
				w.except(own, nil, err)
			}
			done()
		}
		if w.abandoned() {
			finish(errNotSent)
			return
		}
		w.writeBranches(branches, finish)
	})
}
