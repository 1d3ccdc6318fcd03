package subnet_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

func TestARestartedLinkForgetsWhatWasWritten(t *testing.T) {
	s := subnet.New()
	p := &s.Add(mad.NodeInfo{GUID: 1, Type: mad.TypeOf(events.Router), PortCount: 1}).Ports[1]
	s.SetPortInfo(p, mad.PortInfo{State: mad.Active, LID: 5})
	p.PKeys = subnet.PKeyTable{0xffff}
	epoch := p.LinkEpoch
	s.SetPortInfo(p, mad.PortInfo{State: mad.Active, LID: 6})
	if p.PKeys == nil || p.LinkEpoch != epoch || s.ByLID[5] != nil || s.ByLID[6] != p {
		t.Fatalf("after a new LID: %+v", p)
	}
	s.SetPortInfo(p, mad.PortInfo{State: mad.Init, LID: 6})
	if p.PKeys != nil || p.LinkEpoch == epoch {
		t.Fatalf("after a restart: %+v", p)
	}
}

func TestPKeysKeepTheirIndexes(t *testing.T) {
	for _, c := range []struct{ held, keys, want, left subnet.PKeyTable }{
		{ // a new key does not take the place of one that left
			held: subnet.PKeyTable{0xffff, 0x8001, 0x8002, 0},
			keys: subnet.PKeyTable{0xffff, 0x8003, 0x0002},
			want: subnet.PKeyTable{0xffff, 0, 0x0002, 0x8003},
		},
		{ // the default partition always gets a place
			held: subnet.PKeyTable{0x8001, 0x8002},
			keys: subnet.PKeyTable{0x8001, 0x8002, 0x7fff},
			want: subnet.PKeyTable{0x8001, 0x7fff},
			left: subnet.PKeyTable{0x8002},
		},
	} {
		got, left := c.held.Rearranged(c.keys)
		if !slices.Equal(got, c.want) || !slices.Equal(left, c.left) {
			t.Errorf("%v with %v gives %v, and leaves out %v", c.held, c.keys, got, left)
		}
	}
}
