package subnet_test

import (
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

func TestARestartedSwitchForwardsNothingWhateverWasReadFromItsPeer(t *testing.T) {
	s := subnet.New()
	n := s.Add(mad.NodeInfo{GUID: 1, Type: mad.TypeOf(events.Switch), PortCount: 1})
	n.Info = mad.SwitchInfo{LinearFDBCap: 0xc000, LinearFDBTop: 0xffff}
	n.Ports[1].Peer = &s.Add(mad.NodeInfo{GUID: 2, Type: mad.TypeOf(events.Host), PortCount: 1}).Ports[1]
	n.Ports[1].Peer.Info.State = mad.Active
	for state, want := range map[mad.PortState]events.LID{mad.Init: 0, mad.Armed: events.MaxLID} {
		n.Ports[1].Info.State = state
		top := n.ValidInfo().LinearFDBTop
		if top != want {
			t.Errorf("with its port in state %d, the top is to be %#x", state, top)
		}
	}
}
