package ethernet

import (
	"bytes"
	"net/netip"
	"reflect"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

func FuzzHostRequest(f *testing.F) {
	four := events.Pair{From: netip.MustParseAddr("10.0.0.1"), To: netip.MustParseAddr("10.0.1.1")}
	six := events.Pair{From: netip.MustParseAddr("fd00::1"), To: netip.MustParseAddr("fd00::2")}
	sample := HostRequest{
		Session: 1 << 63, Number: 2, Hello: &Hello{Found: []netip.Addr{six.From}, File: true}, More: true,
		InUse:  []ethernet.Connection{{ID: 1 << 63, Job: "a", User: "me", Pair: four, Port: 65535}},
		Asks:   []ethernet.Connection{{ID: 2, Job: "b", Pair: six}, {ID: 3, Job: "b", Pair: four}},
		Closed: []events.ConnectionID{4, 5, 6},
	}
	packed, _ := sample.MarshalBinary()
	var read HostRequest
	if err := read.UnmarshalBinary(packed); err != nil || !reflect.DeepEqual(read, sample) {
		f.Fatalf("%v comes back as %v: %v", sample, read, err)
	}
	for _, r := range []HostRequest{
		{Closed: make([]events.ConnectionID, MostPerRequest+1)},
		{Hello: &Hello{Found: make([]netip.Addr, longestHello)}},
	} {
		if long, _ := r.MarshalBinary(); read.UnmarshalBinary(long) == nil {
			f.Fatalf("a request of %d bytes is read", len(long))
		}
	}
	for n := range packed {
		f.Add(packed[:n+1])
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var first, second HostRequest
		if first.UnmarshalBinary(packed) != nil {
			return
		}
		once, _ := first.MarshalBinary()
		err := second.UnmarshalBinary(once)
		twice, _ := second.MarshalBinary()
		if err != nil || !bytes.Equal(once, twice) {
			t.Errorf("%v comes back as %v: %v", first, second, err)
		}
	})
}
