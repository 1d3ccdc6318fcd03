package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Ports returns the cabled ports at a place, cut or not.
func (f *Fabric) Ports(place string) (ends []events.End, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	nodes, number, err := f.cabling.Locate(place)
	if err == nil {
		_, err = f.cabling.Cables(place)
	}
	for _, node := range nodes {
		for _, port := range node.Ports {
			if port.Cabled() && (number == 0 || port.Port == number) {
				ends = append(ends, port.End)
			}
		}
	}
	return ends, err
}

// Retrain starts a cable's link again with another width, or with 0 its own. A cut one has that when it is restored.
func (f *Fabric) Retrain(cable fabric.Cable, width events.Width) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a, b := f.port(cable[0]), f.port(cable[1])
	for _, p := range []*port{a, b} {
		p.info.SetLink(cmp.Or(width, p.spec.Width), p.spec.Speed)
	}
	if a.peer != nil {
		unplug(a)
		plug(a, b)
		f.raiseAt(cable)
	}
}

// raiseAt has the switches at a cable's ends say that a link changed.
func (f *Fabric) raiseAt(cable fabric.Cable) {
	for _, end := range cable {
		if p := f.port(end); p.node.IsSwitch() {
			f.raise(p.addressed(), events.TrapLinkState)
		}
	}
}

// Complain sends a trap about a port, though nothing has changed. Like a kernel, the fabric queues only so many.
func (f *Fabric) Complain(end events.End, number events.TrapNumber) {
	const mostQueued = 512
	f.mu.Lock()
	defer f.mu.Unlock()
	if lid := f.port(end).addressed().info.LID; len(f.inbox) < mostQueued {
		notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid, Port: end.Port}
		f.deliver(mad.Packet{MAD: mad.NewSMP(mad.LIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode()), Peer: mad.Address{LID: lid}})
	}
}
