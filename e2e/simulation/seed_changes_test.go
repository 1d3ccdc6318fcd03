package simulation

import (
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A piece is a cable or a node that is unplugged.
type piece struct {
	name   string
	cables []fabric.Cable
	comes  string // the feature of a seed in which it is plugged in
}

// someSpares keeps some hosts and switches out from the start, so that they are new when they come.
func someSpares(w *world, random *rand.Rand) {
	for range random.IntN(3) {
		node := someNode(w, random)
		if !hasManager(w, node) && node.GUID != w.cabling.Port(w.at).Peer.Node {
			unplug(w, piece{node.Name(), cablesOf(node), "a new " + roleOf(w, node)})
		}
	}
}

// someChange unplugs a cable or a node, or plugs one in.
func someChange(w *world, random *rand.Rand) func() {
	node := someNode(w, random)
	out := piece{node.Name(), cablesOf(node), "a returning " + roleOf(w, node)}
	if len(w.unplugged) > 0 && random.IntN(5) < 3 {
		in := pick(random, w.unplugged)
		return w.failure("plug in "+in.name, func() { plugIn(w, in) })
	}
	if random.IntN(2) == 0 {
		cable := pick(random, out.cables)
		out = piece{w.cabling.CableName(cable), []fabric.Cable{cable}, "a returning cable"}
	}
	return w.failure("cut "+out.name, func() { unplug(w, out) })
}

func unplug(w *world, p piece) {
	w.devices.SetCut(p.cables, true)
	w.unplugged = append(w.unplugged, p)
}

func plugIn(w *world, p piece) {
	w.unplugged = slices.DeleteFunc(w.unplugged, func(other piece) bool { return other.name == p.name })
	restored := w.devices.SetCut(p.cables, false)
	if len(restored) > 0 {
		w.has(p.comes)
	}
}

func restoreAll(w *world, _ *rand.Rand) {
	for len(w.unplugged) > 0 {
		plugIn(w, w.unplugged[0])
	}
}

func cablesOf(node *fabric.Node) (cables []fabric.Cable) {
	for i := range node.Ports {
		if node.Ports[i].Cabled() {
			cables = append(cables, fabric.CableAt(&node.Ports[i]))
		}
	}
	return cables
}

func roleOf(w *world, node *fabric.Node) string {
	if !node.IsSwitch() {
		return "host"
	}
	for _, port := range node.Ports {
		if port.Cabled() && w.cabling.Nodes[port.Peer.Node].IsHost() {
			return "leaf"
		}
	}
	return "upper switch"
}
