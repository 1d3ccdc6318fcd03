package projector_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func TestAForkKeepsItsLFTsWhileAStateWithAPoolGoesOn(t *testing.T) {
	s, own := projector.NewState(), projector.OwnLFTs{}
	s.LFTs[1] = fabric.LFT{events.NoRoute, 1}
	projector.ShareLFTs(s, new(fabric.LFTPool))
	fork := own.Fork(s)
	change := events.TableChange{Switch: 1, Runs: events.Runs{}.Add(1, 2)}
	event := events.Event{Seq: 1, Body: &events.Observation{Tables: []events.TableChange{change}}}
	own.Prepare(s, event)
	s.Apply(event)
	if have := []events.Port{fork.LFTs[1].Port(1), s.LFTs[1].Port(1)}; !slices.Equal(have, []events.Port{1, 2}) {
		t.Errorf("the fork and the state send LID 1 to ports %v", have)
	}
}
