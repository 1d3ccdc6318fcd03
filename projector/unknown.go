package projector

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Unknown is the parts of the fabric that the manager cannot reach, as they last were. They may well be running.
// No plan covers them, so they are kept apart from State.Topology and Multicast.Trees. Their LFTs stay in
// State.LFTs, and their hosts in their multicast groups.
type Unknown struct {
	Nodes   map[events.GUID]*fabric.Node // the map is replaced, never edited
	MFTs    []events.MFTEntry            // sorted
	Since   time.Time
	Routing events.Routing // under which their LFTs were written
}

// Has says whether a port is out of reach. Port 0 stands for a switch, or for any port of a host.
func (u *Unknown) Has(id events.PortID) bool {
	node := u.Nodes[id.Node]
	if node == nil || node.IsSwitch() || id.Port == 0 {
		return node != nil
	}
	return int(id.Port) < len(node.Ports) && node.Ports[id.Port].Cabled()
}

// LastKnownMFT returns a switch's MFT as it was last known.
func LastKnownMFT(s *State, guid events.GUID) map[events.MLID]events.PortMask {
	held := map[events.MLID]events.PortMask{}
	for mlid, tree := range s.Multicast.Trees {
		if ports, ok := tree[guid]; ok {
			held[mlid] = ports
		}
	}
	first, _ := slices.BinarySearchFunc(s.Unknown.MFTs, events.MFTEntry{Switch: guid}, events.MFTEntry.Compare)
	for _, entry := range s.Unknown.MFTs[first:] {
		if entry.Switch != guid {
			break
		}
		held[entry.MLID] = entry.Ports
	}
	return held
}

// recall puts the unknown parts back, for an observation to change them.
func (u *Unknown) recall(t *fabric.Topology, trees fabric.Trees) {
	t.Nodes = t.Joined(u.Nodes).Nodes
	for _, entry := range u.MFTs {
		trees.Write(entry)
	}
}

// replace takes the nodes that are out of reach after an observation, where t has the others. It returns the routing
// to go on with.
func (u *Unknown) replace(
	nodes map[events.GUID]*fabric.Node, t *fabric.Topology, routing events.Routing, now time.Time,
) events.Routing {
	was := *u
	stayed, back := was.switchesInReach(t)
	if stayed < back && !assignsSLs(was.Routing) && !assignsSLs(routing) {
		// What was decided for the few switches in reach would have all the others routed afresh.
		routing = was.Routing
	} else if stayed <= countSwitches(nodes)-countSwitches(was.Nodes) {
		was.Routing = routing // most of the fabric has only just gone out of reach
	}
	switch {
	case len(nodes) == 0:
		*u = Unknown{}
	case len(was.Nodes) == 0:
		*u = Unknown{Nodes: nodes, Since: now, Routing: routing}
	default:
		*u = Unknown{Nodes: nodes, Since: was.Since, Routing: was.Routing}
	}
	return routing
}

// takeMFTs moves the entries of the unknown switches out of the trees.
func (u *Unknown) takeMFTs(trees fabric.Trees) {
	for mlid, tree := range trees {
		for guid, ports := range tree {
			if u.Nodes[guid] != nil {
				u.MFTs = append(u.MFTs, events.MFTEntry{Switch: guid, MLID: mlid, Ports: ports})
				trees.Write(events.MFTEntry{Switch: guid, MLID: mlid})
			}
		}
	}
	slices.SortFunc(u.MFTs, events.MFTEntry.Compare)
}

// switchesInReach counts the switches of a topology by whether they were unknown.
func (u *Unknown) switchesInReach(t *fabric.Topology) (stayed, back int) {
	for guid, node := range t.Nodes {
		if node.IsSwitch() && u.Nodes[guid] == nil {
			stayed++
		} else if node.IsSwitch() {
			back++
		}
	}
	return stayed, back
}

func countSwitches(nodes map[events.GUID]*fabric.Node) (switches int) {
	for _, node := range nodes {
		if node.IsSwitch() {
			switches++
		}
	}
	return switches
}

// UnknownStatus is how much of the fabric is out of the manager's reach.
type UnknownStatus struct {
	Hosts    int       `json:"hosts"` // cabled ports of hosts
	Switches int       `json:"switches"`
	Since    time.Time `json:"since"`
}

func (u *Unknown) status() *UnknownStatus {
	if len(u.Nodes) == 0 {
		return nil
	}
	status := &UnknownStatus{Switches: countSwitches(u.Nodes), Since: u.Since}
	for _, node := range u.Nodes {
		if !node.IsSwitch() {
			status.Hosts += len(slices.Collect(node.Addressed()))
		}
	}
	return status
}
