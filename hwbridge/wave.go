package hwbridge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// mostFailures ends a wave early. So many mean that a way is cut, and each would cost a timeout.
const mostFailures = 8

var errNotSent = errors.New("not sent")

// A wave is one step of a plan on its way to the devices.
type wave struct {
	*Bridge
	applied events.Applied
	failed  []*port // which were sent something; port 0 stands for a switch's table
}

// applyWave writes the plan's next wave and reports how that went.
func (b *Bridge) applyWave() error {
	plan := b.State.Plan
	w := &wave{Bridge: b, applied: events.Applied{Plan: plan.Seq, Wave: plan.Done + 1}}
	var err error
	switch step := plan.Waves[plan.Done]; step {
	case events.Address:
		if err = w.address(); err == nil && len(w.applied.Exceptions) == 0 {
			err = w.partition()
		}
	case events.WriteLFTs:
		err = w.writeTables(plan.TablesOf(w.applied.Wave))
	case events.SetVLs:
		err = w.setLanes()
	case events.Activate:
		err = w.activate()
	case events.PauseMulticast, events.TrimMulticast:
		err = w.hushMulticast(step)
	case events.Fence:
		err = w.fence()
	default:
		err = fmt.Errorf("plan %d has a step %q that this version does not know", plan.Seq, step)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(w.applied.Exceptions, func(a, b events.Exception) int { return a.Compare(b.PortID) })
	if err := b.publish(plan.Seq, &w.applied); err != nil {
		return err
	}
	if len(w.failed) > 0 {
		return w.investigate()
	}
	if !b.State.Plan.Live {
		b.strikes.forgive(b.Now())
	}
	return nil
}

func (w *wave) abandoned() bool { return len(w.failed) >= mostFailures }

func (w *wave) except(p *port, blocks []events.LFTBlock, why error) {
	w.applied.Exceptions = append(w.applied.Exceptions, events.Exception{PortID: p.end(), Blocks: blocks, Why: why.Error()})
	if why != errNotSent {
		w.failed = append(w.failed, p)
		w.Logger.Warn("a write failed", "port", p.name(), "why", why)
	}
}

// investigate reads what a failed wave left behind, and drops a device that keeps failing.
func (w *wave) investigate() error {
	s := w.newSurvey()
	for _, p := range w.failed {
		d := p.owner
		if !d.isSwitch() && p.peer != nil {
			d = p.peer.owner
		}
		s.suspectWayTo(d)
		s.suspect(d, audit)
		if !w.strikes.add(p, w.Now()) {
			continue
		}
		s.unlink(p)
		if p.number == 0 {
			for i := range p.owner.ports {
				s.unlink(&p.owner.ports[i])
			}
		}
	}
	return w.conclude(s, events.OnFailure, w.State.Seq)
}
