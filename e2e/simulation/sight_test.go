package simulation

import (
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// addSightFigures adds those of what is out of sight: host ports, the LFTs that the state has, and since the last
// run began the bytes of events, and the pairs that incidents count.
func (s *story) addSightFigures(figures map[string]int) {
	state := s.bridge.State
	figures["lfts"], figures["unknown"] = len(state.LFTs), 0
	figures["duplicates"] = len(projector.Duplicates(state.Topology))
	if unknown := state.Status().Unknown; unknown != nil {
		figures["unknown"] = unknown.Hosts
	}
	add := func(size int, impact history.Impact) {
		figures["bytes"] += size
		figures["pairs-lost"] += impact.Lost
		figures["pairs-cut"] += impact.Affected + impact.Interrupted
		figures["pairs-moved"] += impact.Moved
		figures["pairs-unknown"] += impact.Unknown
	}
	add(0, history.Impact{})
	chronicle := history.NewRecorder(projector.NewState())
	for i, event := range s.log {
		closed := chronicle.Apply(event)
		if i < s.before["events"] {
			continue
		}
		add(len(event.Data), history.Impact{})
		for _, record := range closed {
			add(0, record.Measure(nil).Impact)
		}
	}
}
