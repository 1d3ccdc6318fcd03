package drawing

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func noGrid(*fabric.Graph) [][]int { return nil }

func TestEverySwitchHasAPlaceOfItsOwnInsideTheDrawing(t *testing.T) {
	inPlanes := func(g *fabric.Graph) (points [][]int) {
		for s := range len(g.Switches) - 2 {
			points = append(points, []int{s % 5, s / 5 % 4, s / 20})
		}
		return append(points, nil, nil)
	}
	for name, l := range map[string]*Layout{
		"no switch":    OfInfiniBand(shapes.FromCables("host0:host1"), noGrid),
		"one switch":   OfInfiniBand(shapes.Tree2(1, 0, 4, 1), noGrid),
		"two levels":   OfInfiniBand(shapes.Tree2(36, 18, 2, 1), noGrid),
		"many leaves":  OfInfiniBand(shapes.Tree2(200, 4, 1, 1), noGrid),
		"three levels": OfInfiniBand(shapes.Shuffle(shapes.Cut(shapes.Tree3(50, 4), 30, 1), 1), noGrid),
		"lopsided":     OfInfiniBand(shapes.Lopsided(), noGrid),
		"crosslink":    OfInfiniBand(shapes.Crosslink(), noGrid),
		"random":       OfInfiniBand(shapes.Random(128, 6, 2, 1), noGrid),
		"grid":         OfInfiniBand(shapes.Torus([]int{5, 4, 3}, 1), inPlanes),
	} {
		drawn := l.Draw(&Overlay{})
		for s, at := range l.boxes {
			if at.w <= 0 || at.x < 0 || at.x > float64(drawn.Width) || at.y < 0 || at.y > float64(drawn.Height) {
				t.Errorf("%s: %s is at %v", name, l.names[s], at)
			}
			if slices.ContainsFunc(l.boxes[:s], at.overlaps) {
				t.Errorf("%s: %s lies on another", name, l.names[s])
			}
			direct := slices.ContainsFunc(drawn.Shapes, func(shape Shape) bool { return shape.Switch == l.ids[s] })
			if direct == (l.Group(l.ids[s], &Overlay{}) != nil) {
				t.Errorf("%s: %s must be either drawn or in a group", name, l.names[s])
			}
		}
	}
}

func TestAPodsLeavesAreOneGroupWhichShowsWhereACableFailed(t *testing.T) {
	tree := shapes.Shuffle(shapes.Tree3(12, 4), 1)
	leaf, _ := tree.Find("leaf3-1")
	overlay := &Overlay{Cables: []Cable{CableOf(tree, fabric.CableAt(&leaf.Ports[1]), Failed)}}
	var got []string
	for _, member := range OfInfiniBand(tree, noGrid).Group(IDOf(leaf.GUID), overlay) {
		got = append(got, member.Name+string(member.Mark))
	}
	if want := []string{"leaf3-0", "leaf3-1warning", "leaf3-2", "leaf3-3"}; !slices.Equal(got, want) {
		t.Errorf("the group is %q", got)
	}
}
