package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const groupCapacity = 1024

// groupTable is a switch's multicast table. The zero value is that of power-on.
type groupTable struct{ groupBlocks map[int]mad.MFTBlock }

func (n *node) groupBlock(set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	place := mad.DecodeMFTPosition(modifier)
	if place.Block*mad.MFTBlockSize >= int(n.info.MulticastFDBCap) || place.Position >= mad.Positions(n.PortCount) {
		return mad.BadValue
	}
	block := n.groupBlocks[place.Block]
	if set {
		block.Decode(place.Position, data)
		for i, ports := range block {
			for number := range ports.All() {
				if number > n.PortCount || int(place.MLID(i)-events.FirstMLID) >= int(n.info.MulticastFDBCap) {
					return mad.BadValue
				}
			}
		}
		n.keep(place.Block, block)
	}
	*data = block.Encode(place.Position)
	return mad.OK
}

func (n *node) keep(number int, block mad.MFTBlock) {
	if n.groupBlocks == nil {
		n.groupBlocks = map[int]mad.MFTBlock{}
	}
	n.groupBlocks[number] = block
}

// branch returns the entry that is in force.
func (n *node) branch(mlid events.MLID) events.PortMask {
	if n.info.MulticastFDBTop != 0 && mlid > n.info.MulticastFDBTop {
		return events.PortMask{}
	}
	return n.groupBlocks[mad.MFTBlockOf(mlid)][mlid%mad.MFTBlockSize]
}

// SetMFTs gives the switches multicast entries, as they would have kept from a manager before.
func (f *Fabric) SetMFTs(trees fabric.Trees) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for mlid, tree := range trees {
		for guid, ports := range tree {
			if n := f.nodes[guid]; n != nil && mlid >= events.FirstMLID {
				block := n.groupBlocks[mad.MFTBlockOf(mlid)]
				block[mlid%mad.MFTBlockSize] = ports.Less(events.PortMask{}.With(fabric.Unacknowledged))
				n.keep(mad.MFTBlockOf(mlid), block)
				n.info.MulticastFDBTop = max(n.info.MulticastFDBTop, mlid)
			}
		}
	}
}

// MFTs returns the multicast entries that are in force.
func (f *Fabric) MFTs() fabric.Trees {
	f.mu.Lock()
	defer f.mu.Unlock()
	trees := fabric.Trees{}
	for guid, n := range f.nodes {
		for number, block := range n.groupBlocks {
			for i, ports := range block {
				if mlid := (mad.MFTPosition{Block: number}).MLID(i); !ports.Empty() {
					trees.Write(events.MFTEntry{Switch: guid, MLID: mlid, Ports: n.branch(mlid)})
				}
			}
		}
	}
	return trees
}

// Multicast walks one packet from an end port through the tables and the active links, and counts the copies
// that each end port gets. If it comes to circle, the counts are cut short.
func (f *Fabric) Multicast(from events.PortID, mlid events.MLID) (copies map[events.PortID]int, circles bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies = map[events.PortID]int{}
	onPath := map[*port]bool{}
	var arrive func(in *port)
	leave := func(out *port) {
		if out.peer != nil && out.info.State == mad.Active && out.peer.info.State == mad.Active {
			arrive(out.peer)
		}
	}
	arrive = func(in *port) {
		circles = circles || onPath[in]
		if circles {
			return
		}
		if !in.node.IsSwitch() {
			copies[in.spec.PortID]++
			return
		}
		onPath[in] = true
		for number := range in.node.branch(mlid).All() {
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
	if source := f.port(from); source.node.IsSwitch() {
		arrive(source)
	} else {
		leave(source)
	}
	return copies, circles
}

// SetMFTCap restarts a switch with a multicast table of another size.
func (f *Fabric) SetMFTCap(guid events.GUID, entries int) {
	f.mu.Lock()
	f.nodes[guid].Groups = entries
	f.mu.Unlock()
	f.Reboot(guid)
}
