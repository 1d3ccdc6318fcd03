package ethernet

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// SwitchLog is the log, as far as one switch's bridge needs it.
type SwitchLog interface {
	// Logged returns the switch's last report, or nothing.
	Logged(context.Context) (events.EthernetSwitch, error)
	Append(context.Context, *events.Ethernet) (events.Seq, error)
}

// Switch is the bridge on a Linux router. It reports the router's links, and answers where source ports lead.
type Switch struct {
	Name   events.Name
	Kernel *Kernel
	Sweep  time.Duration // finds what netlink does not tell, such as a new seed for the hash
	Logger *slog.Logger

	mu        sync.Mutex // not held while the log is awaited
	latest    *reading
	witnesses witnesses
	reported  chan struct{} // closed when the next report has been made
}

var errCannotTell = errors.New("the kernel cannot tell where ports lead")

// Run reports whatever differs from the log: when the kernel changes, and at each sweep. It always reports at first,
// since the hash may have changed while nobody watched.
func (b *Switch) Run(ctx context.Context, log SwitchLog) error {
	for first := true; ; first = false {
		if err := b.report(ctx, log, first); err != nil {
			return err
		}
		if first {
			b.Logger.Info("watching", "switch", b.Name)
		}
		select {
		case <-b.Kernel.changed:
		case <-time.After(b.Sweep):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Switch) report(ctx context.Context, log SwitchLog, first bool) error {
	logged, err := log.Logged(ctx)
	if err != nil {
		return err
	}
	r, rerouted, reported, err := b.read()
	if err != nil {
		return err
	}
	if reported != nil {
		defer close(reported)
	}
	facts := r.facts(b.Name, (&ethernet.Switch{EthernetSwitch: logged}).Link)
	facts.Revision = logged.Revision
	if !first && !rerouted && reflect.DeepEqual(facts, logged) {
		return nil
	}
	if facts.Blind != "" {
		b.Logger.Warn("no flow that has a choice of links here can be planned", "why", facts.Blind)
	}
	facts.Revision++
	seq, err := log.Append(ctx, &events.Ethernet{Switches: []events.EthernetSwitch{facts}})
	if err == nil {
		b.Logger.Info("reported", "seq", seq)
	}
	return err
}

// read also says whether answers that were given since the last reading may no longer hold.
func (b *Switch) read() (r *reading, rerouted bool, reported chan struct{}, err error) {
	r, err = b.Kernel.readRouter()
	for errors.Is(err, netlink.ErrDumpInterrupted) {
		r, err = b.Kernel.readRouter()
	}
	if err != nil {
		return nil, false, nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	rerouted = b.latest == nil || b.latest.routes != r.routes || !b.witnesses.agree(r)
	if rerouted {
		b.witnesses = witnesses{}
	}
	b.latest, reported, b.reported = r, b.reported, nil
	return r, rerouted, reported, nil
}

// Answer takes a message of package probe. It may be called while Run runs.
func (b *Switch) Answer(question []byte) ([]byte, error) {
	b.awaitSettings()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest == nil || b.latest.blind != "" {
		return nil, errCannotTell
	}
	return probe.Answer(witnessed{b.latest, b.witnesses}, question)
}

// awaitSettings has a change of the hash policy reported before it is acted on, since netlink does not tell of one.
func (b *Switch) awaitSettings() {
	const timeout = 400 * time.Millisecond
	b.mu.Lock()
	same := b.latest == nil || b.latest.blind == b.Kernel.whyUnpredictable()
	if !same && b.reported == nil {
		b.reported = make(chan struct{})
	}
	reported := b.reported
	b.mu.Unlock()
	if !same {
		b.Kernel.nudge()
		select {
		case <-reported:
		case <-time.After(timeout):
		}
	}
}
