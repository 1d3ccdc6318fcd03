// Package subnet is the devices as they were last read or written, with what the log does not keep: each
// attribute whole, for writing it back, and the directed route to each switch. It sends nothing.
package subnet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// A Subnet is filled in by discovery. The other parts read it, and record the responses to their Sets.
type Subnet struct {
	Nodes    map[events.GUID]*Node
	Switches []*Node // in the order of discovery
	Origin   *Port   // the SM's own; nil until it has been read
	ByLID    map[events.LID]*Port
	ByGUID   map[events.GUID]*Port
	Reread   map[events.GUID]*Node // since their ports were last configured and activated

	Generation int  // rises with each Reset
	SMsChanged bool // the other SMs are due to be asked for their SMInfo
	PathsStale bool // a cable changed since FindPaths

	smPorts map[events.PortID]*Port
	changed map[events.GUID]*Node
}

// New returns a subnet of which nothing has been read.
func New() *Subnet {
	s := new(Subnet)
	s.Reset()
	return s
}

// Reset forgets all that was read.
func (s *Subnet) Reset() {
	*s = Subnet{
		Nodes:      map[events.GUID]*Node{},
		ByLID:      map[events.LID]*Port{},
		ByGUID:     map[events.GUID]*Port{},
		Reread:     map[events.GUID]*Node{},
		Generation: s.Generation + 1,
		SMsChanged: true,
		changed:    map[events.GUID]*Node{},
		smPorts:    map[events.PortID]*Port{},
	}
}

// Add adds a node with no cables.
func (s *Subnet) Add(info mad.NodeInfo) *Node {
	n := &Node{Node: events.Node{GUID: info.GUID, Kind: info.Type.Kind(), PortCount: info.PortCount}}
	n.Ports = make([]Port, int(info.PortCount)+1)
	for number := range n.Ports {
		n.Ports[number] = Port{Node: n, Number: events.Port(number)}
	}
	s.Nodes[n.GUID] = n
	if n.IsSwitch() {
		s.Switches = append(s.Switches, n)
	}
	return n
}

// Remove forgets nodes.
func (s *Subnet) Remove(gone []*Node) {
	for _, n := range gone {
		delete(s.Nodes, n.GUID)
		delete(s.Reread, n.GUID)
		for p := range n.AllPorts {
			s.SetPortInfo(p, mad.PortInfo{})
			if s.ByGUID[p.GUID] == p {
				delete(s.ByGUID, p.GUID)
			}
		}
	}
	if slices.ContainsFunc(gone, (*Node).IsSwitch) {
		s.Switches = slices.DeleteFunc(s.Switches, func(n *Node) bool { return s.Nodes[n.GUID] != n })
	}
}

// SetNodeInfo records a node's NodeInfo, and returns the port that responded.
func (s *Subnet) SetNodeInfo(n *Node, info mad.NodeInfo) *Port {
	n.System, n.Vendor, n.Device = info.SystemImageGUID, info.Vendor, info.Device
	n.Revision, n.Keys = info.Revision, max(1, int(info.PartitionCap))
	local := &n.Ports[info.LocalPort]
	p := local.EndPort()
	if s.ByGUID[p.GUID] == p {
		delete(s.ByGUID, p.GUID)
	}
	p.GUID = info.PortGUID
	if p.GUID != 0 {
		s.ByGUID[p.GUID] = p
	}
	return local
}

// SetPortInfo records a port's latest PortInfo, and forgets what a restart of its link or node makes unsure.
func (s *Subnet) SetPortInfo(p *Port, info mad.PortInfo) {
	if p.IsEndPort() {
		s.index(p, info)
	}
	restarted := info.State <= mad.Init && p.Info.State > mad.Init || info.LID != p.Info.LID && info.LID == 0
	if restarted || info.MasterSMLID != p.Info.MasterSMLID {
		p.PKeys = nil
	}
	if info.State <= mad.Init {
		p.LinkEpoch++
		p.LedToHost = false
	}
	if info.State < mad.Init {
		p.Duplicate, p.Loopback = 0, false
	}
	if info != p.Info {
		s.changed[p.Node.GUID] = p.Node
	}
	p.Info = info
}

// TakeChanged returns the nodes that have had another PortInfo since the last call.
func (s *Subnet) TakeChanged() map[events.GUID]*Node {
	if len(s.changed) == 0 {
		return nil
	}
	changed := s.changed
	s.changed = map[events.GUID]*Node{}
	return changed
}

func (s *Subnet) index(p *Port, info mad.PortInfo) {
	if s.ByLID[p.Info.LID] == p {
		delete(s.ByLID, p.Info.LID)
	}
	if info.LID.Valid() {
		s.ByLID[info.LID] = p
	}
	if info.MasterSMLID != p.Info.MasterSMLID { // perhaps another master wrote it
		s.SMsChanged = true
	}
	if info.CapabilityMask&mad.IsSM == 0 || p == s.Origin {
		delete(s.smPorts, p.ID())
	} else if s.smPorts[p.ID()] == nil {
		s.smPorts[p.ID()], s.SMsChanged = p, true
	}
}

// OtherSMs returns the ports but our own that have the IsSM bit, in order.
func (s *Subnet) OtherSMs() []*Port {
	return slices.SortedFunc(maps.Values(s.smPorts), byID)
}

// Ports returns the ports that match, by node GUID and number.
func (s *Subnet) Ports(match func(*Port) bool) []*Port { return PortsOf(s.Nodes, match) }

// PortsOf returns those of some nodes that match, by node GUID and number.
func PortsOf(nodes map[events.GUID]*Node, match func(*Port) bool) (ports []*Port) {
	for _, n := range nodes {
		for p := range n.AllPorts {
			if match(p) {
				ports = append(ports, p)
			}
		}
	}
	slices.SortFunc(ports, byID)
	return ports
}

func byID(a, b *Port) int { return a.ID().Compare(b.ID()) }

// Prefix returns the subnet prefix that ports are to have.
func Prefix(state *projector.State) events.Prefix { return cmp.Or(state.Prefix, mad.SubnetPrefix) }

// Majority returns the value that most ports have. Ours wins a tie.
func Majority[T cmp.Ordered](ports map[T]int, ours T) T {
	for _, value := range slices.Sorted(maps.Keys(ports)) {
		if ports[value] > ports[ours] {
			ours = value
		}
	}
	return ours
}
