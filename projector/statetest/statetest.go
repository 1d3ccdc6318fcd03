// Package statetest compares states in tests.
package statetest

import (
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

var options = cmp.Options{
	cmp.FilterPath(plainlySame, cmp.Ignore()),
	cmp.AllowUnexported(projector.Intent{}, projector.Observed{}),
	cmpopts.IgnoreTypes(&projector.PKeys{}), // an index of other fields
	// The router pads LFTs with entries that route nothing, and gives a blank one to a switch that has none.
	cmp.FilterValues(func(a, b fabric.LFTs) bool { return len(a)+len(b) > 0 }, cmp.Transformer("routed", routed)),
}

// Diff compares every field of two states, and returns "" if they are the same.
func Diff(want, got *projector.State) string { return cmp.Diff(want, got, options) }

// plainlySame spares cmp, which is slow, all that is equal. A snapshot does not tell a nil slice from an empty one.
func plainlySame(path cmp.Path) bool {
	a, b := path.Last().Values()
	if !a.IsValid() || !b.IsValid() {
		return false
	}
	bothEmpty := (a.Kind() == reflect.Slice || a.Kind() == reflect.Map) && a.Len()+b.Len() == 0
	return bothEmpty || reflect.DeepEqual(a.Interface(), b.Interface())
}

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
