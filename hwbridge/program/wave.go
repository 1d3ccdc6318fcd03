package program

import (
	"errors"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// maxFailures ends a wave early. So many mean that a path is cut, and each would cost a timeout.
const maxFailures = 8

var errNotSent = errors.New("not sent")

// A wave is one step of a plan on its way to the devices.
type wave struct {
	Config
	nodes      map[events.GUID]*subnet.Node // on which it may have work
	applied    projector.Ack
	background bool
	warned     map[string]bool
	failed     []*subnet.Port // which were sent something

	pkeys map[*subnet.Port]*events.PKeyTable // of a wave that writes them
}

// abandoned never holds for a background plan, in which switches that keep failing must not starve the others.
func (w *wave) abandoned() bool { return !w.background && len(w.failed) >= maxFailures }

// note records the outcome of a port's writes, if they did not all succeed.
func (w *wave) note(p *subnet.Port, err error, unsure ...events.LFTBlock) {
	if err == nil {
		return
	}
	exception := events.Exception{PortID: p.ID(), Blocks: unsure, Why: err.Error()}
	w.applied.Exceptions = append(w.applied.Exceptions, exception)
	if err != errNotSent {
		w.failed = append(w.failed, p)
		w.Logger.Warn("a write failed", "port", p.Name(), "why", err)
	}
}

// ports returns those that are due, in a fixed order: by number first, so that neighbours in the list are on
// different devices and can work at once.
func (w *wave) ports(due func(*subnet.Port) bool) []*subnet.Port {
	var byNumber [math.MaxUint8 + 1][]*subnet.Port
	for _, p := range subnet.PortsOf(w.nodes, due) {
		byNumber[p.Number] = append(byNumber[p.Number], p)
	}
	return slices.Concat(byNumber[:]...)
}

// A portWriter sends one port its SMPs, one at a time, and then calls done.
type portWriter func(p *subnet.Port, path mad.DRPath, done func(error))

// writePort runs a writer, unless the port is out of reach or the wave has been abandoned.
func (w *wave) writePort(p *subnet.Port, write portWriter, done func(error)) {
	path, reachable := w.Subnet.PathTo(p)
	if !reachable || w.abandoned() {
		done(errNotSent)
		return
	}
	write(p, path, done)
}

// writePorts runs a writer for each port, and notes the outcomes.
func (w *wave) writePorts(ports []*subnet.Port, write portWriter) error {
	return madclient.Each(w.MADs, ports, func(p *subnet.Port, done func()) {
		w.writePort(p, write, func(err error) {
			w.note(p, err)
			done()
		})
	})
}
