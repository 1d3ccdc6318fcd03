package drawing

import (
	"github.com/fabricctl/fabricctl/events"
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

	extraRails int // by which the sum of hosts exceeds their number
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
