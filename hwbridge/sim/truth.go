package sim

import (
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

// Reachable returns which of these cables are whole, and joined to the manager's port.
func (f *Fabric) Reachable(cables []fabric.Cable) map[fabric.Cable]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	reached := map[*port]bool{f.origin: true}
	for queue := []*port{f.origin}; len(queue) > 0; queue = queue[1:] {
		n := queue[0].node
		for i := range n.ports {
			p := &n.ports[i]
			if p.peer != nil && (n.IsSwitch() || p == f.origin) && !reached[p.peer.addressed()] {
				reached[p.peer.addressed()], queue = true, append(queue, p.peer)
			}
		}
	}
	inSight := map[fabric.Cable]bool{}
	for _, cable := range cables {
		inSight[cable] = !f.cuts[cable] && reached[f.port(cable[0]).addressed()] && reached[f.port(cable[1]).addressed()]
	}
	return inSight
}

// Traffic returns what data packets would find now: the links that are active at both ends, and the table
// entries that are in force. It takes no manager's word for anything.
func (f *Fabric) Traffic() (*fabric.Topology, fabric.LFTs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	topology, tables := f.cabling.Clone(), fabric.LFTs{}
	for guid, n := range f.nodes {
		for i := range n.ports {
			if p := &n.ports[i]; p.peer == nil || p.info.State != mad.Active || p.peer.info.State != mad.Active {
				status := topology.Port(p.spec.PortID)
				status.Peer, status.State = events.PortID{}, events.Down
			}
		}
		if n.IsSwitch() && n.info.LinearFDBTop > 0 {
			tables[guid] = make(fabric.LFT, int(n.info.LinearFDBTop)+1)
			for lid := range tables[guid] {
				tables[guid][lid] = n.entry(events.LID(lid))
			}
		}
	}
	return topology, tables
}

// At returns the node at which a directed path ends, or 0.
func (f *Fabric) At(path mad.DRPath) events.GUID {
	f.mu.Lock()
	defer f.mu.Unlock()
	if entry := f.walk(path); entry != nil {
		return entry.node.GUID
	}
	return 0
}
