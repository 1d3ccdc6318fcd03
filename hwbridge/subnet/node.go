package subnet

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Node is a switch, a channel adapter or a router.
type Node struct {
	events.Node
	Ports []Port // by number

	DescriptionTimeouts int // in a row

	// Of a switch.
	Info    mad.SwitchInfo
	Reached bool
	Path    mad.DRPath
	Entry   *Port // by which Path arrives; nil on the SM's own switch
	MFTUsed bool  // its MFT may hold something

	IgnoresEnforcement bool // although SwitchInfo offers it; to go on asking would cost a plan at each sweep
}

// A Port is one port of a node.
type Port struct {
	Node   *Node
	Number events.Port
	GUID   events.GUID
	Info   mad.PortInfo
	Peer   *Port // nil if the link is down, or its far end is unresponsive
	FDR10  bool  // where PortInfo says QDR

	LinkEpoch uint32 // rises whenever the link may have restarted

	// Of an unresponsive port.
	Reprobe   bool        // its link may have restarted since we last probed it
	LedToHost bool        // when the far end last responded
	Duplicate events.GUID // the node behind it is left out, since another has this GUID too
	Loopback  bool        // it leads back to itself

	PKeys PKeyTable // nil until it has been read
}

// IsSwitch says whether the node forwards.
func (n *Node) IsSwitch() bool { return n.Kind == events.Switch }

// AllPorts yields the node's ports, from port 0 on.
func (n *Node) AllPorts(yield func(*Port) bool) {
	for i := range n.Ports {
		if !yield(&n.Ports[i]) {
			return
		}
	}
}

// PortMask returns all of a switch's ports.
func (n *Node) PortMask() (all events.PortMask) {
	for p := range n.AllPorts {
		all = all.With(p.Number)
	}
	return all
}

// LFTSize returns how many entries of a switch's LFT are in force. A top that no SM could have written is from a
// reset, and counts as none until packets can come in, by when an SM has written another.
func (n *Node) LFTSize() int {
	if n.Info.LinearFDBTop == 0 || n.hasWildTop() && !n.Forwards() {
		return 0
	}
	return min(int(min(n.Info.LinearFDBTop, events.MaxLID))+1, int(n.Info.LinearFDBCap))
}

func (n *Node) hasWildTop() bool {
	return n.Info.LinearFDBTop > events.MaxLID || uint16(n.Info.LinearFDBTop) >= n.Info.LinearFDBCap
}

// Forwards says whether data packets can come into a switch. An Armed port takes them too, and one in Init does
// not, whatever was last read from its peer.
func (n *Node) Forwards() bool {
	return slices.ContainsFunc(n.Ports[1:], func(p Port) bool {
		peerSends := p.Peer != nil && p.Peer.Info.State == mad.Active
		return p.Info.State == mad.Active || p.Info.State == mad.Armed && peerSends
	})
}

// HighestMLID returns the last that a switch's MFT has room for.
func (n *Node) HighestMLID() events.MLID {
	return mad.EmptyMFTTop + min(events.MLID(n.Info.MulticastFDBCap), events.LastMLID-mad.EmptyMFTTop)
}

// ValidInfo returns a switch's SwitchInfo with tops that an SM could have written. After a reset they may be anything,
// and so may the entries below them: then none stays in force. A switch that forwards keeps all that it has.
func (n *Node) ValidInfo() mad.SwitchInfo {
	info, lftTop, mftTop := n.Info, events.LID(0), mad.EmptyMFTTop
	if n.Forwards() {
		lftTop, mftTop = events.LID(max(1, n.LFTSize())-1), mad.EmptyMFTTop+events.MLID(n.MFTSize())
	}
	if n.hasWildTop() {
		info.LinearFDBTop = lftTop
	}
	inRange := mad.EmptyMFTTop <= info.MulticastFDBTop && info.MulticastFDBTop <= n.HighestMLID()
	if n.HasMFTTop() && info.MulticastFDBTop != 0 && !inRange {
		info.MulticastFDBTop = mftTop
	}
	return info
}

// HasMFTTop says whether a switch supports MulticastFDBTop.
func (n *Node) HasMFTTop() bool {
	return n.Ports[0].Info.CapabilityMask&mad.IsMulticastFDBTopSupported != 0
}

// MFTSize returns how many entries of a switch's MFT are in force.
func (n *Node) MFTSize() int {
	entries := int(n.HighestMLID() - mad.EmptyMFTTop)
	if n.Info.MulticastFDBTop == 0 || !n.HasMFTTop() {
		return entries
	}
	return min(entries, max(0, int(n.Info.MulticastFDBTop)-int(mad.EmptyMFTTop)))
}

// ID returns the port's name in the log.
func (p *Port) ID() events.PortID { return events.PortID{Node: p.Node.GUID, Port: p.Number} }

// Name returns the port's name for people.
func (p *Port) Name() string {
	return fmt.Sprintf("%s:%d", (&fabric.Node{Node: p.Node.Node}).Name(), p.Number)
}

// IsUp says whether the port's link carries SMPs.
func (p *Port) IsUp() bool { return p.Info.State >= mad.Init }

// EndPort returns the port that has the LID, the GUID and the capabilities for this one: on a switch, port 0.
func (p *Port) EndPort() *Port {
	if p.Node.IsSwitch() {
		return &p.Node.Ports[0]
	}
	return p
}

// IsEndPort is false for the external ports of a switch.
func (p *Port) IsEndPort() bool { return p.EndPort() == p }

// NeedsLID says whether the port should have a LID.
func (p *Port) NeedsLID() bool { return p.IsEndPort() && (p.Node.IsSwitch() || p.Peer != nil) }

// Running says whether an SM has set an end port up since it last started. Any other may hold only defaults.
func (p *Port) Running() bool {
	inUse := func(q Port) bool { return q.Info.State > mad.Init && q.Peer != nil }
	if !p.NeedsLID() || !p.Info.LID.Valid() {
		return false
	}
	return inUse(*p) || p.Node.IsSwitch() && slices.ContainsFunc(p.Node.Ports, inUse)
}

// Modifier returns the attribute modifier for the port's PortInfo.
func (p *Port) Modifier() mad.Modifier {
	if p.EndPort().Info.CapabilityMask&mad.IsExtendedSpeedsSupported != 0 {
		return mad.Modifier(p.Number) | mad.SMSupportsExtendedSpeeds
	}
	return mad.Modifier(p.Number)
}
