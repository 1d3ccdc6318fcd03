package shapes

import (
	"fmt"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Torus is a grid of switches, named by their coordinates as in sw2-0-1, whose rows are closed into rings.
func Torus(sides []int, hosts int) *fabric.Topology { return grid(sides, hosts, true) }

// Mesh is a Torus without the cables that close its rings.
func Mesh(sides []int, hosts int) *fabric.Topology { return grid(sides, hosts, false) }

func grid(sides []int, hosts int, rings bool) *fabric.Topology {
	names := gridNames(sides)
	w := newWiring()
	w.populate(names, hosts)
	stride := len(names)
	for _, side := range sides {
		stride /= side
		for i, name := range names {
			if at := i / stride % side; at+1 < side {
				w.join(name, names[i+stride])
			} else if rings {
				w.join(name, names[i-at*stride])
			}
		}
	}
	return w.Topology
}

// gridNames lists the switches with the last coordinate changing fastest.
func gridNames(sides []int) []string {
	names := numbered("sw", sides[0])
	for _, side := range sides[1:] {
		var longer []string
		for _, name := range names {
			longer = append(longer, numbered(fmt.Sprint(name, "-"), side)...)
		}
		names = longer
	}
	return names
}
