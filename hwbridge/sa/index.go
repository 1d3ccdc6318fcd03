package sa

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An index finds the end ports that have an address. A change makes a new one, so a search may keep the old.
type index struct {
	basis  basis
	ports  []*port // by node and number
	byLID  []*port
	byGUID map[events.GUID]*port
}

// A basis is the latest events that can have changed a port's address or its partitions.
type basis struct {
	state                           *projector.State
	observed, configured, addressed events.Seq
}

// A port is a host's, or port 0 of a switch.
type port struct {
	events.PortStatus
	node *fabric.Node
	keys projector.PKeyTable
}

func (a *SA) refresh() {
	s := a.State
	now := basis{s, s.LastObservation(), s.LastConfig(), s.Addressed}
	if now == a.basis {
		return
	}
	a.index = index{basis: now, byGUID: make(map[events.GUID]*port, len(a.ports))}
	keyring := s.PKeys()
	for _, node := range s.Topology.Sorted() {
		for status := range node.Addressed() {
			if status.LID.Valid() {
				a.add(&port{*status, node, keyring.Keys(node.Kind, status)})
			}
		}
	}
}

func (x *index) add(p *port) {
	x.ports, x.byGUID[p.GUID] = append(x.ports, p), p
	end := int(p.LID) + p.lids()
	x.byLID = append(x.byLID, make([]*port, max(0, end-len(x.byLID)))...)
	for lid := int(p.LID); lid < end; lid++ {
		x.byLID[lid] = p
	}
}

func (x *index) atLID(lid events.LID) *port {
	if int(lid) >= len(x.byLID) {
		return nil
	}
	return x.byLID[lid]
}

// holding returns the port that has the address for an end, or nil.
func (a *SA) holding(end events.PortID) *port {
	if node := a.State.Topology.Nodes[end.Node]; node != nil && node.IsSwitch() {
		end.Port = 0
	}
	if status := a.State.Topology.Port(end); status != nil {
		return a.byGUID[status.GUID]
	}
	return nil
}

func (a *SA) gid(p *port) mad.GID { return mad.GID{Prefix: a.Prefix, GUID: p.GUID} }

// only returns a list of one port, or of none for nil.
func only(p *port) []*port {
	if p == nil {
		return nil
	}
	return []*port{p}
}

func (p *port) lids() int { return 1 << p.LMC }

func (p *port) knows(other *port) bool { return p.GUID == other.GUID || p.keys.KeyTo(other.keys) != 0 }

// sees says whether the asker may learn of a port.
func (r *request) sees(p *port) bool { return p != nil && (r.trusted || r.asker.knows(p)) }

func (r *request) seesGroup(group *projector.Group) bool {
	return group != nil && group.MLID != 0 && (r.trusted || r.asker.keys.Has(group.Key))
}
