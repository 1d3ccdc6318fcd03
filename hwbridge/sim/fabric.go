// Package sim is the built-in fabric. It answers management packets as strictly as hardware does, so the
// real bridge runs on it with no library, root or device. It carries no data traffic.
package sim

import (
	"cmp"
	"errors"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Fabric is simulated devices, and the manager's port on them. It is safe for concurrent use.
type Fabric struct {
	mu      sync.Mutex
	cabling *fabric.Topology // every cable, cut or not, with the LIDs that ports have now
	nodes   map[events.GUID]*node
	origin  *port
	cuts    map[fabric.Cable]bool
	inbox   []mad.Packet
	arrived chan struct{}
	writes  Writes
	hosts
}

// Writes counts the Sets that devices have been sent.
type Writes struct{ Sets, Blocks int }

type node struct {
	*fabric.Node
	ports []port
	fault Fault
	pose  pose

	info  mad.SwitchInfo
	table fabric.LFT // the blocks up to the highest that was written
	groupTable
	vendorFeatures
}

type port struct {
	node         *node
	spec         *events.PortStatus
	info         mad.PortInfo
	peer         *port // nil while it has no cable, or that is cut
	manager      mad.SMInfo
	reregistered int // times that it was told to register again
	laneTables
	keyTable
	errorCounts
}

// New powers on a fabric. Ports have the LIDs that the topology gives them, and switches have no tables.
// The manager sits at the topology's origin.
func New(topology *fabric.Topology) (*Fabric, error) {
	f := &Fabric{cabling: topology.Clone(), nodes: map[events.GUID]*node{}, cuts: map[fabric.Cable]bool{}, arrived: make(chan struct{}, 1)}
	for guid, spec := range f.cabling.Nodes {
		n := &node{Node: spec, ports: make([]port, len(spec.Ports))}
		for i := range n.ports {
			n.ports[i] = port{node: n, spec: &spec.Ports[i]}
		}
		f.nodes[guid] = n
		n.implyVendor()
		n.powerOn()
	}
	if f.cabling.Port(topology.Origin) == nil {
		return nil, errors.New("the topology has no port for the manager")
	}
	f.origin = f.port(topology.Origin).addressed()
	f.origin.info.CapabilityMask |= mad.IsSM
	for _, n := range f.nodes {
		for i := range n.ports {
			if p := &n.ports[i]; p.spec.Cabled() && p.peer == nil {
				plug(p, f.port(p.spec.Peer))
			}
		}
	}
	return f, nil
}

func (f *Fabric) port(end events.PortID) *port { return &f.nodes[end.Node].ports[end.Port] }

// addressed returns the port that has the LID and the capabilities for this one.
func (p *port) addressed() *port {
	if p.node.IsSwitch() {
		return &p.node.ports[0]
	}
	return p
}

const (
	smallestMTU mad.MTU    = 1
	largestMTU  mad.MTU    = 5
	eightLanes  mad.VLCode = 4
)

func (n *node) powerOn() {
	n.table, n.groupTable = nil, groupTable{}
	n.info = mad.SwitchInfo{LinearFDBCap: uint16(cmp.Or(n.Capacity, int(events.MaxLID)+1)), EnhancedPort0: n.Enhanced, OptimizedSL2VL: n.Enhanced}
	n.info.MulticastFDBCap, n.info.PartitionEnforcementCap, n.info.InboundEnforcementCap, n.info.OutboundEnforcementCap = uint16(cmp.Or(n.Groups, groupCapacity)), switchKeys, true, true
	for i := range n.ports {
		p := &n.ports[i]
		p.info = mad.PortInfo{
			LID: p.spec.LID, LMC: p.spec.LMC, CapabilityMask: p.info.CapabilityMask & mad.IsSM,
			State: mad.Down, PhysicalState: mad.Polling, NeighborMTU: smallestMTU, MTUCap: largestMTU, OperationalVLs: 1, VLCap: eightLanes,
			VLArbHighCap: 8, VLArbLowCap: 8,
		}
		p.laneTables, p.keyTable, p.errorCounts = laneTables{}, keyTable{}, errorCounts{}
		p.info.SetLink(p.spec.Width, p.spec.Speed)
		p.info.OfferLink()
		if p.addressed() == p {
			p.info.CapabilityMask |= mad.ExtendedSpeeds2 | mad.IsClientReregistrationSupported | mad.IsSLMappingSupported
		}
		if n.IsSwitch() && i == 0 {
			p.info.CapabilityMask |= mad.IsMulticastFDBTopSupported
		}
	}
	if own := &n.ports[0].info; n.Enhanced {
		own.State = mad.Init
	}
}

func plug(a, b *port) {
	a.peer, b.peer = b, a
	for _, p := range []*port{a, b} {
		p.info.State, p.info.PhysicalState, p.node.info.PortStateChange = mad.Init, mad.LinkUp, true
	}
}

func unplug(a *port) {
	for _, p := range []*port{a, a.peer} {
		p.peer, p.info.State, p.info.PhysicalState, p.node.info.PortStateChange = nil, mad.Down, mad.Polling, true
		p.count(events.LinkDowns, 1)
	}
}

// Resume gives the devices the addresses, links and tables that a log last saw in them, as real ones
// would have kept while the manager was away.
func (f *Fabric) Resume(topology *fabric.Topology, tables fabric.LFTs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for guid, logged := range topology.Nodes {
		n := f.nodes[guid]
		if n == nil || len(n.ports) != len(logged.Ports) {
			continue
		}
		for i, status := range logged.Ports {
			p := &n.ports[i]
			p.spec.LID, p.spec.LMC = status.LID, status.LMC
			p.info.LID, p.info.LMC, p.info.MasterSMLID = status.LID, status.LMC, status.Manager
			if status.State == events.Active && p.info.State == mad.Init {
				p.info.State, p.info.NeighborMTU, p.info.OperationalVLs, p.info.GIDPrefix = mad.Active, p.info.MTUCap, p.info.VLCap, mad.SubnetPrefix
			}
		}
		if held := tables[guid]; len(held) > 0 {
			n.table = fabric.BlankLFT(int(events.LID(len(held)-1).Block().First()) + events.LFTBlockSize)
			n.info.LinearFDBTop, n.info.MulticastFDBTop = events.LID(len(n.table)-1), mad.EmptyMFTTop
			copy(n.table, held)
		}
	}
}
