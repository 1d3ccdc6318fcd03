package fabric_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func TestAFoldThatLagsKeepsItsOwnLFTAndThenSharesAgain(t *testing.T) {
	var pool fabric.LFTPool
	write := func(seq events.Seq, held fabric.LFT) fabric.LFT {
		runs := events.Runs{}.Add(events.LID(seq%2), events.Port(seq))
		return pool.Write(seq, held, events.TableChange{Switch: 1, Runs: runs})
	}
	first := write(1, nil)
	ahead, behind := write(3, write(2, first)), write(2, first)
	for _, c := range [][2]fabric.LFT{{first, {events.NoRoute, 1}}, {behind, {2, 1}}, {ahead, {2, 3}}} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("have %v, want %v", c[0], c[1])
		}
	}
	if caughtUp := write(3, behind); &caughtUp[0] != &ahead[0] {
		t.Error("two folds at one event hold the LFT twice")
	}
}
