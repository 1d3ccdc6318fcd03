package drawing

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// arrangeGrid puts the first two axes in a plane, and the planes side by side. Sound cables between planes are left
// out, since they would hide the rest. A switch that has no point goes in a row below.
func arrangeGrid(n network, points [][]int) *Layout {
	l := newLayout(n)
	sides := []int{1, 1}
	for _, at := range points {
		for axis, x := range at {
			if axis == len(sides) {
				sides = append(sides, 1)
			}
			sides[axis] = max(sides[axis], x+1)
		}
	}
	planes := 1
	for _, side := range sides[2:] {
		planes *= side
	}
	const top, highest, widest = 44, 420, 104
	w, h := float64(sides[0])+0.8, float64(sides[1])+0.8 // of a plane and the room beside it, in pitches
	across, pitch := 1, 0.0
	for try := 1; try <= planes; try++ {
		down := math.Ceil(float64(planes) / float64(try))
		if fits := min(widest, width/(w*float64(try)), highest/(h*down)); fits > pitch {
			across, pitch = try, fits
		}
	}
	left, size := (width-pitch*w*float64(across))/2, min(20, 0.46*pitch)
	l.height = top + pitch*h*math.Ceil(float64(planes)/float64(across))
	others := 0
	for s, at := range points {
		centre := point{margin + 28*float64(others%32), l.height + 28*float64(others/32)}
		if at == nil {
			others++
		} else {
			at, plane := append(slices.Clip(at), 0), 0
			for axis := 2; axis < len(sides); axis++ {
				plane = plane*sides[axis] + at[axis]
			}
			centre.x = left + pitch*(w*float64(plane%across)+float64(at[0])+0.9)
			centre.y = top + pitch*(h*float64(plane/across)+float64(at[1])+0.5)
		}
		l.addSwitch(fabric.Switch(s), box{centre, size, size})
		if at != nil && textWidth(l.names[s])+size/2+6 < pitch {
			l.named[s] = true
			l.labels = append(l.labels, text("beside", l.names[s], point{centre.x + 4, centre.y + size/2 + 9}))
		}
	}
	l.height += 28*math.Ceil(float64(others)/32) + 24
	caption := counted(len(points), "switch", "switches")
	if planes > 1 {
		caption += " in " + counted(planes, "plane", "planes") + ". Cables between planes are drawn only where they matter."
	}
	l.labels = append(l.labels, text("caption", caption, point{0, 12}))
	l.join, l.hostDrop = gridJoin(pitch, sides), 0.2*pitch
	l.drawCables(0) // none cross
	return l
}

// gridJoin draws the cable that closes a ring as a short stroke outwards at each end.
func gridJoin(pitch float64, sides []int) func(a, b box) (string, bool) {
	return func(a, b box) (path string, always bool) {
		dx, dy := (b.x-a.x)/pitch, (b.y-a.y)/pitch
		is := func(steps float64, want int) bool { return math.Abs(math.Abs(steps)-float64(want)) < 0.01 }
		switch {
		case is(dx, 1) && is(dy, 0), is(dx, 0) && is(dy, 1):
			return straight(a.point, b.point), true
		case is(dx, sides[0]-1) && is(dy, 0), is(dx, 0) && is(dy, sides[1]-1):
			out := 0.5 * pitch / math.Hypot(dx, dy)
			return straight(a.point, point{a.x - out*dx, a.y - out*dy}) +
				straight(b.point, point{b.x + out*dx, b.y + out*dy}), true
		}
		return arc(a.point, b.point), false
	}
}
