package projector

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Multicast is the groups, and the trees that carry their packets.
type Multicast struct {
	Groups   map[events.MGID]*Group
	Asked    time.Time // the latest join or leave, until the router answers
	Capacity int       // entries in the smallest MFT; 0 if none is known
	SL       events.SL // if not 0, all groups travel on it, and no unicast does

	Trees fabric.Trees // that the switches hold
	Retry time.Time    // a switch failed to take its MFT entries, and is left alone until then

	// Inherited are the ports that another manager's trees reached when this one took over, and that have not
	// joined since. They are served until Grace.
	Inherited map[events.MLID]map[events.PortID]bool
	Grace     time.Time
}

// Group is a multicast group and its members.
type Group struct {
	events.Group
	MLID       events.MLID // 0 until the router has given one
	Configured bool        // it lives on with no members
	Members    map[events.PortID]events.JoinState
	Proxied    map[events.PortID]bool // members for which another port joined; nil if there has been none
}

func (g *Group) set(change events.Membership) {
	g.Members[change.PortID] = change.Join
	if change.Join == 0 {
		delete(g.Members, change.PortID)
	}
	if change.Proxy && g.Proxied == nil {
		g.Proxied = map[events.PortID]bool{}
	}
	if change.Proxy || g.Proxied[change.PortID] {
		g.Proxied[change.PortID] = change.Proxy
	}
}

// configure returns the groups that it has changed.
func (m *Multicast) configure(partitions []events.Partition, observe bool) (changed []*Group) {
	before := map[events.MGID]events.Group{}
	for name, group := range m.Groups {
		before[name], group.Configured = group.Group, false
	}
	for _, partition := range partitions {
		for _, group := range partition.Groups {
			m.create(group).Configured = !observe
		}
	}
	for name, group := range m.Groups {
		// Hosts copy these from the broadcast group when they join again, and do not leave first.
		broadcastMGID, forIP := BroadcastOf(name)
		broadcast := m.Groups[broadcastMGID]
		if forIP && !group.Configured && broadcast != nil && broadcast.Group != before[broadcastMGID] {
			group.Group = broadcast.Group
			group.MGID = name
		}
		if group.Group != before[name] {
			changed = append(changed, group)
		}
		m.release(group)
	}
	return changed
}

// BroadcastOf says whether a group is one of IPoIB's, and names the broadcast group of its partition and scope.
func BroadcastOf(name events.MGID) (_ events.MGID, forIP bool) {
	const forIPv4, forIPv6 = 0x401b, 0x601b
	purpose := binary.BigEndian.Uint16(name[2:])
	broadcast := events.MGID{0xff, 0x10 | name[1]&0xf, 0x40, 0x1b, name[4], name[5], 12: 0xff, 0xff, 0xff, 0xff}
	return broadcast, purpose == forIPv4 || purpose == forIPv6
}

func (m *Multicast) create(described events.Group) *Group {
	group := m.Groups[described.MGID]
	if group == nil {
		group = &Group{Members: map[events.PortID]events.JoinState{}}
		m.Groups[described.MGID] = group
	}
	if !group.Configured {
		group.Group = described
	}
	return group
}

// release ends a group that nothing keeps alive.
func (m *Multicast) release(group *Group) {
	for _, join := range group.Members {
		if join.Holds() {
			return
		}
	}
	if !group.Configured {
		delete(m.Groups, group.MGID)
	}
}

// join ends groups only after all the changes, so one that is left and joined again keeps its MLID.
func (m *Multicast) join(granted *events.Memberships, now time.Time) {
	m.Asked = now
	touched := map[*Group]bool{}
	for _, group := range granted.Created {
		touched[m.create(group)] = true
	}
	for _, change := range granted.Changes {
		if group := m.Groups[change.MGID]; group != nil {
			group.set(change)
			touched[group] = true
			delete(m.Inherited[group.MLID], change.PortID)
		}
	}
	for group := range touched {
		m.release(group)
	}
}

// hasLost says whether a port has left the fabric by the observation in hand, and is not just out of sight.
func (o *Observed) hasLost(id events.PortID, seen *events.Observation) bool {
	port := o.Topology.Port(id)
	return (port == nil || id.Port != 0 && !port.Cabled()) && (seen.Unknown != nil || !o.Unknown.Has(id))
}

// dropLostMembers takes the ports that have left the fabric out of their groups. They join again when they return.
func (m *Multicast) dropLostMembers(o *Observed, seen *events.Observation, left departure) {
	lost := func(id events.PortID, _ events.JoinState) bool { return o.hasLost(id, seen) }
	suspects := slices.Clone(left.ports)
	for _, port := range seen.Ports {
		node := o.Topology.Nodes[port.Node]
		if node != nil && !node.IsSwitch() && !port.Cabled() {
			suspects = append(suspects, port.PortID)
		}
	}
	if len(suspects) == 0 {
		return
	}
	for _, group := range m.Groups {
		if len(group.Members) <= len(suspects) || seen.Unknown != nil {
			maps.DeleteFunc(group.Members, lost)
		} else {
			for _, id := range suspects {
				if o.hasLost(id, seen) {
					delete(group.Members, id)
				}
			}
		}
		m.release(group)
	}
}

func (m *Multicast) assignMLIDs(mlids []events.GroupMLID) {
	for _, given := range mlids {
		if group := m.Groups[given.MGID]; group != nil && group.MLID == 0 {
			group.MLID = given.MLID
		}
	}
}

// MaxGroups returns how many groups the fabric can carry.
func (m *Multicast) MaxGroups() int {
	const usual = 1024
	return min(cmp.Or(m.Capacity, usual), int(events.LastMLID-events.FirstMLID)+1)
}

// Attached returns those of a group's members that are cabled to a switch, in no order.
func (g *Group) Attached(t *fabric.Topology) []fabric.Member {
	members := make([]fabric.Member, 0, len(g.Members))
	for id, join := range g.Members {
		if at, ok := t.Attachment(id); ok {
			members = append(members, fabric.Member{PortID: at, Receives: join.Receives()})
		}
	}
	return members
}
