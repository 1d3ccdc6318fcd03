package ethernet

import (
	"encoding/base64"
	"net/netip"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

func FuzzConnectionList(f *testing.F) {
	four := events.Pair{From: netip.MustParseAddr("10.0.0.1"), To: netip.MustParseAddr("10.0.1.1")}
	six := events.Pair{From: netip.MustParseAddr("fd00::1"), To: netip.MustParseAddr("fd00::2")}
	sample := ConnectionList{{ID: 1 << 63, Job: "a", User: "me", Pair: four, Port: 65535}, {ID: 2, Job: "b", Pair: six}}
	text, _ := sample.MarshalText()
	var read ConnectionList
	if err := read.UnmarshalText(text); err != nil || !slices.Equal(read, sample) {
		f.Fatalf("%v comes back as %v: %v", sample, read, err)
	}
	packed, _ := base64.StdEncoding.DecodeString(string(text))
	for n := range packed {
		f.Add(packed[:n+1])
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var first, second ConnectionList
		if first.UnmarshalText(base64.StdEncoding.AppendEncode(nil, packed)) != nil {
			return
		}
		text, _ := first.MarshalText()
		if err := second.UnmarshalText(text); err != nil || !slices.Equal(first, second) {
			t.Errorf("%v comes back as %v: %v", first, second, err)
		}
	})
}
