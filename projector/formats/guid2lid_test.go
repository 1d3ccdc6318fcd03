package formats

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

const someLIDs = "0x0000000000000a01 0x0004 0x0007\n\n0x0000000000000b00 0x00ab 0x00ab\n\n"

func TestGUID2LID(t *testing.T) {
	want := []events.KnownLID{{Port: 0xa01, LID: 4, LMC: 2}, {Port: 0xb00, LID: 0xab}}
	if got := printed(t, func(w io.Writer) error { return WriteGUID2LID(w, want) }); got != someLIDs {
		t.Errorf("wrote\n%s", got)
	}
	texts := saved(someLIDs)
	texts["by hand"] = "# ours\n0XA01\t4  7 # n1\n0000000000000b00 171 0xAB"
	for name, text := range texts {
		if got, err := LoadGUID2LID(file(t, text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		"none":                                "f: no line of it fits",
		someLIDs + "0xc00 0x0010":             "f:5: expected a port's GUID and",
		"0xc00 0x0000000000000001":            "f:1: expected a port's GUID and",
		"0xc00 1 1 1":                         "f:1: expected a port's GUID and",
		"0xc00 0x10000 0x10000":               "f:1: expected a port's GUID and",
		"0xcOO 1 1":                           `f:1: "0xcOO" is not a GUID`,
		"0xc00 0x0010 0x00":                   "f:1: a port has 1, 2, 4",
		"0xc00 4 6":                           "f:1: a port has 1, 2, 4",
		"0xc00 256 511":                       "f:1: a port has 1, 2, 4",
		strings.Repeat("0xc00 1 1\n", 50_000): "f:49152: more ports than the limit",
	} {
		_, err := readGUID2LID(from(text))
		wantError(t, err, want)
	}
}

func FuzzGUID2LID(f *testing.F) {
	f.Add(someLIDs)
	f.Fuzz(func(t *testing.T, text string) {
		lids, err := readGUID2LID(from(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("%v does not name the file", err)
			}
			return
		}
		again, err := readGUID2LID(from(printed(t, func(w io.Writer) error { return WriteGUID2LID(w, lids) })))
		if err != nil || !slices.Equal(again, lids) {
			t.Errorf("%v came back as %v, %v", lids, again, err)
		}
	})
}
