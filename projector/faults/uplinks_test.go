package faults_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/cabling"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// leaves takes a word for each leaf, with the number of its cables to each spine. Each leaf has two hosts.
func leaves(words string, more ...string) *fabric.Topology {
	var cables []string
	for leaf, word := range strings.Fields(words) {
		cables = append(cables, fmt.Sprintf("host%da:leaf%[1]d", leaf), fmt.Sprintf("host%db:leaf%[1]d", leaf))
		for spine, count := range word {
			for range count - '0' {
				cables = append(cables, fmt.Sprintf("leaf%d:spine%d", leaf, spine))
			}
		}
	}
	return shapes.FromCables(append(cables, more...)...)
}

func uneven(f *faults.Fabric) string {
	var names []string
	for _, fault := range faults.Find(f) {
		if fault.Kind == faults.UnevenUplinks {
			names = append(names, strings.Join(fault.Names, "+"))
		}
	}
	return strings.Join(names, " ")
}

func TestWhichLeavesLackUplinks(t *testing.T) {
	for words, want := range map[string]string{
		"2222 2222 2222 1111":           "", // for storage
		"2222 2222 4444 4444":           "",
		"2211 1122 2211 1122":           "",
		"1110 0111 1011 1101":           "",
		"22 22 22 11":                   "leaf3",
		"22 22 11 11":                   "",
		"222 222 112 121":               "leaf2 leaf3",
		"2222 2222 2222 1112":           "leaf3",
		"1111 1111 1111 4444 4444 4434": "leaf5",
		"2222 2222 2222 1111 1111 1101": "leaf5",
		"0111 1011 1101 1111":           "leaf0 leaf1 leaf2",
	} {
		if got := uneven(faults.Dumped(&formats.Dump{Topology: leaves(words)})); got != want {
			t.Errorf("%s: found %q", words, got)
		}
	}
}

func TestACableBetweenLeavesIsNoUplink(t *testing.T) {
	tree := leaves("1111 0111 0111 1111", "leaf1:leaf2")
	if got := uneven(faults.Dumped(&formats.Dump{Topology: tree})); got != "leaf1 leaf2" {
		t.Errorf("found %q", got)
	}
}

func TestUnplannedUplinksMakeNoOtherLeafUneven(t *testing.T) {
	const planned = "111 111 111 111"
	f := faults.Dumped(&formats.Dump{Topology: leaves(planned, "leaf0:spine0", "leaf1:spine0")})
	f.Plan = cabling.PlanOf(leaves(planned))
	if got := uneven(f); got != "" || len(faults.Find(f)) != 2 {
		t.Errorf("found %+v", faults.Find(f))
	}
}

func TestASwitchThatATreeOfThreeLevelsLacksIsOneFault(t *testing.T) {
	for _, guid := range shapes.Tree3(3, 3).SwitchGUIDs() {
		tree := shapes.Tree3(3, 3)
		name := tree.Name(guid)
		if strings.HasPrefix(name, "leaf") {
			continue
		}
		for _, port := range tree.Nodes[guid].Ports[1:] {
			if port.Cabled() {
				unplug(tree, port.PortID)
			}
		}
		found := told(&formats.Dump{Topology: tree})
		if len(found) != 1 || !strings.Contains(found[0], "lack a switch") {
			t.Errorf("without %s: %q", name, found)
		}
	}
}

func TestGridsWithHostsThatAreOffHaveNoUplinks(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		shape := []func([]int, int) *fabric.Topology{shapes.Torus, shapes.Mesh}[seed%2]
		grid := shape([]int{4 + random.IntN(3), 4 + random.IntN(3)}, 1+random.IntN(3))
		for _, node := range grid.Sorted() {
			if node.IsHost() && random.IntN(4) == 0 {
				unplug(grid, node.Ports[1].PortID)
			}
		}
		if found := told(&formats.Dump{Topology: grid}); found != nil {
			t.Errorf("seed %d: %q", seed, found)
		}
	}
}

// iblinkinfo and .net_dump have no device IDs.
func TestAnOlderLeafOfNoKnownModelIsNotSlow(t *testing.T) {
	tree := shapes.Tree2(8, 2, 2, 1)
	for _, node := range tree.Nodes {
		node.Device = 0
		for i, port := range node.Ports {
			node.Ports[i].Speed = "HDR"
			if node.Name() == "leaf3" || tree.Name(port.Peer.Node) == "leaf3" {
				node.Ports[i].Speed = "EDR"
			}
		}
	}
	if found := told(&formats.Dump{Topology: tree}); found != nil {
		t.Errorf("found %q", found)
	}
}

func TestLeavesWithNoHostsAreNoCores(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		tree := shapes.Tree3(2+random.IntN(4), 2+random.IntN(3))
		off := map[events.GUID]bool{}
		for _, guid := range tree.SwitchGUIDs() {
			off[guid] = random.Uint64N(4) <= seed%3
		}
		for _, node := range tree.Sorted() {
			if node.IsHost() && off[node.Ports[1].Peer.Node] {
				unplug(tree, node.Ports[1].PortID)
			}
		}
		if found := told(&formats.Dump{Topology: tree}); found != nil {
			t.Errorf("seed %d: %q", seed, found)
		}
	}
}

func TestALeafWithNoHostsHidesNoMissingCable(t *testing.T) {
	tree := shapes.Tree3(2, 3)
	for _, node := range tree.Sorted() {
		for _, port := range node.Ports[1:] {
			name, peer := node.Name(), tree.Name(port.Peer.Node)
			if node.IsHost() && peer == "leaf0-0" || name == "agg1-0" && peer == "core0-1" {
				unplug(tree, port.PortID)
			}
		}
	}
	if got := uneven(faults.Dumped(&formats.Dump{Topology: tree})); got != "agg1-0" {
		t.Errorf("found %q", got)
	}
}
