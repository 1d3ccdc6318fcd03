package shapes_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

type census struct{ switches, hosts, cables int }

func count(t *testing.T, topology *fabric.Topology) (c census) {
	t.Helper()
	for _, node := range topology.Nodes {
		if node.IsSwitch() {
			c.switches++
		} else {
			c.hosts++
		}
		for _, port := range node.Ports {
			if port.Cabled() && topology.Port(port.Peer).Peer != port.PortID {
				t.Errorf("the cable in %s does not lead back", topology.PortName(port.PortID))
			}
			if port.Cabled() && port.PortID.Compare(port.Peer) < 0 {
				c.cables++
			}
		}
	}
	return c
}

func TestSizes(t *testing.T) {
	for name, test := range map[string]struct {
		topology *fabric.Topology
		want     census
	}{
		"tree2":     {shapes.Tree2(4, 2, 3, 2), census{6, 12, 12 + 16}},
		"tree3":     {shapes.Tree3(3, 2), census{16, 12, 36}},
		"torus":     {shapes.Torus([]int{3, 4}, 1), census{12, 12, 12 + 24}},
		"mesh":      {shapes.Mesh([]int{3, 4}, 2), census{12, 24, 24 + 17}},
		"random":    {shapes.Random(10, 4, 1, 7), census{10, 10, 10 + 20}},
		"crosslink": {shapes.Crosslink(), census{10, 8, 18}},
		"lopsided":  {shapes.Lopsided(), census{5, 12, 16}},
		"service":   {shapes.Service(), census{8, 20, 36}},
		"spelled":   {shapes.FromCables("host1:a", "host1:b", "a:b"), census{2, 1, 3}},
		"cut":       {shapes.Cut(shapes.Tree3(3, 2), 4, 1), census{16, 12, 32}},
		"cut bare":  {shapes.Cut(shapes.Tree3(3, 2), 99, 1), census{16, 12, 12 + 15}},
	} {
		if got := count(t, test.topology); got != test.want {
			t.Errorf("%s has %+v, want %+v", name, got, test.want)
		}
		if got := test.topology.Nodes[test.topology.Origin.Node]; got == nil || got.IsSwitch() {
			t.Errorf("%s is not seen from a host", name)
		}
	}
}

func TestUplinksFollowHosts(t *testing.T) {
	tree := shapes.Tree3(3, 4)
	cables, err := tree.Cables("leaf2-1:5")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := tree.CableName(cables[0]), "leaf2-1:5 - agg2-0:2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShuffleKeepsTheCabling(t *testing.T) {
	neighbours := func(topology *fabric.Topology) (pairs []string) {
		for _, node := range topology.Nodes {
			for _, port := range node.Ports[1:] {
				pairs = append(pairs, node.Name()+" "+topology.Name(port.Peer.Node))
			}
		}
		slices.Sort(pairs)
		return pairs
	}
	plain := shapes.Service()
	shuffled := shapes.Shuffle(plain, 3)
	if count(t, shuffled) != count(t, plain) || !slices.Equal(neighbours(shuffled), neighbours(plain)) {
		t.Error("the cabling changed")
	}
	if !reflect.DeepEqual(shuffled, shapes.Shuffle(plain, 3)) || reflect.DeepEqual(shuffled, shapes.Shuffle(plain, 4)) {
		t.Error("the result does not follow the seed")
	}
}
