package drawing

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ID names a switch: by its GUID on InfiniBand, and by its name on Ethernet.
type ID string

// IDOf returns that of an InfiniBand switch.
func IDOf(guid events.GUID) ID { return ID(guid.String()) }

// A network is what a layout is made from. Its slices go by the graph's switches.
type network struct {
	*fabric.Graph
	ids   []ID
	names []string
	hosts []int
}

// A GridFinder returns each switch's coordinates if the graph is a mesh or a torus, and otherwise nil.
type GridFinder func(*fabric.Graph) [][]int

// OfInfiniBand lays a topology out. Give it what has failed too, so that a failure moves nothing.
func OfInfiniBand(t *fabric.Topology, findGrid GridFinder) *Layout {
	anyLID := func(*events.PortStatus) fabric.Range { return fabric.Range{LID: 1} } // hosts may have none yet
	n := network{Graph: fabric.NewGraph(t, anyLID)}
	for _, v := range n.Switches {
		n.ids, n.names, n.hosts = append(n.ids, IDOf(v.GUID)), append(n.names, t.Name(v.GUID)), append(n.hosts, v.Servers())
	}
	if points := findGrid(n.Graph); points != nil {
		return arrangeGrid(n, points)
	}
	return arrangeRows(n)
}

// OfEthernet lays out the switches of a RoCE fabric.
func OfEthernet(state *ethernet.State) *Layout {
	names, wiring := slices.Sorted(maps.Keys(state.Switches)), state.Wiring()
	n := network{Graph: &fabric.Graph{Switches: make([]fabric.Vertex, len(names))}, hosts: make([]int, len(names))}
	index := map[events.Name]fabric.Switch{}
	for s, name := range names {
		index[name], n.ids, n.names = fabric.Switch(s), append(n.ids, ID(name)), append(n.names, name.String())
	}
	cables, _ := wiring.Cables()
	for _, cable := range cables {
		a, b := index[cable[0].Switch], index[cable[1].Switch]
		n.Switches[a].Links = append(n.Switches[a].Links, fabric.Link{To: b})
		n.Switches[b].Links = append(n.Switches[b].Links, fabric.Link{To: a})
	}
	for _, host := range state.Hosts {
		if leaf := wiring.Leaf(host.Address); leaf != nil {
			n.hosts[index[leaf.Name]]++
		}
	}
	return arrangeRows(n)
}
