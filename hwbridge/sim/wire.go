package sim

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Datagram is a UD packet: a MAD, or data such as IPoIB's.
type Datagram struct {
	DatagramHeader
	Payload []byte
}

// DatagramHeader is the fields of the LRH, GRH, BTH and DETH that matter here.
type DatagramHeader struct {
	SourceQP, DestQP, QKey uint32
	SLID, DLID             events.LID
	PKey                   events.PKey
	SL                     events.SL
	HasGRH                 bool
	SGID, DGID             [16]byte
}

// mad returns a copy of the MAD that the datagram carries, or nil.
func (d *Datagram) mad() *mad.MAD {
	if d.DestQP > mad.GSIQueuePair || len(d.Payload) != mad.Size {
		return nil
	}
	m := mad.MAD(d.Payload)
	return &m
}

func (d *Datagram) isSMP() bool { return d.DestQP == 0 }

// Wire joins hosts that have an InfiniBand stack of their own to a fabric. It carries their datagrams hop by hop, by
// the port states, LFTs, MFTs and PKey tables that their manager wrote. It takes no time, and ignores VLs and MTUs.
type Wire struct {
	f     *Fabric
	hosts map[*port]func(Datagram)
}

// NewWire takes the fabric's own manager away: the SM is now whichever host sets its IsSM.
func NewWire(f *Fabric) *Wire {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.SMPort.origin.info.CapabilityMask &^= mad.IsSM
	f.wire = &Wire{f: f, hosts: map[*port]func(Datagram){}}
	return f.wire
}

// Attach has a function receive all that comes to a host's port, SMPs too. The function must not call the fabric.
func (w *Wire) Attach(at Port, receive func(Datagram)) {
	w.f.mu.Lock()
	defer w.f.mu.Unlock()
	w.hosts[at.port] = receive
}

// Send carries a datagram from a host's port to wherever it goes, and any answer of a device back.
func (w *Wire) Send(from Port, d Datagram) {
	w.f.mu.Lock()
	defer w.f.mu.Unlock()
	w.send(from.port, d)
}

// ServeSMP plays the SMA of a host's own HCA. It turns an SMP into its answer, and says whether there is one.
func (w *Wire) ServeSMP(at Port, smp *mad.MAD) bool {
	w.f.mu.Lock()
	defer w.f.mu.Unlock()
	return w.serveSMP(at.port, smp)
}

// ChangeCapabilities sets and clears bits of a port's CapabilityMask, and tells its manager by a trap.
func (w *Wire) ChangeCapabilities(at Port, set, clear mad.CapabilityMask) {
	w.f.mu.Lock()
	defer w.f.mu.Unlock()
	at.info.CapabilityMask = at.info.CapabilityMask&^clear | set
	w.f.raise(at.port, events.TrapLocalChange)
}

func (w *Wire) serveSMP(at *port, smp *mad.MAD) bool {
	status, answers := serveSMP(at, smp, &w.f.writes, w.f.conditions.StrictOrder)
	smp.Answer(status)
	return answers
}

func (w *Wire) sendTrap(from *port, number events.TrapNumber) {
	trap := Trap(number, from.info.LID, 0)
	if number == events.TrapLocalChange {
		*trap.Data() = mad.LocalChange(mad.TypeOf(from.node.Kind), from.info)
	}
	w.f.lastTID++
	trap.SetTID(w.f.lastTID)
	w.send(from, Datagram{DatagramHeader{SLID: from.info.LID, DLID: from.info.MasterSMLID}, trap.MAD[:]})
}

// send starts a datagram at an end port.
func (w *Wire) send(from *port, d Datagram) {
	if from.node.IsSwitch() || hasLID(from, d.DLID) {
		w.arrive(from, d, 0)
	} else {
		w.cross(from, d, 0)
	}
}

// cross takes a datagram over a port's cable. An SMP needs only a link. All else needs an Active port to leave by,
// an Armed one to come in by, and a PKey that both let through.
func (w *Wire) cross(out *port, d Datagram, hops int) {
	in := out.peer
	if in == nil || hops == mad.MaxHops {
		return
	}
	open := out.info.State == mad.Active && in.info.State >= mad.Armed
	if d.isSMP() || open && passesOutbound(out, d.PKey) && passesInbound(in, d.PKey) {
		w.arrive(in, d, hops+1)
	}
}

