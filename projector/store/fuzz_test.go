package store

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

func releasedLog(t testing.TB) (log []events.Event) {
	script, err := txtar.ParseFile("../../e2e/testdata/format-1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for event, err := range stream.Exported("log", bytes.NewReader(script.Files[0].Data)) {
		if err != nil {
			t.Fatal(err)
		}
		log = append(log, event)
	}
	return log
}

var jsonValue = regexp.MustCompile(`"0x[0-9a-f]{16}"|\b\d+\b|\[[^\[\]]*\]|\{[^{}]*\}`)

// An event that decodes but makes no sense stays in the log for good, so it must not stop the fold or the index.
func FuzzNonsenseInAnEvent(f *testing.F) {
	log := releasedLog(f)
	f.Add(uint(1), uint(4), "0")
	f.Fuzz(func(t *testing.T, which, where uint, value string) {
		log := slices.Clone(log)
		changed := &log[which%uint(len(log))]
		values := jsonValue.FindAllIndex(changed.Data, -1)
		at := values[where%uint(len(values))]
		changed.Data, changed.Body = slices.Concat(changed.Data[:at[0]], []byte(value), changed.Data[at[1]:]), nil
		if err := changed.Decode(); err != nil {
			t.Fatal(err)
		}
		state := projector.NewState()
		chronicle := history.NewRecorder(state)
		for _, event := range log {
			for _, record := range slices.Concat(chronicle.Apply(event), chronicle.Unfinished()) {
				if _, err := json.Marshal(record.Measure(nil)); err != nil {
					t.Fatal(err)
				}
			}
			if status := state.Status(); status.Seq != event.Seq {
				t.Fatalf("the fold is at %d after event %d", status.Seq, event.Seq)
			}
		}
	})
}
