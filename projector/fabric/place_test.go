package fabric_test

import (
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func guidOf(t testing.TB, topology *fabric.Topology, name string) events.GUID {
	t.Helper()
	node, err := topology.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return node.GUID
}

func TestAMappedNameOutranksWhatANodeCalledItself(t *testing.T) {
	topology := shapes.FromCables("host1:a", "a:b", "b:c")
	a, b, c := guidOf(t, topology, "a"), guidOf(t, topology, "b"), guidOf(t, topology, "c")
	topology.Rename([]events.NodeName{{Node: a, Name: "b"}, {Node: b, Name: "a"}, {Node: c, Name: "Rack 7"}})
	for name, want := range map[string]events.GUID{"a": b, "b": a, "rack 7": c, "c": c} {
		if got := guidOf(t, topology.Clone(), name); got != want {
			t.Errorf("%s is %v, not %v", name, got, want)
		}
	}
	topology.Rename(nil)
	if guidOf(t, topology, "a") != a {
		t.Error("the name outlasts its map")
	}
}

func TestBlanksAroundAManagedSwitchsNameAreNoPartOfIt(t *testing.T) {
	topology := shapes.FromCables("host1:a")
	a := topology.Nodes[guidOf(t, topology, "a")]
	a.Description = "MF0; edge :MQM8700/U1"
	if got := guidOf(t, topology, "edge"); got != a.GUID || a.Name() != "edge" {
		t.Errorf("%v is called %q, and edge is %v", a.GUID, a.Name(), got)
	}
}

func FuzzPlaces(f *testing.F) {
	f.Add("a:2", "MF0;edge:MQM8700/U1")
	f.Add("host1", "x:1")
	f.Add("0x5:65536", "\x1b[2J")
	f.Fuzz(func(t *testing.T, place, description string) {
		topology := shapes.FromCables("host1:a", "a:b", "host2:b")
		b := topology.Nodes[guidOf(t, topology, "b")]
		b.Description = description
		cables, err := topology.Cables(place)
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\r") {
			t.Errorf("%q can act on a terminal", err)
		}
		for _, cable := range cables {
			if topology.Port(cable[0]).Peer != cable[1] {
				t.Errorf("%q gives %v, which is no cable", place, cable)
			}
		}
		if portIDs, failure := topology.PortIDs(place); err == nil && (failure != nil || len(portIDs) == 0) {
			t.Errorf("%q has cables, but no ends: %v", place, failure)
		}
		// A name that is shown leads back to its node, or is called ambiguous.
		node, err := topology.Find(b.Name())
		if node != b && (err == nil || !strings.Contains(err.Error(), b.GUID.String())) {
			t.Errorf("%q leads to %v, %v", b.Name(), node, err)
		}
	})
}
