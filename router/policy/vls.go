package policy

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A VLPlanner finds the ports that lack their SL2VL and VLArb tables. Once a plan has given all ports theirs, it
// reads only the nodes that were observed since. The zero value starts by reading all.
type VLPlanner struct {
	target   projector.QoS
	scanned  events.Seq                 // the basis at which all nodes were read for that target; 0 for never
	observed map[events.GUID]events.Seq // when a port of each node may last have lost its tables
}

// Note takes down an observation.
func (p *VLPlanner) Note(seen *events.Observation, seq events.Seq) {
	if seen.Trigger == events.OnStart || seen.Master != 0 || seen.Unknown != nil {
		p.scanned = 0
	}
	if p.scanned == 0 {
		return
	}
	for _, port := range seen.Ports {
		p.observed[port.Node], p.observed[port.Peer.Node] = seq, seq
	}
}

// Changes returns the tables that a QoS and a routing need, and that ports do not hold. A fabric that has never had
// QoS needs none while it runs on VL 0 alone.
func (p *VLPlanner) Changes(s *projector.State, q projector.QoS, routing *events.Routing) []events.VLChange {
	hadQoS := s.QoS.InForce.On() || slices.ContainsFunc(s.QoS.Stray, projector.QoS.On)
	if !q.On() && !hadQoS && !routing.MapsVLs() {
		p.scanned = 0
		return nil
	}
	list, tables := vlChanges{sizes: map[int]int{}, places: map[vlPlace]int{}}, qos.NewTableSet(q)
	for _, node := range p.due(s, q) {
		for i := range node.Ports {
			port := &node.Ports[i]
			needs := port.Cabled() && (port.Lanes > 0 || q.On()) || i == 0 && node.Enhanced && (q.On() || hadQoS)
			if !needs {
				continue
			}
			want, held := tables.Of(node, port), s.VLs[port.PortID]
			if held == nil || !held.Equal(*want) {
				list.add(port.Port, want)
			}
		}
		list.endNode(node.GUID)
	}
	return list.changes
}

// due returns the nodes whose ports may lack the tables of a QoS, by rising GUID.
func (p *VLPlanner) due(s *projector.State, q projector.QoS) (nodes []*fabric.Node) {
	if p.scanned == 0 || p.scanned > s.Marks.Settled || !q.SameTables(p.target) {
		*p = VLPlanner{q, s.Seq, map[events.GUID]events.Seq{}}
		return s.Topology.Sorted()
	}
	maps.DeleteFunc(p.observed, func(_ events.GUID, seq events.Seq) bool { return seq <= s.Marks.Settled })
	for _, guid := range slices.Sorted(maps.Keys(p.observed)) {
		if node := s.Topology.Nodes[guid]; node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// vlChanges lists ports by their tables, with the nodes that have the same ones together.
type vlChanges struct {
	changes []events.VLChange
	ofNode  []events.PortMask // by change: the ports of the node in hand
	sizes   map[int]int       // by change: its nodes
	places  map[vlPlace]int   // in a change's At
}

type vlPlace struct {
	change int
	ports  events.PortMask
}

func (l *vlChanges) add(port events.Port, tables *events.VLTables) {
	at := 0
	for at < len(l.changes) && (l.sizes[at] == events.MaxPortsInItem || !l.changes[at].Tables.Equal(*tables)) {
		at++
	}
	if at == len(l.changes) {
		l.changes, l.ofNode = append(l.changes, events.VLChange{Tables: *tables}), append(l.ofNode, events.PortMask{})
	}
	l.ofNode[at] = l.ofNode[at].With(port)
}

func (l *vlChanges) endNode(guid events.GUID) {
	for i, ports := range l.ofNode {
		if ports.Empty() {
			continue
		}
		change, key := &l.changes[i], vlPlace{i, ports}
		place, listed := l.places[key]
		if !listed {
			place, l.places[key] = len(change.At), len(change.At)
			change.At = append(change.At, events.NodePorts{Ports: ports})
		}
		change.At[place].Nodes = append(change.At[place].Nodes, guid)
		l.sizes[i]++
	}
	clear(l.ofNode)
}

// vlCounts returns the numbers of data VLs that links have, rising. A topology file gives none.
func vlCounts(t *fabric.Topology) (counts []uint8) {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if vls := node.Ports[i].Lanes; vls > 0 && !slices.Contains(counts, vls) {
				counts = append(counts, vls)
			}
		}
	}
	slices.Sort(counts)
	return counts
}

// LinkVLs returns the fewest data VLs that any link has, or 0 for a topology file, which does not say.
func LinkVLs(t *fabric.Topology) int {
	counts := vlCounts(t)
	if len(counts) == 0 {
		return 0
	}
	return int(counts[0])
}
