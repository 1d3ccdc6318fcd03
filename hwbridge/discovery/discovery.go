// Package discovery reads the devices into a subnet.Subnet, and tells the log how they differ from what it has.
// It decides what to read and when, from traps, timers and failed writes.
package discovery

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	soon           = 500 * time.Millisecond
	heavyCycle     = 360 // the most sweeps until every switch has been read in full: an hour, by default
	probesPerSweep = 8   // of unresponsive ports
)

// ErrOtherFabric means that the port leads to a fabric of which the log knows nothing.
var ErrOtherFabric = errors.New("the log is of another fabric: none of its switches is behind this port")

var errLocal = errors.New("the local port does not answer: check the adapter with `ibstat`, " +
	"and if the fabric has an M_Key, give it with --keys")

// Log takes what discovery finds. Publish also folds the log into the state, up to that event.
type Log interface {
	Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error)
	Publish(cause events.Seq, body events.Body) error
}

// Config is what a Discoverer is given.
type Config struct {
	MADs     *madclient.Client
	Subnet   *subnet.Subnet
	State    *projector.State
	Log      Log
	Logger   *slog.Logger
	Now      func() time.Time
	Interval time.Duration // between light sweeps
	IsMaster func() bool   // only the master may clear a switch's PortStateChange
}

// A Discoverer starts sweeps and publishes their results.
type Discoverer struct {
	Config
	Traps    Traps
	Suspects Suspects
	Training Training

	failures    failures
	reprobes    reprobes
	sweeps      int
	lastSweep   time.Time // when the latest sweep of every switch began
	nextSweep   time.Time
	published   time.Time
	prefixKnown bool // running ports have been compared with the log's subnet prefix
}

// New returns a Discoverer that has read nothing.
func New(config Config) *Discoverer {
	d := &Discoverer{Config: config, failures: failures{}}
	d.Suspects = Suspects{mads: d.MADs, subnet: d.Subnet, checking: map[string]bool{}}
	return d
}

// Restart forgets the subnet, reads our own node, and returns a sweep that will find all the rest.
func (d *Discoverer) Restart() (*Sweep, error) {
	d.Subnet.Reset()
	d.prefixKnown = false
	d.Training = Training{d: d}
	s := newSweep(d)
	s.began = d.Now()
	var failure error
	d.MADs.Get(nil, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		if err != nil || !mad.DecodeNodeInfo(data).Valid() {
			failure = errLocal
			return
		}
		info := mad.DecodeNodeInfo(data)
		home := d.Subnet.Add(info)
		d.Subnet.Origin = d.Subnet.SetNodeInfo(home, info).EndPort()
		d.Subnet.FindPaths()
		s.queue.add(home, Heavy)
		s.readDescription(home, nil)
		s.readOrigin()
	})
	err := d.MADs.Finish()
	return s, errors.Join(err, failure)
}

// CheckSameFabric returns ErrOtherFabric unless the switches that were found may be those that the log knows.
func (d *Discoverer) CheckSameFabric() error {
	known := func(n *subnet.Node) bool {
		return d.State.LIDs[events.PortID{Node: n.GUID}].LID != 0 || loggedNode(d.State, n.GUID) != nil
	}
	if len(d.Subnet.Switches) == 0 || slices.ContainsFunc(d.Subnet.Switches, known) {
		return nil
	}
	for _, node := range d.State.LastKnown().Nodes {
		if node.IsSwitch() {
			return ErrOtherFabric
		}
	}
	for id := range d.State.LIDs {
		if id.Port == 0 {
			return ErrOtherFabric
		}
	}
	return nil
}

// Due returns a sweep of whatever traps and the clock call for, and of our own port if asked, or else nil.
func (d *Discoverer) Due(readOwnPort bool) (*Sweep, events.Trigger) {
	now, lightSweep := d.Now(), d.SweepDue()
	if !readOwnPort && !lightSweep && !d.Traps.Pending() {
		return nil, events.OnSweep
	}
	s, trigger := newSweep(d), events.OnSweep
	if readOwnPort {
		s.readOrigin()
	}
	if d.Traps.Pending() {
		trigger = events.OnTrap
		s.followTraps()
		lightSweep = now.Sub(d.nextSweep) > d.Interval // healing comes first, but not for ever
	}
	if lightSweep {
		d.addLightSweep(s)
	}
	return s, trigger
}

