package events_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
)

func TestPackedEntriesComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := rapid.OneOf(rapid.Uint16Max(200), rapid.Uint16Range(uint16(events.MaxLID)-9, uint16(events.MaxLID)))
		lids := rapid.Map(near, func(n uint16) events.LID { return events.LID(n) })
		entries := rapid.MapOf(lids, rapid.Make[events.Port]()).Draw(t, "entries")
		var runs, back events.Runs
		for _, lid := range slices.Sorted(maps.Keys(entries)) {
			runs = runs.Add(lid, entries[lid])
		}
		err := json.Unmarshal(ok(json.Marshal(runs)), &back)
		if err != nil || !maps.Equal(maps.Collect(back.All()), entries) {
			t.Fatalf("%v came back as %v: %v", runs, back, err)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	f.Add(ok(events.Runs{}.Add(1, 2).Add(70, 3).MarshalBinary()))
	f.Add(ok(events.Runs{{First: 9, Ports: []events.Port{1}}, {First: 2, Ports: []events.Port{1}}}.MarshalBinary()))
	f.Fuzz(func(t *testing.T, packed []byte) {
		var runs events.Runs
		if runs.UnmarshalBinary(packed) != nil {
			return
		}
		last := -1
		for lid := range runs.All() {
			if int(lid) <= last || lid > events.MaxLID {
				t.Fatalf("LID %d was accepted behind %d", lid, last)
			}
			last = int(lid)
		}
	})
}
