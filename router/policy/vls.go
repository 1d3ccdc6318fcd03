package policy

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// vlWeight is a VL's turn at a link, in units of 64 bytes: one packet of the largest MTU.
const vlWeight = 64

// VLChanges returns the SL2VL and VLArb tables that a routing needs and ports do not hold. On VL 0 alone it needs none.
func VLChanges(s *projector.State, routing *events.Routing) (changes []events.VLChange) {
	if !routing.MapsVLs() {
		return nil
	}
	nodes := s.Topology.Sorted()
	for _, vls := range vlCounts(nodes) {
		tables := equalShares(events.VL(vls))
		at := portsWhere(nodes, func(port *events.PortStatus) bool {
			held := s.VLs[port.PortID]
			return port.Cabled() && port.Lanes == vls && (held == nil || !held.Equal(tables))
		})
		if len(at) > 0 {
			changes = append(changes, events.VLChange{Tables: tables, At: at})
		}
	}
	return changes
}

// vlCounts returns the numbers of data VLs that links have, rising. A topology file gives none.
func vlCounts(nodes []*fabric.Node) (counts []uint8) {
	for _, node := range nodes {
		for i := range node.Ports {
			if vls := node.Ports[i].Lanes; vls > 0 && !slices.Contains(counts, vls) {
				counts = append(counts, vls)
			}
		}
	}
	slices.Sort(counts)
	return counts
}

// equalShares maps SL n to VL n, and gives each VL one turn of low priority. SLs past the port's VLs wrap around.
func equalShares(vls events.VL) (tables events.VLTables) {
	for sl := range tables.SL2VL {
		tables.SL2VL[sl] = events.VL(sl) % vls
	}
	for vl := range vls {
		tables.Low = append(tables.Low, events.VLWeight{VL: vl, Weight: vlWeight})
	}
	return tables
}

// portsWhere lists the ports that are due, with the nodes that have the same ones together.
func portsWhere(nodes []*fabric.Node, due func(*events.PortStatus) bool) (list []events.NodePorts) {
	places := map[events.PortMask]int{}
	for _, node := range nodes {
		var ports events.PortMask
		for i := range node.Ports {
			if due(&node.Ports[i]) {
				ports = ports.With(events.Port(i))
			}
		}
		if ports.Empty() {
			continue
		}
		place, listed := places[ports]
		if !listed {
			place, places[ports] = len(list), len(list)
			list = append(list, events.NodePorts{Ports: ports})
		}
		list[place].Nodes = append(list[place].Nodes, node.GUID)
	}
	return list
}

// LinkVLs returns the fewest data VLs that any link has, or 0 for a topology file, which does not say.
func LinkVLs(t *fabric.Topology) (fewest int) {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if vls := int(node.Ports[i].Lanes); vls > 0 && (fewest == 0 || vls < fewest) {
				fewest = vls
			}
		}
	}
	return fewest
}
