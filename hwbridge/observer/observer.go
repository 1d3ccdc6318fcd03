// Package observer follows a fabric that another SM runs. That one gets the traps and clears PortStateChange, so
// every port is read. After any change all is read again until it has stopped changing, and then the LFTs are
// verified.
package observer

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

const (
	// healTimeout is how long the master may take over a repair, before its LFTs are verified as they are.
	// OpenSM notices a failure whose trap was lost only at its next sweep, within 10 s.
	healTimeout = 15 * time.Second
	minIdle     = 250 * time.Millisecond // between two readings
)

// Config is what an Observer is given.
type Config struct {
	MADs      *madclient.Client
	Subnet    *subnet.Subnet
	Discovery *discovery.Discoverer
	State     *projector.State
	Logger    *slog.Logger
	Now       func() time.Time

	RunSweep func(s *discovery.Sweep, trigger events.Trigger, cause events.Seq) error // and publish its observation
	Publish  func(cause events.Seq, body events.Body) error
	Verified func()       // after each finding
	Unsafe   *atomic.Bool // whether the latest finding has a credit loop, or pairs with no route
}

// An Observer sends no Set.
type Observer struct {
	Config
	actCount     uint32 // the master's, at the last poll
	masterActive bool   // it has done more than its usual sweep
	notBefore    time.Time
	unreachable  int // pairs, in the last finding
}

// New returns an Observer.
func New(config Config) *Observer { return &Observer{Config: config} }

// NoteActCount notices when the master has sent more SMPs than a sweep that finds nothing would take.
func (o *Observer) NoteActCount(count uint32, sms int) {
	const slack = 16
	usual := uint32(len(o.Subnet.Switches) + sms + slack)
	if o.actCount != 0 && count-o.actCount > usual {
		o.masterActive = true
	}
	o.actCount = count
}

// Step reads the fabric if that is due. A master that is present may still be at work on a repair.
func (o *Observer) Step(masterPresent func() bool) error {
	began := o.Now()
	if began.Before(o.notBefore) || o.quiet() && !o.Discovery.SweepDue() {
		return nil
	}
	err := o.read(masterPresent)
	o.notBefore = o.Now().Add(max(o.Now().Sub(began)/2, minIdle)) // so as not to crowd the master
	return err
}

func (o *Observer) quiet() bool { return o.State.Converged() && !o.masterActive }

func (o *Observer) read(masterPresent func() bool) error {
	if o.State.Converged() {
		err := o.sample()
		if err != nil || o.quiet() {
			return err
		}
	}
	o.masterActive = false
	observed := o.State.LastObservation()
	var cause events.Seq
	if !o.State.Converged() {
		cause = observed // the master's repair follows from that change
	}
	err := o.RunSweep(o.Discovery.SweepAll(discovery.Heavy), events.OnSweep, cause)
	if err != nil || o.State.LastObservation() != observed || o.State.Converged() {
		return err
	}
	return o.verify(masterPresent())
}

// sample reads every switch's ports, and one block of its LFT: another at each sweep.
func (o *Observer) sample() error {
	err := o.RunSweep(o.Discovery.SweepAll(discovery.Ports), events.OnSweep, 0)
	if err != nil || !o.State.Converged() {
		return err
	}
	return madclient.Each(o.MADs, o.Subnet.Switches, func(n *subnet.Node, done func()) {
		block := events.LFTBlock(o.Discovery.Sweeps() % (n.LFTSize()/events.LFTBlockSize + 1))
		o.MADs.Get(n.Path, mad.AttrLFT, mad.Modifier(block), func(data *mad.Data, err error) {
			for lid := block.First(); err == nil && lid.Block() == block && int(lid) < n.LFTSize(); lid++ {
				if o.State.LFTs[n.GUID].Port(lid) != events.Port(data[lid-block.First()]) {
					o.masterActive = true
				}
			}
			done()
		})
	})
}

// verify records the finding on LFTs that have stopped changing, unless their master still has work to do.
func (o *Observer) verify(masterPresent bool) error {
	graph := fabric.NewGraph(o.State.Topology, fabric.HeldLID)
	found := verify.Check(graph, graph.Routes(o.State.LFTs), nil)
	waiting := o.Subnet.Ports(func(p *subnet.Port) bool { return p.Node.IsSwitch() && p.State() == events.Waiting })
	unfinished := found.Unreachable > o.unreachable || len(waiting) > 0
	if unfinished && masterPresent && o.Discovery.SincePublished() < healTimeout {
		return nil
	}
	o.unreachable = found.Unreachable
	o.Unsafe.Store(!found.Sound())
	err := o.Publish(o.State.LastObservation(), &events.Observation{
		Trigger: events.OnSweep, Origin: o.Subnet.Origin.ID(), Master: o.State.Master,
		Finding: &events.Finding{Unreachable: found.Unreachable, Loop: found.Loop},
	})
	if err != nil {
		return err
	}
	for _, warning := range projector.Warnings(o.State) {
		o.Logger.Warn("the LFTs in the switches are not sound", "because", warning, "note", projector.AdaptiveRouting)
	}
	o.Verified()
	return nil
}
