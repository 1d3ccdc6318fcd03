// Package sim is the built-in fabric. It answers MADs as strictly as hardware does, so the real bridge runs on it
// with no library, root or device. Only a Wire makes it carry data traffic.
package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Fabric is simulated devices, and the manager's port on them. It is safe for concurrent use.
type Fabric struct {
	SMPort  *SMPort // at the origin
	Changed Changed

	mu      sync.Mutex
	cabling *fabric.Topology // every cable, cut or not, with the LIDs that ports have now
	nodes   map[events.GUID]*node
	cuts    map[fabric.Cable]bool
	writes  Writes
	lastTID mad.TID // of hosts' queries
	traffic traffic

	conditions Conditions
	time       timeline
	wire       *Wire // if not nil, the manager is one of its hosts
}

// Writes counts the Sets that devices have been sent.
type Writes struct{ Sets, Blocks int }

// New powers on a fabric. Ports have the LIDs that the topology gives them, and switches have no LFTs.
// The manager sits at the topology's origin.
func New(topology *fabric.Topology) (*Fabric, error) {
	f := &Fabric{cabling: topology.Clone(), nodes: map[events.GUID]*node{}, cuts: map[fabric.Cable]bool{}}
	f.time.changed, f.conditions.Random = make(chan struct{}, 1), rand.New(rand.NewPCG(0, 0))
	f.Changed.mu = &f.mu
	for guid, spec := range f.cabling.Nodes {
		n := &node{Node: spec, ports: make([]port, len(spec.Ports)), changed: &f.Changed}
		for i := range n.ports {
			n.ports[i] = port{node: n, spec: &spec.Ports[i]}
		}
		f.nodes[guid], n.fabric = n, f
		implyVendor(n)
		n.powerOn()
	}
	if f.cabling.Port(topology.Origin) == nil {
		return nil, errors.New("the topology has no port for the manager")
	}
	f.SMPort = newSMPort(f, topology.Origin)
	f.SMPort.origin.info.CapabilityMask |= mad.IsSM
	for _, n := range f.nodes {
		for i := range n.ports {
			if p := &n.ports[i]; p.spec.Cabled() && p.peer == nil {
				plug(p, f.port(p.spec.Peer))
			}
		}
	}
	return f, nil
}

// SetClock gives a fabric that is not yet in use a clock which Receive moves instead of waiting.
func (f *Fabric) SetClock(now *time.Time) { f.time.virtual = now }

// SetSleep leaves the moving of that clock to a function, which may stop short. So two managers can take turns.
func (f *Fabric) SetSleep(sleep func(until time.Time)) { f.time.sleep = sleep }

// SetConditions changes them from now on.
func (f *Fabric) SetConditions(change func(*Conditions)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.conditions)
}

func (f *Fabric) port(id events.PortID) *port { return &f.nodes[id.Node].ports[id.Port] }

// Node returns one that the topology has.
func (f *Fabric) Node(guid events.GUID) Node { return Node{f.nodes[guid], f} }

// OtherNode finds a node by its name, GUID or LID. It refuses the manager's own, without whose answers that stops.
func (f *Fabric) OtherNode(name string) (Node, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found, err := f.cabling.Find(name)
	if err != nil {
		return Node{}, err
	}
	if found.GUID == f.SMPort.origin.node.GUID {
		return Node{}, fmt.Errorf("the manager runs on %s: choose another node", found.Name())
	}
	return f.Node(found.GUID), nil
}

// Port returns one that the topology has.
func (f *Fabric) Port(id events.PortID) Port { return Port{f.port(id), f} }

// Resume gives the devices the addresses, links and LFTs that a log last saw in them, as real ones
// would have kept while the manager was away.
func (f *Fabric) Resume(topology *fabric.Topology, lfts fabric.LFTs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for guid, logged := range topology.Nodes {
		n := f.nodes[guid]
		if n == nil || len(n.ports) != len(logged.Ports) {
			continue
		}
		for i, status := range logged.Ports {
			p := &n.ports[i]
			p.touch()
			p.spec.LID, p.spec.LMC = status.LID, status.LMC
			p.info.LID, p.info.LMC, p.info.MasterSMLID = status.LID, status.LMC, status.Manager
			if status.Disabled {
				setPhysicalState(f, p, mad.Disabled)
			}
			if status.State == events.Active && p.info.State == mad.Init {
				p.info.State, p.info.GIDPrefix = mad.Active, mad.SubnetPrefix
				p.info.NeighborMTU, p.info.OperationalVLs = p.info.MTUCap, p.info.VLCap
			}
		}
		if held := lfts[guid]; len(held) > 0 {
			n.lft = lftOf(held)
			n.info.LinearFDBTop, n.info.MulticastFDBTop = events.LID(len(n.lft)*events.LFTBlockSize-1), mad.EmptyMFTTop
			n.touch()
		}
	}
}

// SetMFTs gives the switches multicast entries, as they would have kept from a manager before.
func (f *Fabric) SetMFTs(trees fabric.Trees) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for mlid, tree := range trees {
		for guid, ports := range tree {
			if n := f.nodes[guid]; n != nil && mlid >= events.FirstMLID {
				block := n.mft[mad.MFTBlockOf(mlid)]
				block[mlid%mad.MFTBlockSize] = ports.Less(events.PortMask{}.With(fabric.Unacknowledged))
				n.mft[mad.MFTBlockOf(mlid)] = block
				n.touch()
				n.info.MulticastFDBTop = max(n.info.MulticastFDBTop, mlid)
			}
		}
	}
}

// SetNames lets places be given by the names of a node name map. The devices keep their own descriptions.
func (f *Fabric) SetNames(names []events.NodeName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cabling.Rename(names)
}

// Hosts returns the control of the hosts' traffic.
func (f *Fabric) Hosts() Hosts { return Hosts{f} }
