package sim

import (
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Changed is the switches that may forward data otherwise than when they were last read.
type Changed struct {
	mu       *sync.Mutex // the fabric's
	switches []*node
}

func (n *node) touch() {
	if n.IsSwitch() && !n.touched {
		n.touched, n.changed.switches = true, append(n.changed.switches, n)
	}
}

// touch is for a change of the port's state or LID, which also matters at the other end of its link.
func (p *port) touch() {
	p.node.touch()
	if p.peer != nil {
		p.peer.node.touch()
	}
}

// Take returns the switches whose Forwarding may have changed since the last call, and at first all.
func (c *Changed) Take() (guids []events.GUID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.switches {
		n.touched, guids = false, append(guids, n.GUID)
	}
	c.switches = c.switches[:0]
	return guids
}

// Forwarding is what a switch does with data packets.
type Forwarding struct {
	Links []Link            // by port
	LFT   fabric.LFT        // the entries in force
	MFT   []events.MFTEntry // likewise
}

// A Link is where a port leads, or zero unless both ends are Active.
type Link struct {
	Peer events.PortID
	LIDs fabric.Range // if the peer is no switch
	VLs  VLSets       // if it is one
}

// ReadForwarding fills in a switch's, with the first entries of its LFT. It reuses the memory of the slices.
func (n Node) ReadForwarding(into *Forwarding, entries int) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	into.Links, into.LFT, into.MFT = into.Links[:0], into.LFT[:0], into.MFT[:0]
	for i := range n.ports {
		into.Links = append(into.Links, dataLink(&n.ports[i]))
	}
	into.LFT = n.lft.appendTo(into.LFT, min(entries, int(n.info.LinearFDBTop)+1))
	for lid := len(into.LFT); lid < entries; lid++ {
		into.LFT = append(into.LFT, lftEntry(n.node, events.LID(lid)))
	}
	for number, block := range n.mft {
		for i := range block {
			if block[i].Empty() {
				continue
			}
			mlid := mad.MFTPosition{Block: number}.MLID(i)
			into.MFT = append(into.MFT, events.MFTEntry{Switch: n.GUID, MLID: mlid, Ports: mftEntry(n.node, mlid)})
		}
	}
}

func dataLink(p *port) (link Link) {
	if !p.carriesData() {
		return link
	}
	link.Peer = p.peer.spec.PortID
	if !p.peer.node.IsSwitch() {
		link.LIDs = fabric.HeldLID(p.peer.spec).Aligned()
	} else {
		link.VLs = vlSetsOf(p)
	}
	return link
}