func (w *Wire) arrive(in *port, d Datagram, hops int) {
	n, m := in.node, d.mad()
	multicast := events.MLID(d.DLID) >= events.FirstMLID && d.DLID != mad.PermissiveLID
	switch {
	case d.isSMP() && (m == nil || n.fault == Unresponsive):
	case d.DLID == mad.PermissiveLID && w.hosts[in] == nil:
		if d.isSMP() && m.Class() == mad.SubnDirectedRoute {
			w.followDirectedRoute(in, d, m)
		}
	case d.DLID == mad.PermissiveLID || hasLID(in.addressed(), d.DLID) || multicast && !n.IsSwitch():
		w.deliver(in, d, m)
	case multicast:
		for number := range mftEntry(n, events.MLID(d.DLID)).All() {
			if number != in.spec.Port {
				w.cross(&n.ports[number], d, hops)
			}
		}
	case n.IsSwitch() && int(lftEntry(n, d.DLID)) < len(n.ports):
		w.cross(&n.ports[lftEntry(n, d.DLID)], d, hops)
	}
}

// deliver hands a datagram to the end port that it is for: to its PMA, its host, or else its SMA.
func (w *Wire) deliver(in *port, d Datagram, m *mad.MAD) {
	own := in.addressed()
	request := m != nil && m.ExpectsAnswer()
	switch {
	case request && (m.Class() == mad.PerfMgt || m.Class() == mad.NvidiaVendorClass):
		index := slices.IndexFunc(pkeysOf(own), func(key events.PKey) bool { return mayTalk(key, d.PKey) })
		if index >= 0 && in.node.fault != Unresponsive {
			m.Answer(serveByLID(w.f, own, m))
			w.reply(own, d, m, pkeysOf(own)[index])
		}
	case w.hosts[own] != nil:
		w.hosts[own](d)
	case request && d.isSMP() && w.serveSMP(in, m):
		w.reply(own, d, m, d.PKey)
	}
}

func (w *Wire) reply(from *port, request Datagram, answer *mad.MAD, key events.PKey) {
	w.send(from, Datagram{DatagramHeader{
		SLID: request.DLID, DLID: request.SLID, SourceQP: request.DestQP, DestQP: request.SourceQP,
		QKey: request.QKey, SL: request.SL, PKey: key,
	}, answer[:]})
}

// followDirectedRoute does a device's part for an SMP that is directed all the way. The hosts' own stacks do theirs,
// so the hop pointer and the return path must be as the specification has them.
func (w *Wire) followDirectedRoute(in *port, d Datagram, smp *mad.MAD) {
	const hopPointerAt, returnPathAt = 6, 192
	path, hop, returnPath := smp.DRPath(), int(smp[hopPointerAt]), smp[returnPathAt:]
	if hop < 1 || hop > len(path) {
		return
	}
	if !smp.IsAnswer() {
		returnPath[hop] = byte(in.spec.Port)
	}
	out := in.spec.Port
	switch {
	case !smp.IsAnswer() && hop == len(path):
		if !smp.ExpectsAnswer() || !w.serveSMP(in, smp) {
			return
		}
	case !in.node.IsSwitch():
		return
	case smp.IsAnswer():
		out, smp[hopPointerAt] = events.Port(returnPath[hop-1]), byte(hop-1)
	default:
		out, smp[hopPointerAt] = path[hop], byte(hop+1)
	}
	if int(out) < len(in.node.ports) {
		w.cross(&in.node.ports[out], Datagram{d.DatagramHeader, smp[:]}, 0)
	}
}

func hasLID(p *port, lid events.LID) bool {
	return p.info.LID.Valid() && p.info.LID>>p.info.LMC == lid>>p.info.LMC
}

// mayTalk says whether two PKeys are of one partition, and not both limited.
func mayTalk(a, b events.PKey) bool {
	return a.Number() != 0 && a.Number() == b.Number() && (a | b).IsFull()
}

// passesOutbound says whether a switch's port sends its host a packet with this PKey.
func passesOutbound(p *port, key events.PKey) bool {
	matches := func(held events.PKey) bool { return mayTalk(held, key) }
	return !p.node.IsSwitch() || !p.info.EnforceOutbound || slices.ContainsFunc(pkeysOf(p), matches)
}

// passesInbound says whether a switch's port takes a packet with this PKey. A limited member's may not be full.
func passesInbound(p *port, key events.PKey) bool {
	matches := func(held events.PKey) bool { return held == key || held == key|events.Full }
	return !p.node.IsSwitch() || !p.info.EnforceInbound || slices.ContainsFunc(pkeysOf(p), matches)
}
