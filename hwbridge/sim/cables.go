package sim

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Ports returns the cabled ports at a place, cut or not.
func (f *Fabric) Ports(place string) (ends []events.PortID, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	nodes, number, err := f.cabling.Locate(place)
	for _, node := range nodes {
		for _, port := range node.Ports {
			if port.Cabled() && (number == 0 || port.Port == number) {
				ends = append(ends, port.PortID)
			}
		}
	}
	if err == nil && len(ends) == 0 {
		err = fmt.Errorf("%s has no cable", place)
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

// Storm sends traps about a port until ctx ends, so many a second, though nothing has changed. It returns how many
// were queued: like a kernel, the fabric drops those that find the queue full.
func (f *Fabric) Storm(ctx context.Context, end events.PortID, number events.TrapNumber, rate int) (queued int) {
	for began, sent := time.Now(), 0; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
		for due := int(time.Since(began).Seconds() * float64(rate)); sent < due; sent++ {
			if f.complain(end, number) {
				queued++
			}
		}
	}
	return queued
}

func (f *Fabric) complain(end events.PortID, number events.TrapNumber) (queued bool) {
	const mostQueued = 512
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.inbox) >= mostQueued {
		return false
	}
	lid := f.port(end).addressed().info.LID
	notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid, Port: end.Port}
	f.deliver(mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode()), Peer: mad.Address{LID: lid}})
	return true
}
