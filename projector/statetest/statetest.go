// Package statetest compares states in tests.
package statetest

import (
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

var options = cmp.Options{
	// A snapshot does not tell a nil slice from an empty one.
	cmpopts.EquateEmpty(),
	// The router pads LFTs with entries that route nothing, and gives a blank one to a switch that has none.
	cmp.FilterValues(func(a, b fabric.LFTs) bool { return len(a)+len(b) > 0 }, cmp.Transformer("routed", routed)),
	// Most of a state is ports and the entries of a plan, for which reflection is slow.
	cmp.Comparer(func(a, b events.Run) bool { return a.First == b.First && slices.Equal(a.Ports, b.Ports) }),
	cmp.Comparer(func(a, b events.PortStatus) bool { return a == b }),
}

// Diff compares every field of two states, and returns "" if they are the same.
func Diff(want, got *projector.State) string { return cmp.Diff(want, got, options) }

// routed returns each LFT up to its last route, and leaves out those that have none.
func routed(lfts fabric.LFTs) map[events.GUID]string {
	trimmed := map[events.GUID]string{}
	for guid, lft := range lfts {
		for len(lft) > 0 && lft[len(lft)-1] == events.NoRoute {
			lft = lft[:len(lft)-1]
		}
		if len(lft) > 0 {
			trimmed[guid] = string(lft)
		}
	}
	return trimmed
}
