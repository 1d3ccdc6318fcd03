package projector

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

func askPort(action events.PortAction, id events.PortID) *events.PortChange {
	return &events.PortChange{Action: action, Ports: []events.PortID{id}}
}

// aboutToDisable returns a state in which a port is drained, and the plan that the router then makes.
func aboutToDisable(t *testing.T) (*State, events.PortID, *events.Plan) {
	s, cable := settled(t)
	feed(s, askPort(events.DisablePort, cable[0]))
	feed(s, &events.Plan{Basis: s.Seq})
	writes := []events.PortWrite{{PortID: cable[0], Action: events.DisablePort}}
	return s, cable[0], &events.Plan{Basis: s.Seq, Waves: []events.Step{events.SetPorts}, Ports: writes}
}

func seenDisabled(id events.PortID) *events.Observation {
	return &events.Observation{Ports: []events.PortStatus{{PortID: id, Disabled: true}}}
}

func TestAnEnableThatOvertakesThePlanOfADisableMakesItVoid(t *testing.T) {
	s, id, plan := aboutToDisable(t)
	feed(s, askPort(events.EnablePort, id), plan)
	if s.UnderWay() != nil {
		t.Fatal("the port is disabled all the same")
	}
}

func TestAnEnableOutlastsADisableThatIsBeingWritten(t *testing.T) {
	for at := range 2 {
		s, id, plan := aboutToDisable(t)
		feed(s, plan)
		bodies := []events.Body{askPort(events.EnablePort, id), &events.Applied{Plan: s.Seq, Wave: 1}}
		feed(s, bodies[at], bodies[1-at], seenDisabled(id))
		if request := s.Maintenance.Ports[id]; request.Action != events.EnablePort || request.Done {
			t.Errorf("the port stays disabled, with the request %+v", request)
		}
	}
}

func TestADisableOfADisabledPortCountsAsTaken(t *testing.T) {
	s, cable := settled(t)
	feed(s, seenDisabled(cable[0]), askPort(events.DisablePort, cable[0]))
	if !s.Maintenance.Ports[cable[0]].Done {
		t.Fatal("a reboot of its switch would let its link be activated")
	}
}

func TestAReplacedAdaptersSecondPortComesBackWithoutItsPartitions(t *testing.T) {
	const old, next, tenant = events.GUID(0x1000), events.GUID(0x2000), events.PKey(5)
	adapter := func(guid events.GUID, port events.Port) *events.Observation {
		id := events.PortID{Node: guid, Port: port}
		return &events.Observation{
			Nodes: []events.Node{{GUID: guid, Kind: events.Host, PortCount: 2}},
			Ports: []events.PortStatus{{PortID: id, GUID: guid + events.GUID(port)}},
		}
	}
	for _, putBack := range []bool{false, true} {
		s, _ := settled(t)
		members := []events.Member{{Port: old + 2, Full: true}}
		feed(s, &events.Config{Partitions: append(OpenPartitions(), events.Partition{Key: tenant, Members: members})})
		second := events.PortID{Node: old, Port: 2}
		s.LIDs[second] = events.KnownLID{Port: old + 2, LID: 9}
		feed(s, &events.Replace{Old: old, New: next}, adapter(next, 1))
		if putBack {
			feed(s, &events.Replace{Old: next, New: old}, &events.Observation{Gone: []events.GUID{next}})
		}
		feed(s, adapter(old, 2))
		if has := PKeyTable(s.PKeys().Keys(events.Host, s.Topology.Port(second))).Has(tenant); has != putBack {
			t.Errorf("put back by a command: %t; it has the tenant's PKey: %t", putBack, has)
		}
	}
}
