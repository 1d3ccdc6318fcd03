package grid

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// String describes the grid for people, as in "6x6x6 torus, 2 cables missing".
func (g *Grid) String() string {
	widths, missingCables := make([]int, len(g.Axes)), 0
	for axis := range g.Axes {
		var missing int
		widths[axis], missing = g.cabling(axis)
		missingCables += missing
	}
	text := g.shape(widths)
	n := g.missingSwitches()
	if n > 0 {
		text += ", " + counted(n, "switch", "switches") + " missing"
	}
	if missingCables > 0 {
		text += ", " + counted(missingCables, "cable", "cables") + " missing"
	}
	return text
}

// cabling returns the usual number of cables between neighbours on an axis, and how many fall short of it.
func (g *Grid) cabling(axis int) (width, missing int) {
	var widths []int
	for _, s := range g.members {
		c := g.Step(s, axis, 1)
		if c != channels.None {
			widths = append(widths, len(g.net.Ports[c]))
		} else if g.beside(s, axis, 1) != fabric.NoSwitch {
			widths = append(widths, 0)
		}
	}
	slices.Sort(widths)
	width = max(1, widths[len(widths)/2])
	for _, w := range widths {
		missing += max(0, width-w)
	}
	return width, missing
}

// shape names the sides. In a torus, two axes of side 2 are one ring of 4 unless their cables are doubled,
// which is how a ring of 2 is closed.
func (g *Grid) shape(widths []int) string {
	var sides []int
	rings, lines, halves, plainWidth := 0, 0, 0, 1
	for i, a := range g.Axes {
		switch {
		case a.Ring:
			rings, plainWidth, sides = rings+1, widths[i], append(sides, a.Side)
		case a.Side > 2:
			lines, sides = lines+1, append(sides, a.Side)
		case widths[i] == plainWidth:
			halves++
		default:
			sides = append(sides, 2)
		}
	}
	if rings == 0 && (lines > 0 || len(sides) == 0 && halves%2 == 1) {
		return spell(append(sides, slices.Repeat([]int{2}, halves)...)) + " mesh"
	}
	text := spell(slices.Concat(sides, slices.Repeat([]int{4}, halves/2), slices.Repeat([]int{2}, halves%2)))
	switch {
	case lines > 0:
		return text + " torus, open in " + counted(lines, "dimension", "dimensions")
	case !strings.Contains(text, "x"):
		return "ring of " + text
	}
	return text + " torus"
}

func spell(sides []int) string {
	slices.Sort(sides)
	var words []string
	for _, side := range slices.Backward(sides) {
		words = append(words, strconv.Itoa(side))
	}
	return strings.Join(words, "x")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
