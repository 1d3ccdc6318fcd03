package sim

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

type node struct {
	*fabric.Node
	fabric    *Fabric
	ports     []port
	fault     Fault
	sma       smaQueue
	duplicate duplicate

	info mad.SwitchInfo
	lft  lft
	mft  map[int]mad.MFTBlock
	vendorFeatures

	changed *Changed // the fabric's
	touched bool     // it is among those
}

const (
	smallestMTU mad.MTU    = 1
	largestMTU  mad.MTU    = 5
	eightVLs    mad.VLCode = 4
)

func (n *node) powerOn() {
	n.lft, n.mft = nil, map[int]mad.MFTBlock{}
	n.touch()
	n.info = mad.SwitchInfo{
		LinearFDBCap:    uint16(cmp.Or(n.Capacity, int(events.MaxLID)+1)),
		MulticastFDBCap: uint16(cmp.Or(n.Groups, defaultMFTCap)),
		EnhancedPort0:   n.Enhanced, OptimizedSL2VL: n.Enhanced,
		PartitionEnforcementCap: switchPortPKeys, InboundEnforcementCap: true, OutboundEnforcementCap: true,
	}
	for i := range n.ports {
		p := &n.ports[i]
		p.info = mad.PortInfo{
			LID: p.spec.LID, LMC: p.spec.LMC, CapabilityMask: p.info.CapabilityMask & mad.IsSM,
			State: mad.Down, PhysicalState: mad.Polling, NeighborMTU: smallestMTU, MTUCap: largestMTU,
			OperationalVLs: 1, VLCap: eightVLs, VLArbHighCap: 8, VLArbLowCap: 8,
		}
		p.sl2vl, p.vlArb, p.pkeys, p.counters = nil, lazy[vlArbTables]{}, nil, lazy[portCounters]{}
		p.info.SetLink(p.spec.Width, p.spec.Speed)
		p.info.OfferLink()
		if p.addressed() == p {
			p.info.GUIDCap = mad.GUIDBlockSize
			p.info.CapabilityMask |= mad.ExtendedSpeeds2
			p.info.CapabilityMask |= mad.IsClientReregistrationSupported | mad.IsSLMappingSupported
		}
		if p.addressed() == p && n.Vendor == mad.Nvidia {
			p.info.CapabilityMask |= mad.IsVendorClassSupported
		}
		if n.IsSwitch() && i == 0 {
			p.info.CapabilityMask |= mad.IsMulticastFDBTopSupported
		}
	}
	if own := &n.ports[0].info; n.Enhanced {
		own.State = mad.Init
	} else if n.IsSwitch() { // OpenSM ignores the PortInfo of a port that is Down, and so this one's LID
		own.State, own.PhysicalState = mad.Active, mad.LinkUp
	}
}

// Node controls one device.
type Node struct {
	*node
	f *Fabric
}

// Reboot restarts a node: it forgets its LIDs, its LFT and the SMPs that it holds, and its links start again.
// Where links need no training, that is faster than its neighbours report it, and no trap is sent.
func (n Node) Reboot() {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	for i := range n.ports {
		n.ports[i].spec.LID, n.ports[i].spec.LMC = 0, 0
	}
	stale := n.lft
	n.powerOn()
	n.sma = smaQueue{delay: n.sma.delay, boots: n.sma.boots + 1}
	if n.f.conditions.Wild {
		n.startWild(stale, n.f.conditions.Random)
	}
	var noticed []*port
	for i := range n.ports {
		p := &n.ports[i]
		far := cabledTo(n.f, p)
		if far == nil {
			continue
		}
		if n.f.conditions.Training > 0 && unplug(p) {
			noticed = append(noticed, far)
		}
		wasDown := p.peer == nil
		if connect(n.f, p, far) && wasDown {
			noticed = append(noticed, far)
		}
	}
	n.f.raiseAt(noticed...)
}

// startWild gives a node the values that firmware is known to start with. OpenSM corrects both.
func (n *node) startWild(stale lft, random *rand.Rand) {
	if n.IsSwitch() {
		tops := []events.LID{events.MaxLID + 1, 0xfdff, mad.PermissiveLID}
		n.lft, n.info.LinearFDBTop = stale, tops[random.IntN(len(tops))]
	}
	for i := range n.ports {
		if p := &n.ports[i]; p.addressed() == p {
			p.info.LID = mad.PermissiveLID
		}
	}
}

// Fault is a way in which a node misbehaves while its links stay up.
type Fault int

// The faults.
const (
	Healthy            Fault = iota
	Unresponsive             // it neither answers nor passes on SMPs
	RejectsSets              // it answers, but refuses every Set but that of SwitchInfo
	Hung                     // the SM that runs on it does not answer
	IgnoresEnforcement       // its ports do not take the bits that enforce partitions
	IgnoresSets              // it answers a Set with a good status, but takes only PortStateChange
)

// SetFault makes a node misbehave, or mends it.
func (n Node) SetFault(fault Fault) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.fault = fault
}

// ClearPortStateChange does to a switch what the sweep of another SM does.
func (n Node) ClearPortStateChange() {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.info.PortStateChange = false
}

// SetDelay makes a node take so long over each MAD that is for it, or with 0 no time again.
func (n Node) SetDelay(delay time.Duration) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.sma.delay = delay
}

// Rename changes a node's description, as a host does once it has booted.
func (n Node) Rename(description string) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.Description = description
	for status := range n.Addressed() {
		n.f.raise(n.f.port(status.PortID), events.TrapLocalChange)
	}
}

// SetMFTCap restarts a switch with an MFT of another size.
func (n Node) SetMFTCap(entries int) {
	n.f.mu.Lock()
	n.Groups = entries
	n.f.mu.Unlock()
	n.Reboot()
}

// SetAdaptive makes a switch one of Nvidia's, with adaptive routing on or off.
func (n Node) SetAdaptive(enabled bool) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.Vendor, n.adaptive.Enabled = mad.Nvidia, enabled
}

// DuplicateGUID makes a node answer with another's GUIDs, or with Nothing copied its own again.
func (n Node) DuplicateGUID(other events.GUID, copied Copied) {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.duplicate = duplicate{n.f.nodes[other], copied}
}
