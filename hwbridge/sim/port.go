package sim

import (
	"cmp"
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

type port struct {
	node         *node
	spec         *events.PortStatus
	info         mad.PortInfo
	peer         *port // nil while it has no cable, or that is cut or training
	training     *training
	sm           lazy[mad.SMInfo]
	manager      *SMPort // or nil
	reregistered int     // times that it was told to register again

	sl2vl    map[events.Port]mad.SL2VL // by input port; a host's is at 0. At power-on every SL goes on VL 0.
	vlArb    lazy[vlArbTables]
	pkeys    []events.PKey // nil until it is first used
	counters lazy[portCounters]
	fromSA   lazy[delivered]
}

type delivered struct{ answers, reports []mad.Packet }

type vlArbTables struct{ low, high mad.VLArb }

// A lazy value takes no room while it is zero, as most are on a fabric of 300,000 ports.
type lazy[T any] struct{ value *T }

func (l lazy[T]) read() (value T) {
	if l.value != nil {
		value = *l.value
	}
	return value
}

func (l *lazy[T]) edit() *T {
	if l.value == nil {
		l.value = new(T)
	}
	return l.value
}

// addressed returns the port that has the LID and the capabilities for this one.
func (p *port) addressed() *port {
	if p.node.IsSwitch() {
		return &p.node.ports[0]
	}
	return p
}

func (p *port) guid() events.GUID {
	own := p.addressed().spec
	return cmp.Or(own.GUID, own.Node+events.GUID(own.Port))
}

func (p *port) carriesData() bool {
	return p.peer != nil && p.info.State == mad.Active && p.peer.info.State == mad.Active
}

// Port controls and inspects one port.
type Port struct {
	*port
	f *Fabric
}

// Settings returns what a port would answer for PortInfo, and how often it was told to register again.
func (p Port) Settings() (info mad.PortInfo, reregistered int) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	return p.info, p.reregistered
}

// Tamper changes a port's settings, as another manager would.
func (p Port) Tamper(change func(*mad.PortInfo)) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	change(&p.info)
	p.touch()
}

// SetVirtualPorts makes a host's adapter one of Nvidia's, with so many virtual ports.
func (p Port) SetVirtualPorts(ports uint16) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	p.node.Vendor, p.info.Virtualizes, p.node.virtual = mad.Nvidia, true, mad.VirtualInfo{Top: ports, Enabled: true}
}

// Storm sends traps about a port until ctx ends, so many a second, though nothing has changed. It returns how many
// were queued: like a kernel, the fabric drops those that find the queue full.
func (p Port) Storm(ctx context.Context, number events.TrapNumber, rate int) (queued int) {
	for began, sent := time.Now(), 0; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
		for due := int(time.Since(began).Seconds() * float64(rate)); sent < due; sent++ {
			if p.offerTrap(number) {
				queued++
			}
		}
	}
	return queued
}

func (p Port) offerTrap(number events.TrapNumber) (queued bool) {
	const maxQueued = 512
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	if len(p.f.SMPort.agent.inbox) >= maxQueued {
		return false
	}
	p.f.SMPort.push(Trap(number, p.addressed().info.LID, p.spec.Port))
	return true
}

// Ask has the port send a query to the SA, and says whether that arrived: it follows the LFTs.
// A query with no TID is given one.
func (p Port) Ask(query mad.MAD) bool {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	p.f.lastTID++
	if query.TID() == 0 {
		query.SetTID(p.f.lastTID)
	}
	manager := managerAt(p.port, p.info.MasterSMLID)
	if !p.info.LID.Valid() || p.info.MasterSMLID == 0 || manager == nil {
		return false
	}
	from := mad.Address{LID: p.info.LID, QP: mad.GSIQueuePair, SL: p.info.MasterSMSL}
	manager.toManager(mad.Packet{MAD: query, Peer: from})
	return true
}

// NextAnswer takes the oldest of the SA's answers that has reached the port, or returns nil.
func (p Port) NextAnswer() *mad.Packet {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	answers := p.fromSA.read().answers
	if len(answers) == 0 {
		return nil
	}
	p.fromSA.edit().answers = answers[1:]
	return &answers[0]
}

// Reports takes those that have reached the port. The port answers one by Ask.
func (p Port) Reports() (reports []mad.Packet) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	come := p.fromSA.edit()
	reports, come.reports = come.reports, nil
	return reports
}

// MasterSMSL returns the SL on which the port would reach the SA.
func (p Port) MasterSMSL() events.SL {
	info, _ := p.Settings()
	return info.MasterSMSL
}

// VLs returns the VLs on which each SL leaves the port, and the weight of each VL in both VLArb tables together.
func (p Port) VLs() (sets VLSets, weights [16]int) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	for priority, room := range map[mad.Modifier]uint8{
		mad.LowPriority: p.info.VLArbLowCap, mad.HighPriority: p.info.VLArbHighCap,
	} {
		var data mad.Data
		serveVLArb(p.port, false, priority|mad.Modifier(p.spec.Port), &data)
		entries := mad.DecodeVLArb(&data)
		for _, entry := range entries[:min(int(room), len(entries))] {
			weights[entry.VL] += int(entry.Weight)
		}
	}
	weights[events.DropVL] = 0
	return vlSetsOf(p.port), weights
}

func (p *port) disabled() bool { return p.info.PhysicalState == mad.Disabled }

// SetDisabled disables a port or enables it, as ibportstate does.
func (p Port) SetDisabled(disabled bool) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	if disabled {
		setPhysicalState(p.f, p.port, mad.Disabled)
	} else {
		setPhysicalState(p.f, p.port, mad.Polling)
	}
}
