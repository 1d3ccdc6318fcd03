package order_test

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

func TestMain(m *testing.M) {
	flag.Lookup("rapid.seed").Value.Set("1")
	m.Run()
}

func TestRanksComeFromAllRootsAtOnce(t *testing.T) {
	g := fabric.NewGraph(shapes.FromCables("host:A", "A:B", "B:C", "C:D", "D:E"), fabric.HeldLID)
	got := order.Below(g, []fabric.Switch{0, 4})
	if !slices.Equal(got, order.Depths{0, 1, 2, 1, 0}) {
		t.Errorf("ranks %v", got)
	}
}

func TestReconnectKeepsEveryTurnWhenItSaysSo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		whole := shapes.Random(rapid.IntRange(2, 30).Draw(t, "switches"), 4, 1, seed)
		g := fabric.NewGraph(whole, fabric.HeldLID)
		old := order.Grow(g, order.Below(g, []fabric.Switch{0, 1}), 0)
		g = fabric.NewGraph(shapes.Cut(whole, rapid.IntRange(0, 10).Draw(t, "cuts"), seed), fabric.HeldLID)
		connected, kept := old.Reconnect(g, g.Parts())
		for _, via := range connected.Switches[1:] {
			links := g.Switches[via].Links
			if !slices.ContainsFunc(links, func(link fabric.Link) bool { return connected.Up(via, link.To) }) {
				t.Fatalf("switch %d has no earlier neighbour", via)
			}
			for _, in := range links {
				for _, out := range links {
					wasAllowed := in.To != out.To && old.Allows(in.To, via, out.To)
					if kept && wasAllowed && !connected.Allows(in.To, via, out.To) {
						t.Fatalf("the turn %d, %d, %d is lost", in.To, via, out.To)
					}
				}
			}
		}
	})
}
