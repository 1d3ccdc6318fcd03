package verify

import (
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// entries gives each switch of the ring in turn the ports of one word, a digit for each.
func entries(g *fabric.Graph, words string) fabric.Tree {
	tree := fabric.Tree{}
	for s, word := range strings.Fields(words) {
		for _, digit := range strings.Trim(word, "-") {
			guid := g.Switches[s].GUID
			tree[guid] = tree[guid].With(events.Port(digit - '0'))
		}
	}
	return tree
}

func requireVerdict(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

// twoAndASender has the hosts of switches 0 and 2 receive, and that of switch 1 only send.
func twoAndASender(g *fabric.Graph) (members []fabric.Member) {
	for s := range 3 {
		port := events.PortID{Node: g.Switches[s].GUID, Port: 1}
		members = append(members, fabric.Member{PortID: port, Receives: s != 1})
	}
	return members
}

func TestDeliveryIsExact(t *testing.T) {
	g := graphOf(ring())
	for tree, want := range map[string]string{
		"12 23 13 -":    "",
		"123 3 12 23":   "",
		"12 3 1 -":      "do not reach each other",
		"12 23 1 -":     "sends none back",
		"12 123 13 -":   "other ports",
		"12 23 3 -":     "other ports",
		"123 23 123 23": "twice",
		"12 23 13 1":    "no member's packets",
	} {
		requireVerdict(t, tree, NewDelivery(g).Check(entries(g, tree), twoAndASender(g)), want)
	}
}

// Up/down from switch 0 never turns at switch 2, and goes through switch 0 both ways. So a tree through switch 2,
// which has no loop of its own, closes one with it.
func TestATreeCanCloseALoopWithUnicast(t *testing.T) {
	g := graphOf(ring())
	routes := upDown(g, 0, g.BlankRoutes())
	for name, sls := range map[string]fabric.SLs{"counts": nil, "traffic": {}} {
		gate := NewGate(g, clone(routes), sls)
		for _, test := range []struct {
			cables string
			sl     events.SL
			want   string
		}{
			{"23 23 3 2", 0, ""},
			{"2 23 23 3", 1, ""},
			{"23 23 23 23", 1, "VL 1"},
			{"23 3 - 2", 0, ""},
		} {
			_, err := gate.ProveBackbone(g, entries(g, test.cables), test.sl)
			requireVerdict(t, name+" "+test.cables, err, test.want)
		}
		gate.SetMFTs(g, fabric.Trees{1: entries(g, "2 23 23 3"), 2: entries(g, "3 2 23 23")}, 0)
		requireVerdict(t, name, gate.Complete(), "VL 0")
		gate.Recable(g)
		requireVerdict(t, name, gate.Complete(), "")
	}
}

func TestAWaveIsProvedBesideTheTrees(t *testing.T) {
	g := graphOf(ring())
	gate := NewGate(g, g.BlankRoutes(), nil)
	load := waveBetween(g.BlankRoutes(), upDown(g, 0, g.BlankRoutes()))
	gate.SetMFTs(g, fabric.Trees{1: entries(g, "2 23 23 3"), 2: entries(g, "3 2 23 23")}, 0)
	requireVerdict(t, "the trees alone", gate.Safe(), "")
	requireVerdict(t, "with the trees", gate.Wave(load), "credit loop")
	gate.SetMFTs(g, nil, 0)
	requireVerdict(t, "without them", gate.Wave(load), "")
}

func TestADecisionKeepsToTheBackbone(t *testing.T) {
	g := graphOf(ring())
	const mlid = events.FirstMLID
	mftEntries := func(from, to string) (changed []events.MFTEntry) {
		for _, v := range g.Switches {
			if ports := entries(g, to)[v.GUID]; ports != entries(g, from)[v.GUID] {
				changed = append(changed, events.MFTEntry{Switch: v.GUID, MLID: mlid, Ports: ports})
			}
		}
		return changed
	}
	for _, test := range []struct{ held, pruned, grafted, want string }{
		{"123 3 12 23", "12 3 1 -", "12 23 13 -", ""},
		{"123 3 12 23", "123 3 12 23", "12 23 13 -", "is left on a cable"},
		{"123 3 12 23", "12 23 1 -", "12 23 13 -", "first wave adds"},
		{"-", "-", "123 3 12 23", "takes a cable"},
		{"-", "-", "12 3 1 -", "do not reach"},
	} {
		backbone, err := NewGate(g, upDown(g, 0, g.BlankRoutes()), nil).ProveBackbone(g, entries(g, "23 23 3 2"), 0)
		requireVerdict(t, "the backbone", err, "")
		prune, graft := mftEntries(test.held, test.pruned), mftEntries(test.pruned, test.grafted)
		groups := map[events.MLID][]fabric.Member{mlid: twoAndASender(g)}
		decided := &events.Trees{Prune: prune, Graft: graft}
		err = backbone.Prove(fabric.Trees{mlid: entries(g, test.held)}, decided, groups)
		requireVerdict(t, test.pruned+" then "+test.grafted, err, test.want)
	}
}
