package program

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// blocksPerCall bounds one call of ApplyTrees, so that other work gets its turn.
const blocksPerCall = 256

// ApplyTrees writes some of the multicast trees that are pending, and returns the event that says so. It stops as
// soon as it is interrupted, since a Set that went down a dead cable would hold up a repair until its timeout.
func (pr *Programmer) ApplyTrees(interrupted func() bool) (*events.TreesApplied, error) {
	c := &pr.config
	pending := c.State.Multicast.Pending
	applied := &events.TreesApplied{Trees: pending.Seq}
	queue := bySwitch(firstBlocks(pending.Wave()))
	var running []events.GUID
	for len(queue)+len(running) > 0 && !interrupted() {
		for ; len(queue) > 0 && len(running) < c.MADs.Window; queue = queue[1:] {
			guid := queue[0][0].Switch
			running = append(running, guid)
			applied.Branches += len(queue[0])
			writeMFT(c, queue[0], func(err error) {
				running = slices.DeleteFunc(running, func(g events.GUID) bool { return g == guid })
				if err != nil {
					applied.Unsure, applied.Why = append(applied.Unsure, guid), err.Error()
					c.Logger.Warn("a switch did not take its MFT", "switch", c.State.Topology.Name(guid), "why", err)
				}
			})
		}
		if err := c.MADs.Advance(); err != nil {
			return nil, err
		}
	}
	c.MADs.Drop()
	applied.Unsure = append(applied.Unsure, running...)
	slices.Sort(applied.Unsure)
	return applied, nil
}

// firstBlocks returns the entries for one call.
func firstBlocks(entries []events.MFTEntry) []events.MFTEntry {
	for i, blocks := 1, 1; i < len(entries); i++ {
		a, b := entries[i-1], entries[i]
		if a.Switch != b.Switch || mad.MFTBlockOf(a.MLID) != mad.MFTBlockOf(b.MLID) {
			blocks++
			if blocks > blocksPerCall {
				return entries[:i]
			}
		}
	}
	return entries
}
