package formats

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

const (
	someGUIDs = "# spines, not 0xd00\n0x0000000000000c00\n0XB00 # was 0xe00\n0000000000000a00 n1\n0xc00\n"
	someSLs   = "0x0000000000000a00 3 0\n0x0000000000000a00 3 2\n0x0000000000000a00 4 1\n"
)

func TestLoadGUIDs(t *testing.T) {
	for name, text := range saved(someGUIDs) {
		if got, err := LoadGUIDs(file(t, text)); err != nil || !slices.Equal(got, []events.GUID{0xc00, 0xb00, 0xa00}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		"spine1\n":             "f: no line of it fits",
		"0xb00\n0xcOO\n":       `f:2: "0xcOO" is not a GUID`,
		"0x10002c90200000020":  "f:1: \"0x1",
		"783960380559":         "f:1: \"783",
		"0002:c902:0000:0020":  "f:1: \"0002:",
		"spine 0xc00":          `f:1: "spine" is not a GUID`,
		"0xb00 0xc00 # spines": "f:1: more than one GUID",
	} {
		_, err := readGUIDs(from(text))
		wantError(t, err, want)
	}
}

func TestWriteSLs(t *testing.T) {
	topology := parse(t, plain)
	g := fabric.NewGraph(topology, fabric.HeldLID)
	got := printed(t, func(w io.Writer) error { return WriteSLs(w, topology, g, fabric.SLs{{0, 1}, {2, 1}}) })
	if got != someSLs {
		t.Errorf("got\n%s", got)
	}
}

func TestLoadSLs(t *testing.T) {
	topology := parse(t, plain)
	want := verify.NewPathSLs(fabric.NewGraph(topology, fabric.HeldLID))
	for s := range fabric.Switch(2) {
		want.Add(s, 3, 0)
		want.Add(s, 3, 2)
		want.Add(s, 4, 1)
	}
	for name, text := range saved(someSLs + "0xa00 900 5\n0xf00 3 5 # not ours\n") {
		if got, err := LoadSLs(file(t, text), topology); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                  "f: the file is empty",
		someSLs + "0xa00 4": "f:4: expected a source",
		"0xa00 4 16":        "f:1: SLs go up to 15",
		"0xf00 4 1":         "f: none of its 1 paths",
	} {
		_, err := readSLs(from(text), topology)
		wantError(t, err, want)
	}
}

func TestWriteOrder(t *testing.T) {
	topology, hosts := parse(t, plain), []events.PortID{{Node: 0xa00, Port: 2}, {Node: 0xa00, Port: 1}}
	got := printed(t, func(w io.Writer) error { return WriteOrder(w, topology, hosts) })
	if want := "0x0004\tn1 mlx5_0\n0x0003\tn1 mlx5_0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantError(t, WriteOrder(io.Discard, topology, []events.PortID{{Node: 0xa00}}), "has no LID")
}

func FuzzLists(f *testing.F) {
	f.Add(someGUIDs)
	f.Add(someSLs)
	topology := parse(f, plain)
	f.Fuzz(func(t *testing.T, text string) {
		guids, guidsErr := readGUIDs(from(text))
		tidied := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(guids), "[]")), "\n")
		if again, _ := readGUIDs(from(tidied)); !slices.Equal(again, guids) {
			t.Errorf("%v came back as %v", guids, again)
		}
		_, slsErr := readSLs(from(text), topology)
		for _, err := range []error{guidsErr, slsErr} {
			if err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("%v does not name the file", err)
			}
		}
	})
}

func FuzzLevelsRoundTrip(f *testing.F) {
	f.Add(uint8(0), uint8(1), uint8(2), uint8(15))
	topology := parse(f, plain)
	g := fabric.NewGraph(topology, fabric.HeldLID)
	f.Fuzz(func(t *testing.T, aa, ab, ba, bb uint8) {
		sl := func(n uint8) events.SL { return events.SL(n % verify.SLCount) }
		sls, want := fabric.SLs{{sl(aa), sl(ab)}, {sl(ba), sl(bb)}}, verify.NewPathSLs(g)
		for s := range fabric.Switch(2) { // the one host is on both switches, so each has the SLs of both
			for _, row := range sls {
				want.Add(s, 3, row[0])
				want.Add(s, 4, row[1])
			}
		}
		text := printed(t, func(w io.Writer) error { return WriteSLs(w, topology, g, sls) })
		if got, err := readSLs(from(text), topology); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v came back from\n%s\nas %v, %v", sls, text, got, err)
		}
	})
}
