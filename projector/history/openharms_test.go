package history_test

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestANewAdapterHealsOnlyUnderTheOldName(t *testing.T) {
	for name, heals := range map[string]bool{"host00003": true, "another": false} {
		whole := shapes.Tree2(2, 2, 2, 1)
		s := newStory(t, whole)
		s.heal(s.cut("host00003"))
		old, _ := whole.Find("host00003")
		adapter, port, socket := old.Node, old.Ports[1], *whole.Port(old.Ports[1].Peer)
		adapter.GUID, adapter.Description = 0xabc0, name
		port.Node, port.GUID, socket.Peer.Node = adapter.GUID, adapter.GUID+1, adapter.GUID
		s.heal(s.add(0, &events.Observation{Nodes: []events.Node{adapter}, Ports: []events.PortStatus{port, socket}}))

		lasting, records := history.OpenHarms{}, s.records(0)
		for _, record := range records {
			lasting.Close(record)
		}
		if harms := lasting[records[1].ID]; len(harms) != 1 || (harms[0].EndedBy == records[2].ID) != heals {
			t.Errorf("with an adapter called %s the harms are %+v", name, harms)
		}
	}
}
