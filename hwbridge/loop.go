package hwbridge

import (
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/election"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	idleWait    = 20 * time.Millisecond // for a MAD, before checking the log
	planWait    = 2 * time.Millisecond  // for the router, before checking the port
	planTimeout = 5 * time.Second       // for the router, before sweeping on without it
)

// Run manages the fabric until ctx ends, or the port or the log fails. Unlike Step alone, it gives the port's
// reader, the SA and each call to the log a goroutine.
func (b *Bridge) Run(ctx context.Context) error {
	b.mads.Hooks.Stopped, b.log.Async, b.sa.async = ctx.Err, true, true
	defer b.log.Release()
	defer b.sa.stop()
	stopReader := b.mads.StartReader(b.sa.take)
	defer stopReader()
	for ctx.Err() == nil {
		if err := b.Step(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Step does the next thing that is due, or waits a moment for one.
func (b *Bridge) Step() error {
	err := b.step()
	if errors.Is(err, stream.ErrFenced) && b.Lease != nil {
		err = b.election.StepDown("another manager has written to the log")
	}
	if errors.Is(err, election.ErrNotMaster) {
		b.mads.Drop()
		return nil
	}
	return err
}

func (b *Bridge) step() error {
	if b.election.NeedsDiscovery() {
		err := b.discover()
		b.interim.unlogged, b.sa.override = false, nil
		return err
	}
	b.Gauges.PortGUID.Store(uint64(b.subnet.Origin.GUID))
	b.Gauges.PortDown.Store(b.subnet.Origin.State() == events.Down)
	if err := b.wait(); err != nil {
		return err
	}
	err := b.pollElection()
	if err != nil || b.election.NeedsDiscovery() {
		return err
	}
	if err := b.takeRequest(); err != nil {
		return err
	}
	switch {
	case b.Observe:
		return b.observe()
	case b.election.IsMaster():
		return b.manage()
	}
	return b.standBy()
}

// wait takes in what the port and the log have, and blocks on whichever is likelier to have something next.
func (b *Bridge) wait() error {
	var onPort, onLog time.Duration
	master, traps := b.election.IsMaster(), &b.discovery.Traps
	idle := traps.EndBackoffs(b.Now(), b.sa.idleWait())
	switch {
	case !master && !b.Observe:
		onPort = idleWait
	case master && b.State.Plan.Live: // a wave is due, so do not block
	case b.awaitsPlan():
		onLog = planWait
	case b.busy || traps.Pending(): // there is work, so do not block
	case b.Now().Sub(b.State.Multicast.Asked) < idleWait: // the router may be about to decide on a join
		onLog = planWait
	default:
		onPort = idle
	}
	if err := b.mads.Listen(onPort); err != nil {
		return err
	}
	return b.log.Fold(onLog)
}

// pollElection keeps track of the other SMs, and has a master give way to one with the better claim.
func (b *Bridge) pollElection() error {
	err := b.election.Poll()
	if err != nil || !b.election.IsMaster() {
		return err
	}
	if err := b.serveWithoutLog(); err != nil {
		return err
	}
	return b.election.Yield(b.healing())
}

// takeRequest does the oldest thing that an operator asked of the bridge, once no repair is under way.
func (b *Bridge) takeRequest() (err error) {
	master := b.election.IsMaster()
	if master && b.healing() {
		return nil
	}
	request, ok := b.log.NextRequest()
	if !ok {
		return nil
	}
	var outcome events.Outcome
	handover, isHandover := request.Body.(*events.Handover)
	switch {
	case !isHandover && (master || b.Observe):
		err = b.runSweep(b.discovery.SweepAll(discovery.Heavy), events.OnRequest, request.Seq)
	case isHandover && master:
		outcome.Refusal, err = b.election.Resign(request.Seq, handover)
	default:
		outcome.Refusal = "this manager is not the master"
	}
	if err != nil {
		return err
	}
	return b.log.Publish(request.Seq, &outcome)
}

// manage takes turns with the router: publish a change, wait for the plan, apply a wave, sweep again. Then each
// thing that can wait for a repair has a short turn.
func (b *Bridge) manage() error {
	if err := b.log.CheckLease(); err != nil {
		return err
	}
	if err := b.applyWave(&b.State.Plan); err != nil {
		return err
	}
	b.announce()
	if err := b.sweepIfDue(); err != nil {
		return err
	}
	b.announce() // it may have waited for that sweep
	moreQueries, err := b.sa.serve(b.log.Publish)
	if err != nil {
		return err
	}
	writesMFTs := b.election.IsMaster() && !b.discovery.Traps.Pending() && b.State.MFTPlan.Live
	if writesMFTs {
		if err := b.applyWave(&b.State.MFTPlan); err != nil {
			return err
		}
	}
	b.busy = moreQueries || writesMFTs // there are more to write, or joins that have waited for them
	return b.readCounters()
}

func (b *Bridge) observe() error {
	b.discovery.Traps.Dismiss()
	due, master := b.pollDue(), b.election.OtherMaster()
	if due && master != nil {
		b.observer.NoteActCount(master.ActCount, len(b.election.Peers.Ports()))
	}
	if err := b.observer.Step(func() bool { return b.election.OtherMaster() != nil }); err != nil {
		return err
	}
	return b.readCounters()
}

func (b *Bridge) standBy() error {
	b.sa.serveAsStandby()
	b.discovery.Traps.Dismiss()
	due := b.pollDue()
	if !due {
		return nil
	}
	return b.election.WatchMaster()
}

// applyWave writes the next wave of a plan, if that is live, and sees to it that what a failure left behind is read.
func (b *Bridge) applyWave(plan *projector.Progress) error {
	if !plan.Live {
		return nil
	}
	pending := b.State.Pending()
	if pending.Has(^(projector.News | projector.UnfinishedPlan | projector.PartitionSettings)) {
		b.discovery.Traps.MayBeLost = true
	}
	if pending.Has(projector.PartitionSettings) {
		b.sa.update() // a command returns with the last wave, and by then the SA must keep to it
	}
	began := *plan // the fold moves plan on
	ack, failed, err := b.programmer.ApplyWave(b.discovery.Traps.Pending)
	if err != nil {
		return err
	}
	if err := b.log.Publish(ack.Plan, began.Event(ack)); err != nil {
		return err
	}
	switch {
	case len(began.Ports) > 0:
		return b.runSweep(b.discovery.AfterPortWrites(began.Ports), events.OnRequest, b.State.Seq)
	case len(failed) > 0 && began.Background:
		b.discovery.SweepSoon()
	case len(failed) > 0:
		return b.runSweep(b.discovery.AfterFailure(failed), events.OnFailure, b.State.Seq)
	case !plan.Live && !began.Background:
		b.discovery.ForgetFailures()
	}
	return nil
}

// announce calls OnUp once for each plan that has converged, unless links are still training.
func (b *Bridge) announce() {
	if !b.State.Converged() || b.announced == b.State.Plan.Seq {
		return
	}
	b.interim, b.sa.override = interim{}, nil
	if b.discovery.Traps.MayBeLost {
		b.discovery.SweepSoon()
	}
	if b.State.CutOff() {
		b.announced = b.State.Plan.Seq
		b.discovery.Training.OwnLinkDown()
		return
	}
	b.takeover.Late = true
	over := b.discovery.Training.Over()
	if over {
		b.announced, b.discovery.Traps.MayBeLost = b.State.Plan.Seq, false
		b.OnUp(b.State)
	}
}

func (b *Bridge) readCounters() error {
	if !b.mayReadCounters() {
		return nil
	}
	return b.perfMgr.Step()
}

func (b *Bridge) mayReadCounters() bool { return !b.healing() && (b.election.IsMaster() || b.Observe) }

// healing says whether a repair is under way, or may be about to be.
func (b *Bridge) healing() bool {
	return b.discovery.Traps.Pending() || b.State.Plan.Live || b.State.WaveFailed || b.awaitsPlan()
}

// awaitsPlan holds back sweeps while a plan is due, so that a stream of changes cannot void every plan.
func (b *Bridge) awaitsPlan() bool {
	return b.State.AwaitsPlan() && b.discovery.SincePublished() < planTimeout
}

// pollDue returns true once in each PollInterval.
func (b *Bridge) pollDue() bool {
	now := b.Now()
	if now.Before(b.nextPoll) {
		return false
	}
	b.nextPoll = now.Add(election.PollInterval)
	return true
}
