package sim

import (
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Writes returns how many Sets the devices have been sent.
func (f *Fabric) Writes() Writes {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.writes
}

// Reachable returns which of these cables are whole, and joined to the manager's port by nodes that answer.
func (m *SMPort) Reachable(cables []fabric.Cable) map[fabric.Cable]bool {
	f := m.f
	f.mu.Lock()
	defer f.mu.Unlock()
	reached := sync.OnceValue(func() map[*port]bool { return reachedFrom(m.origin) }) // SMPs wait meanwhile
	reachable := map[fabric.Cable]bool{}
	for _, cable := range cables {
		a, b := f.port(cable[0]), f.port(cable[1])
		whole := !a.disabled() && !b.disabled() && !f.cuts[cable]
		reachable[cable] = whole && reached()[a.addressed()] && reached()[b.addressed()]
	}
	return reachable
}

func reachedFrom(origin *port) map[*port]bool {
	reached := map[*port]bool{origin: true}
	for queue := []*port{origin}; len(queue) > 0; queue = queue[1:] {
		n := queue[0].node
		for i := range n.ports {
			p := &n.ports[i]
			answers := p.peer != nil && p.peer.node.fault != Unresponsive
			if answers && (n.IsSwitch() || p == origin) && !reached[p.peer.addressed()] {
				reached[p.peer.addressed()], queue = true, append(queue, p.peer)
			}
		}
	}
	return reached
}

// Traffic returns what data packets would find now: the links that are active at both ends, and the LFT
// entries that are in force. It takes no manager's word for anything.
func (f *Fabric) Traffic() (*fabric.Topology, fabric.LFTs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	topology, lfts := f.cabling.Clone(), fabric.LFTs{}
	for guid, n := range f.nodes {
		for i := range n.ports {
			p := &n.ports[i]
			if !p.carriesData() {
				status := topology.Port(p.spec.PortID)
				status.Peer, status.State = events.PortID{}, events.Down
			}
		}
		if n.IsSwitch() && n.info.LinearFDBTop > 0 {
			lfts[guid] = n.lft.appendTo(nil, int(min(n.info.LinearFDBTop, events.MaxLID))+1)
		}
	}
	return topology, lfts
}

// MFTs returns the multicast entries that are in force.
func (f *Fabric) MFTs() fabric.Trees {
	f.mu.Lock()
	defer f.mu.Unlock()
	trees := fabric.Trees{}
	for guid, n := range f.nodes {
		for number, block := range n.mft {
			for i, ports := range block {
				mlid := (mad.MFTPosition{Block: number}).MLID(i)
				if !ports.Empty() {
					trees.Write(events.MFTEntry{Switch: guid, MLID: mlid, Ports: mftEntry(n, mlid)})
				}
			}
		}
	}
	return trees
}

// Multicast walks one packet from an end port through the MFTs and the active links, and counts the copies
// that each end port gets. If it loops, the counts are cut short.
func (f *Fabric) Multicast(from events.PortID, mlid events.MLID) (copies map[events.PortID]int, loops bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies = map[events.PortID]int{}
	onPath := map[*port]bool{}
	var arrive func(in *port)
	leave := func(out *port) {
		if out.carriesData() {
			arrive(out.peer)
		}
	}
	arrive = func(in *port) {
		loops = loops || onPath[in]
		if loops {
			return
		}
		if !in.node.IsSwitch() {
			copies[in.spec.PortID]++
			return
		}
		onPath[in] = true
		for number := range mftEntry(in.node, mlid).All() {
			switch out := &in.node.ports[number]; {
			case out == in:
			case number == 0:
				copies[out.spec.PortID]++
			default:
				leave(out)
			}
		}
		delete(onPath, in)
	}
	source := f.port(from)
	if source.node.IsSwitch() {
		arrive(source)
	} else {
		leave(source)
	}
	return copies, loops
}

// Carries says whether every active port of some switches sends each of the first SLs on the VL of that number,
// whichever port it came in by, and gives that VL a weight.
func (f *Fabric) Carries(among *fabric.Topology, sls int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.nodes {
		if !n.IsSwitch() || among.Nodes[n.GUID] == nil {
			continue
		}
		for i := range n.ports {
			out := &n.ports[i]
			if out.peer != nil && out.info.State == mad.Active && !mapsSLsToVLs(out, mad.VL(sls)) {
				return false
			}
		}
	}
	return true
}

// HoldsVLs says whether a port has these tables: the map from every input port, and the VLArb of low priority.
func (f *Fabric) HoldsVLs(id events.PortID, want *events.VLTables) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(id)
	for _, sl2vl := range p.sl2vl {
		for sl, vl := range sl2vl {
			if events.VL(vl) != want.SL2VL[sl] {
				return false
			}
		}
	}
	low := p.vlArb.read().low
	for i, entry := range want.Low[:min(len(want.Low), int(p.info.VLArbLowCap))] {
		if events.VL(low[i].VL) != entry.VL || low[i].Weight != entry.Weight {
			return false
		}
	}
	return !p.node.IsSwitch() || len(p.sl2vl) == len(p.node.ports)
}
