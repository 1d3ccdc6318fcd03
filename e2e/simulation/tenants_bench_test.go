package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// BenchmarkTenantSMPs counts the SMPs that give 64 of 3,888 hosts a partition and its broadcast group. It fails at
// any that is not for one of those hosts, its switch port or the group.
func BenchmarkTenantSMPs(b *testing.B) {
	w := newWorld(b, shapes.Tree3(12, 18), events.Auto, 0)
	w.thorough = false
	w.devices.SetConditions(func(c *sim.Conditions) { c.AfterSet = nil })
	w.run(time.Second)

	key, group, allowed := tenantKeys[0], tenantKeys[0].Broadcast(), map[events.PortID]bool{}
	edit := events.PartitionEdit{Name: "blue", Key: key, Groups: []events.Group{group}}
	var joins events.Memberships
	for _, id := range w.cabledHosts()[100:164] {
		port := w.cabling.Port(id)
		allowed[id], allowed[port.Peer] = true, true
		edit.Members = append(edit.Members, events.Member{Port: port.GUID, Full: true})
		joins.Changes = append(joins.Changes, events.Membership{MGID: group.MGID, PortID: id, Join: events.FullMember})
	}
	var pkeys int
	var grafted []events.GUID
	record := func(way string, p *mad.Packet) {
		if way != "sent" || !p.IsSMP() {
			return
		}
		to := arrivalOf(w, p.DRPath())
		if w.cabling.Nodes[to.Node].IsSwitch() {
			to.Port = events.Port(p.Modifier() >> 16)
		}
		switch {
		case p.Attribute() == mad.AttrPKeyTable && allowed[to]:
			pkeys++
		case p.Attribute() == mad.AttrMFT || p.Attribute() == mad.AttrSwitchInfo: // for MulticastFDBTop
			grafted = append(grafted, to.Node)
		default:
			b.Fatalf("%s gets an SMP with the attribute %#x", w.cabling.Name(to.Node), p.Attribute())
		}
	}
	for b.Loop() {
		pkeys, grafted, w.wire.trace = 0, nil, record
		for _, body := range []events.Body{&edit, &joins} {
			w.Append(w.now, 0, body)
			w.run(100 * time.Millisecond)
		}
		multicast := &w.router.State().Multicast
		tree := multicast.Trees[multicast.Groups[group.MGID].MLID]
		outside := func(sw events.GUID) bool { return tree[sw].Empty() }
		if pkeys != len(allowed) || len(grafted) == 0 || slices.ContainsFunc(grafted, outside) {
			b.Fatalf("%d SMPs were for PKeys, and %d for the MFTs of a tree of %d switches", pkeys, len(grafted), len(tree))
		}
		w.wire.trace = w.traceMAD
		w.Append(w.now, 0, &events.PartitionEdit{Name: edit.Name, Key: key, Remove: true})
		w.run(100 * time.Millisecond)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(pkeys), "PKey-SMPs/add")
	b.ReportMetric(float64(len(grafted)), "MFT-SMPs/add")
}

// arrivalOf returns the port by which an SMP comes to its node.
func arrivalOf(w *world, path mad.DRPath) events.PortID {
	at := w.cabling.Origin
	for _, port := range path {
		at = w.cabling.Nodes[at.Node].Ports[port].Peer
	}
	return at
}
