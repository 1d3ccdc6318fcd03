package projector

import (
	"reflect"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func feed(s *State, bodies ...events.Body) {
	for _, body := range bodies {
		s.Apply(events.Event{Seq: s.Seq + 1, Body: body})
	}
}

// settled returns a small fabric with nothing pending, and one of its cables.
func settled(t *testing.T) (*State, fabric.Cable) {
	s := NewState()
	feed(s, &events.Config{}, shapes.Tree2(1, 1, 1, 1).Observation())
	requirePending(t, s, Configured|News|Restart)
	feed(s, &events.Plan{Basis: s.Seq})
	requirePending(t, s, 0)
	return s, fabric.CableAt(s.Topology.Port(s.Topology.Origin))
}

func requirePending(t *testing.T, s *State, want Reasons) {
	t.Helper()
	if got := s.Pending(); got != want || s.Converged() != (want == 0) {
		t.Fatalf("after event %d, %b is pending and not %b; converged: %t", s.Seq, got, want, s.Converged())
	}
}

func TestEachRequestIsAReasonOfItsOwn(t *testing.T) {
	s, cable := settled(t)
	for _, step := range []struct {
		body events.Body
		want Reasons
	}{
		{&events.Quarantine{Held: []events.Verdict{{Cable: cable}}}, Quarantine},
		{&events.Release{Cables: [][2]events.PortID{cable}}, Release},
		{&events.Release{Cables: [][2]events.PortID{cable}}, 0},
		{&events.Drain{Ends: cable[:1]}, Drain},
		{&events.Drain{Ends: cable[:1], Undo: true}, Undrain},
		{&events.Rebalance{}, Rebalance},
		{&events.Observation{Master: 1}, News | OtherMaster},
	} {
		feed(s, step.body)
		requirePending(t, s, step.want)
		feed(s, &events.Plan{Basis: s.Seq})
		requirePending(t, s, 0)
	}
}

func TestAPlanDealsOnlyWithWhatCameBeforeIt(t *testing.T) {
	s, cable := settled(t)
	feed(s, &events.Rebalance{})
	fresh := &events.Routing{Renewed: s.Seq}
	feed(s, &events.Plan{Basis: s.Seq, Routing: fresh, Waves: []events.Step{events.WriteLFTs}})
	feed(s, &events.Drain{Ends: cable[:1]})
	requirePending(t, s, Rebalance|FreshRoutes|UnfinishedPlan|Drain)
	feed(s, &events.Applied{Plan: s.Plan.Seq, Wave: 1})
	requirePending(t, s, Drain)
}

func TestEachSettingBelongsToOnePart(t *testing.T) {
	parts := map[string]Reasons{
		"Source": 0, "Observe": 0, "Cabling": 0, "Reload": 0, "Overwrites": 0, "Basis": 0, // nothing that a device holds
		"Engine": RoutingSettings, "Lanes": RoutingSettings,
		"Roots": RoutingSettings, "Compute": RoutingSettings, "IO": RoutingSettings,
		"LMC": AddressSettings, "Prefix": AddressSettings, "LIDs": AddressSettings,
		"Partitions": PartitionSettings, "Names": NameSettings, "Flaps": FlapSettings,
		"QoS": QoSSettings, "QoSRules": QoSSettings, "PortGroups": QoSSettings,
	}
	all := reflect.ValueOf(events.Config{
		Source: events.FromSim, Observe: true, Engine: events.LASH, Lanes: 2,
		Roots: []events.GUID{1}, Compute: []events.GUID{1}, IO: []events.GUID{1},
		LMC: 1, Prefix: 1, LIDs: []events.KnownLID{{}},
		Partitions: OpenPartitions(), Names: []events.NodeName{{}}, Flaps: events.FlapPolicy{Failures: 1},
		Cabling: []events.PlannedCable{{}},
		QoS:     events.QoS{Tables: []events.KindTables{{}}}, QoSRules: []events.QoSRule{{}},
		PortGroups: []events.PortGroup{{}},
	})
	for field, value := range all.Fields() {
		var config events.Config
		reflect.ValueOf(&config).Elem().FieldByIndex(field.Index).Set(value)
		s, _ := settled(t)
		feed(s, &config)
		part, listed := parts[field.Name]
		if !listed || s.Pending() != Configured|part {
			t.Errorf("a change of %s leaves %b pending, and not %b", field.Name, s.Pending(), Configured|part)
		}
	}
}
