package hwbridge

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// healPatience is how long another master may take over a repair, before its tables are judged as they are.
// OpenSM notices a failure whose trap was lost only at its next sweep, within 10 s.
const healPatience = 15 * time.Second

// watch is how far an observer has come.
type watch struct {
	activity uint32    // the master's count of packets, at the last pulse
	stirred  bool      // the master has done more than its usual sweep
	rested   time.Time // no reading begins before
	accepted int       // unreachable pairs in the last finding
}

// observe follows a fabric that another manager runs. That one gets the traps and clears the switches' change
// bits, so every port is read. After any news all is read again, until it has stopped changing.
func (b *Bridge) observe() error {
	b.traps.dismiss()
	now := b.Now()
	if !now.Before(b.nextPulse) {
		b.nextPulse = now.Add(pulse)
		b.feelMaster()
	}
	if now.Before(b.watch.rested) || b.State.Converged() && !b.watch.stirred && now.Before(b.nextSweep) {
		return nil
	}
	defer func() { b.watch.rested = b.Now().Add(max(b.Now().Sub(now)/2, pulse/2)) }() // so as not to crowd the master
	if b.State.Converged() {
		if err := b.glanceOver(); err != nil || b.State.Converged() && !b.watch.stirred {
			return err
		}
	}
	b.watch.stirred = false
	observed, s := b.State.LastObservation(), b.newSurvey()
	s.readOrigin()
	s.sweep()
	s.suspectAll(audit)
	var cause events.Seq
	if !b.State.Converged() {
		cause = observed // the master's repair follows from that news
	}
	if err := b.conclude(s, events.OnSweep, cause); err != nil || b.State.LastObservation() != observed || b.State.Converged() {
		return err
	}
	return b.judge()
}

// feelMaster notes when the master sends more packets than a sweep that finds nothing would take.
func (b *Bridge) feelMaster() {
	const slack = 16
	if master := b.master(); master != nil {
		usual := uint32(len(b.view.switches) + len(b.heard) + slack)
		b.watch.stirred = b.watch.stirred || b.watch.activity != 0 && master.ActCount-b.watch.activity > usual
		b.watch.activity = master.ActCount
	}
}

// glanceOver reads every switch's ports, and one block of its table: another at each sweep.
func (b *Bridge) glanceOver() error {
	s := b.newSurvey()
	s.readOrigin()
	s.sweep()
	s.suspectAll(inspect)
	if err := b.conclude(s, events.OnSweep, 0); err != nil || !b.State.Converged() {
		return err
	}
	return each(b.exchange, b.view.switches, func(d *device, done func()) {
		block := events.LFTBlock(b.sweeps % (d.entries()/events.LFTBlockSize + 1))
		b.exchange.get(d.path, mad.AttrLFT, mad.Modifier(block), func(data *mad.Data, err error) {
			for lid := block.First(); err == nil && lid.Block() == block && int(lid) < d.entries(); lid++ {
				b.watch.stirred = b.watch.stirred || b.State.LFTs[d.GUID].Port(lid) != events.Port(data[lid-block.First()])
			}
			done()
		})
	})
}

// judge records the finding on tables that have stopped changing, unless their master still has work to do.
func (b *Bridge) judge() error {
	graph := fabric.NewGraph(b.State.Topology, fabric.HeldLID)
	found := verify.Check(graph, graph.Routes(b.State.LFTs), nil)
	unfinished := found.Unreachable > b.watch.accepted || b.linksWait()
	if master := b.master(); unfinished && master != nil && b.Now().Sub(b.reported) < healPatience {
		return nil
	}
	b.watch.accepted = found.Unreachable
	b.Gauges.Unsafe.Store(!found.Sound())
	finding := &events.Finding{Unreachable: found.Unreachable, Loop: found.Loop}
	err := b.publish(b.State.LastObservation(), &events.Observation{Trigger: events.OnSweep, Origin: b.view.origin.end(), Master: b.State.Master, Finding: finding})
	if err != nil {
		return err
	}
	for _, warning := range projector.Warnings(b.State) {
		b.Logger.Warn("the tables in the switches are not sound", "because", warning, "note", projector.AdaptiveRouting)
	}
	b.OnUp(b.State)
	return nil
}

func (b *Bridge) linksWait() bool {
	for _, d := range b.view.switches {
		for i := range d.ports {
			if d.ports[i].state() == events.Waiting {
				return true
			}
		}
	}
	return false
}
