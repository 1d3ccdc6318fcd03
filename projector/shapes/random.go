package shapes

import (
	"math/rand/v2"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Random is a connected fabric of switches swN with, on average, degree cables to other switches.
func Random(switches, degree, hosts int, seed uint64) *fabric.Topology {
	random, joined := seeded(seed), map[[2]int]bool{}
	for s := 1; s < switches; s++ {
		joined[[2]int{random.IntN(s), s}] = true
	}
	for len(joined) < switches*min(degree, switches-1)/2 {
		if a, b := random.IntN(switches), random.IntN(switches); a < b {
			joined[[2]int{a, b}] = true
		}
	}
	w, names := newWiring(), numbered("sw", switches)
	w.populate(names, hosts)
	for a := range switches {
		for b := a + 1; b < switches; b++ {
			if joined[[2]int{a, b}] {
				w.join(names[a], names[b])
			}
		}
	}
	return w.Topology
}

// Shuffle returns the same cabling with GUIDs and port numbers in no order, as in a real installation.
func Shuffle(t *fabric.Topology, seed uint64) *fabric.Topology {
	random, nodes := seeded(seed), t.Sorted()
	shuffled, moved := fabric.NewTopology(), map[events.PortID]events.PortID{}
	for i, serial := range random.Perm(len(nodes)) {
		facts := nodes[i].Node
		facts.GUID = nthGUID(facts.Kind, serial)
		facts.System = facts.GUID
		ports := shuffled.Put(facts).Ports
		moved[nodes[i].Ports[0].PortID] = ports[0].PortID
		for from, to := range random.Perm(int(facts.PortCount)) {
			moved[nodes[i].Ports[from+1].PortID] = ports[to+1].PortID
		}
	}
	for _, node := range nodes {
		for _, port := range node.Ports {
			port.PortID, port.Peer = moved[port.PortID], moved[port.Peer]
			if port.GUID != 0 {
				port.GUID = port.Node + events.GUID(port.Port)
			}
			*shuffled.Port(port.PortID) = port
		}
	}
	shuffled.Origin = moved[t.Origin]
	return shuffled
}

// Cut returns a copy that lacks n random cables between switches, or as many as can go without parting two.
func Cut(t *fabric.Topology, n int, seed uint64) *fabric.Topology {
	t = t.Clone()
	cables := trunks(t)
	seeded(seed).Shuffle(len(cables), func(i, j int) { cables[i], cables[j] = cables[j], cables[i] })
	for _, cable := range cables {
		if n <= 0 {
			break
		}
		near, far := t.Port(cable[0]), t.Port(cable[1])
		wasNear, wasFar := *near, *far
		*near, *far = events.PortStatus{PortID: cable[0]}, events.PortStatus{PortID: cable[1]}
		g := fabric.NewGraph(t, fabric.HeldLID)
		if g.Distances(g.Find(near.Node))[g.Find(far.Node)] == fabric.Unreached {
			*near, *far = wasNear, wasFar
		} else {
			n--
		}
	}
	return t
}

// trunks returns the cables between switches.
func trunks(t *fabric.Topology) (cables []fabric.Cable) {
	for _, node := range t.Sorted() {
		for _, port := range node.Ports {
			if node.IsSwitch() && leadsToSwitch(t, port) && port.PortID.Compare(port.Peer) < 0 {
				cables = append(cables, fabric.CableAt(&port))
			}
		}
	}
	return cables
}

func leadsToSwitch(t *fabric.Topology, port events.PortStatus) bool {
	return port.Cabled() && t.Nodes[port.Peer.Node].IsSwitch()
}
