package statetest

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func TestDiffOverlooksOnlyPadding(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*projector.State)
		differs bool
	}{
		"a blank LFT": {func(s *projector.State) { s.LFTs[1] = fabric.BlankLFT(64) }, false},
		"a route":     {func(s *projector.State) { s.LFTs[1] = fabric.LFT{events.NoRoute, 1} }, true},
		"a drain":     {func(s *projector.State) { s.Drained[events.PortID{Node: 1}] = 1 }, true},
		"a mark":      {func(s *projector.State) { s.Marks.Raised[0] = 1 }, true},
		"a finding":   {func(s *projector.State) { s.Finding = &events.Finding{} }, true},
	} {
		changed := projector.NewState()
		c.change(changed)
		diff := Diff(projector.NewState(), changed)
		if (diff != "") != c.differs {
			t.Errorf("%s gives %q", name, diff)
		}
	}
}
