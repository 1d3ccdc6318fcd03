package hwbridge

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// discover reads the whole fabric afresh, and holds an election.
func (b *Bridge) discover() error {
	if err := b.election.BeginDiscovery(); err != nil {
		return err
	}
	began := wavesOf(b.State)
	sweep, err := b.discovery.Restart()
	if err != nil {
		return err
	}
	b.election.AnswerDeferred()
	if err := sweep.Walk(); err != nil {
		return err
	}
	if err := b.log.Fold(0); err != nil { // the election goes by who has the log now
		return err
	}
	if err := b.discovery.CheckSameFabric(); err != nil {
		return err
	}
	if !b.Observe {
		if err := b.takeover.Check(b.election.Peers.Ports()); err != nil {
			return err
		}
	}
	b.discovery.ScheduleSweep()
	if err := b.election.Elect(); err != nil {
		return err
	}
	if b.election.IsMaster() && b.readingsMayBeStale(began) {
		discovery.ReadAgain(sweep)
	}
	err = b.runSweep(sweep, events.OnStart, 0)
	if err != nil || b.Observe {
		return err
	}
	var master *subnet.Port
	if other := b.election.OtherMaster(); other != nil && !other.Unresponsive {
		master = other.Port
	}
	return b.takeover.CheckGroups(master)
}

// readingsMayBeStale says whether the last master can have written to devices after we read them. A shared log shows
// that. An SM with none may have run until a moment ago, unless we saw it end.
func (b *Bridge) readingsMayBeStale(began waves) bool {
	logged := b.State.Topology.Origin != b.subnet.Origin.ID() && wavesOf(b.State) != began
	return logged || !b.election.SawMasterEnd() && b.takeover.RanUnderAnother()
}

// waves is how far the plans in a log have come.
type waves struct {
	plan, mftPlan events.Seq
	done, mftDone events.Wave
}

func wavesOf(s *projector.State) waves {
	return waves{s.Plan.Seq, s.MFTPlan.Seq, s.Plan.Done, s.MFTPlan.Done}
}

// sweepIfDue has a master read whatever traps and the clock call for.
func (b *Bridge) sweepIfDue() error {
	// The router waits for a plan of MFTs to end, and that waits for traps to be read, so it must not hold up a sweep.
	if b.awaitsPlan() && !b.State.MFTPlan.Live {
		return nil
	}
	b.sa.update()
	sweep, trigger := b.discovery.Due(b.pollDue())
	if sweep == nil {
		return nil
	}
	return b.runSweep(sweep, trigger, 0)
}

// runSweep reads, holds an election if the SMs have changed, and publishes what differs from the log.
func (b *Bridge) runSweep(sweep *discovery.Sweep, trigger events.Trigger, cause events.Seq) error {
	if b.election.IsMaster() { // first, since reading a switch may clear its PortStateChange
		if err := b.election.Elect(); err != nil {
			return err
		}
	}
	err := sweep.Run(func() (bool, error) {
		err := b.election.Elect()
		return b.log.Writable(), err
	})
	if err != nil {
		return err
	}
	b.takeover.Late = b.takeover.Late || b.election.StaysStandby()
	err = b.recordSettings(sweep)
	if err != nil || !b.log.Writable() {
		return err
	}
	seen := b.discovery.Observation(sweep, trigger)
	seen.Master, seen.HasQoS = b.election.Master(), b.takeover.TakeFoundQoS()
	if trigger == events.OnStart && b.Observe {
		seen.Keys = b.State.Keys // an observer changes none
	} else if trigger == events.OnStart {
		seen.Keys = b.Keys.InUse()
	}
	return b.discovery.Publish(sweep, seen, cause)
}

// recordSettings has a master log the settings that it will run with, before any plan.
func (b *Bridge) recordSettings(sweep *discovery.Sweep) error {
	if !b.election.IsMaster() {
		return nil
	}
	if err := b.callOnMaster(); err != nil {
		return err
	}
	return b.keepSettings(sweep)
}

// keepSettings logs those that a takeover keeps, and starts again if a reload came first.
func (b *Bridge) keepSettings(sweep *discovery.Sweep) error {
	kept, err := b.takeover.Keep(sweep.Touched())
	if kept == nil {
		return err
	}
	done := b.sa.answerWith(*kept)
	defer done()
	err = b.log.Publish(0, kept)
	if err != nil || b.State.LastConfig() == b.State.Seq {
		return err
	}
	b.takeover.Retract()
	return b.keepSettings(sweep)
}

func (b *Bridge) callOnMaster() error {
	if b.calledOnMaster || b.OnMaster == nil {
		return nil
	}
	var recorded events.Seq
	late := b.takeover.Late
	err := b.log.Call(func() (err error) {
		recorded, err = b.OnMaster(late)
		return err
	})
	if err != nil {
		return err
	}
	err = b.log.CatchUp(recorded)
	b.calledOnMaster = err == nil
	return err
}
