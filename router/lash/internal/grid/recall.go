package grid

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// GUIDs returns the switch of each cell. An empty cell keeps the one that it had earlier.
func (g *Grid) GUIDs(earlier []events.GUID) []events.GUID {
	guids := make([]events.GUID, len(g.cells))
	copy(guids, earlier)
	for cell, s := range g.cells {
		if s != fabric.NoSwitch {
			guids[cell] = g.net.Switches[s].GUID
		}
	}
	return guids
}

// Recall returns what is left of a grid whose GUIDs are known, however little that is. A new switch takes the empty
// cell that its cables point to. The result is nil if some switch or cable has no place.
func Recall(net *channels.Net, axes []Axis, guids []events.GUID) *Grid {
	size := 1
	for _, a := range axes {
		size *= a.Side
	}
	if len(guids) != size || len(axes) == 0 {
		return nil
	}
	g := &Grid{Axes: axes, net: net, points: make([][]int, len(net.Switches)), cells: make([]fabric.Switch, size)}
	for cell, guid := range guids {
		g.cells[cell] = net.Find(guid)
		if g.cells[cell] != fabric.NoSwitch {
			g.points[g.cells[cell]] = g.pointOf(cell)
		}
	}
	for s := range fabric.Switch(len(net.Switches)) {
		if g.points[s] == nil && !g.placeNew(s) {
			return nil
		}
		g.members = append(g.members, s)
	}
	if !g.explainsCables() {
		return nil
	}
	return g
}

func (g *Grid) pointOf(cell int) []int {
	point := make([]int, len(g.Axes))
	for axis, a := range slices.Backward(g.Axes) {
		point[axis], cell = cell%a.Side, cell/a.Side
	}
	return point
}

// placeNew puts a switch in the only empty cell that is beside all its neighbours.
func (g *Grid) placeNew(s fabric.Switch) bool {
	var fitting []int
	for cell, occupant := range g.cells {
		if occupant == fabric.NoSwitch {
			g.points[s] = g.pointOf(cell)
			if g.besideItsNeighbours(s) {
				fitting = append(fitting, cell)
			}
		}
	}
	if len(fitting) != 1 {
		return false
	}
	g.cells[fitting[0]], g.points[s] = s, g.pointOf(fitting[0])
	return true
}

func (g *Grid) besideItsNeighbours(s fabric.Switch) bool {
	var beside []fabric.Switch
	for axis := range g.Axes {
		beside = append(beside, g.beside(s, axis, 1), g.beside(s, axis, -1))
	}
	for c := range g.net.Out(s) {
		if far := g.net.Head[c]; g.points[far] != nil && !slices.Contains(beside, far) {
			return false
		}
	}
	return true
}