// SweepAll returns a sweep that reads every switch at least so closely.
func (d *Discoverer) SweepAll(depth Depth) *Sweep {
	s := newSweep(d)
	s.readOrigin()
	d.addLightSweep(s)
	for _, n := range d.Subnet.Switches {
		s.queue.add(n, depth)
	}
	return s
}

// AfterPortWrites returns a sweep of ports that were disabled, enabled or reset. They send no trap for that.
func (d *Discoverer) AfterPortWrites(writes []events.PortWrite) *Sweep {
	s := newSweep(d)
	s.urgent = true
	for _, write := range writes {
		p := &d.Subnet.Nodes[write.Node].Ports[write.Port]
		if !p.IsUp() {
			s.unlink(p)
		}
		s.recheckPathTo(p.Node)
		s.queue.add(p.Node, Ports)
	}
	return s
}

// addLightSweep seeks what no trap told. It takes turns at reading switches in full, and at unresponsive ports.
func (d *Discoverer) addLightSweep(s *Sweep) {
	d.ScheduleSweep()
	s.began = d.Now()
	d.sweeps++
	var unresponsive []*subnet.Port
	for i, n := range d.Subnet.Switches {
		s.queue.add(n, Light)
		if (i+d.sweeps)%min(heavyCycle, len(d.Subnet.Switches)) == 0 || lacksDescription(n) {
			s.routine.due = append(s.routine.due, n)
		}
		for p := range n.AllPorts {
			if p.State() == events.Unresponsive {
				unresponsive = append(unresponsive, p)
			} else if d.Training.watches(p) {
				s.recheck(p)
			}
		}
	}
	if origin := d.Subnet.Origin; origin.State() == events.Unresponsive {
		unresponsive = append(unresponsive, origin)
	}
	var due []*subnet.Port
	for i, p := range unresponsive {
		turn := (i + d.sweeps*probesPerSweep) % len(unresponsive)
		if turn < probesPerSweep || p.Reprobe {
			p.Reprobe = false
			s.recheck(p)
			due = append(due, p)
		}
	}
	d.reprobes.start(d.MADs, due)
}

// ScheduleSweep makes the next light sweep due in one interval.
func (d *Discoverer) ScheduleSweep() { d.nextSweep = d.Now().Add(d.Interval) }

// SweepSoon is for when there may be a change that no trap will place.
func (d *Discoverer) SweepSoon() {
	at := d.Now().Add(soon)
	if at.Before(d.nextSweep) {
		d.nextSweep = at
	}
}

// SweepDue says whether it is time for a light sweep.
func (d *Discoverer) SweepDue() bool { return !d.Now().Before(d.nextSweep) }

// Sweeps returns how many sweeps have read every switch.
func (d *Discoverer) Sweeps() int { return d.sweeps }

// SincePublished returns the age of the latest observation.
func (d *Discoverer) SincePublished() time.Duration { return d.Now().Sub(d.published) }

// Publish logs a sweep's observation if it tells anything, behind the traps that led to it. That of a start or of
// a wave that ended its plan is always logged, so that each has its plan.
func (d *Discoverer) Publish(s *Sweep, seen *events.Observation, cause events.Seq) error {
	if seen.Trigger == events.OnSweep || seen.Trigger == events.OnFailure {
		seen.Since = d.lastSweep.UTC()
	}
	if !s.began.IsZero() {
		d.lastSweep = s.began
	}
	changed := changesLog(seen, d.State) || seen.Trigger == events.OnStart || d.State.WaveFailed
	traps, err := d.publishTraps(changed)
	if err != nil || !changed {
		return err
	}
	if seen.Trigger == events.OnTrap {
		cause = traps
	}
	if seen.Trigger != events.OnTrap || !d.State.Topology.OnlyHostsChange(seen) {
		d.Traps.MayBeLost = true
	}
	if leavesOutDuplicate(d.State) {
		d.SweepSoon() // it may take the place of a node that has left
	}
	err = d.Log.Publish(cause, seen)
	d.published = d.Now()
	return err
}
