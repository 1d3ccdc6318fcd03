package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
)

// These answer with the sequence of the request. Its outcome is read from the log, which outlasts a master.
var (
	sweepRequest    = control.Call[events.Sweep, events.Seq]{Subject: embedded.CommandSubject, Name: "sweep"}
	handoverRequest = control.Call[events.Handover, events.Seq]{Subject: embedded.CommandSubject, Name: "handover"}
	restQuery       = control.Call[struct{}, projector.Status]{Subject: embedded.QuerySubject, Name: "rest"}
)

func (m *manager) takeMasteryCalls(desk *control.Desk) error {
	record := func(ctx context.Context, request events.Body) (events.Seq, error) {
		if m.flags.RoCE {
			return 0, errors.New("this server manages no InfiniBand")
		}
		return m.writer.Append(ctx, time.Now(), 0, request)
	}
	return errors.Join(
		sweepRequest.Serve(desk, func(ctx context.Context, r events.Sweep) (events.Seq, error) { return record(ctx, &r) }),
		handoverRequest.Serve(desk, func(ctx context.Context, r events.Handover) (events.Seq, error) { return record(ctx, &r) }),
		restQuery.Serve(desk, m.rest),
	)
}

// rest waits until nothing more will come of the events so far.
func (m *manager) rest(ctx context.Context, _ struct{}) (projector.Status, error) {
	last, err := m.events.Last(ctx)
	if err != nil {
		return projector.Status{}, err
	}
	return m.settle(ctx, func(state *projector.State) bool { return state.Seq >= last })
}

type sweepCommand struct{}

type sweepReport struct {
	Changed bool `json:"changed"` // the fabric differed from the log
	projector.Status
}

func (sweepCommand) Run(c *call) error {
	source, err := c.connect(embedded.Operator)
	if err != nil {
		return err
	}
	defer source.close()
	asked, err := sweepRequest.Ask(c.ctx, source.conn, source.Log.Fabric(), events.Sweep{User: operator()})
	if err != nil {
		return err
	}
	var r sweepReport
	err = source.awaitOutcome(asked, func(seen *events.Observation) bool {
		r.Changed = true
		return seen.Trigger == events.OnStart // which reads as much
	})
	if err != nil {
		return err
	}
	r.Status, err = restQuery.Ask(c.ctx, source.conn, source.Log.Fabric(), struct{}{})
	if err != nil {
		return err
	}
	return cmp.Or(c.print(r), requireConverged(r.Status))
}

func (r sweepReport) rows() []row {
	found := "nothing that the log did not have"
	if r.Changed {
		found = "changes, which `fabricctl incidents` lists"
	}
	return []row{{"read", counted(r.Switches, "switch", "switches") + " and " + counted(r.Hosts, "host", "hosts")}, {"found", found}}
}

type handoverCommand struct {
	To    events.GUID `arg:"" optional:"" help:"The GUID of the standby's port. The default is the standby of highest rank."`
	Force bool        `help:"Hand over even if drains or quarantines stay behind in this log."`
}

type handoverReport struct {
	Master events.GUID `json:"master"`
}

func (h handoverCommand) Run(c *call) error {
	source, err := c.connect(embedded.Operator)
	if err != nil {
		return err
	}
	defer source.close()
	order := events.Handover{To: h.To, Force: h.Force, User: operator()}
	asked, err := handoverRequest.Ask(c.ctx, source.conn, source.Log.Fabric(), order)
	if err != nil {
		return err
	}
	var r handoverReport
	err = source.awaitOutcome(asked, func(seen *events.Observation) bool {
		r.Master = seen.Master
		if seen.Trigger == events.OnStart && r.Master == 0 { // the heir shares the log, and was quicker
			if state, err := source.state(projector.When{}); err == nil {
				r.Master = state.Topology.Port(seen.Origin).GUID
			}
		}
		return r.Master != 0
	})
	if err != nil {
		return err
	}
	return c.print(r)
}

func (r handoverReport) rows() []row {
	return []row{{"handed over", "to the manager at port " + r.Master.String()}}
}

// awaitOutcome follows the log until the bridge has dealt with a request, or an observation shows as much.
func (s *source) awaitOutcome(asked events.Seq, shows func(*events.Observation) bool) error {
	for event, err := range s.Follow(s.ctx, asked) {
		if err != nil {
			return err
		}
		switch body := event.Body.(type) {
		case *events.Observation:
			if shows(body) {
				return nil
			}
		case *events.Outcome:
			if event.Cause == asked && body.Refusal != "" {
				return fault{errors.New(body.Refusal)}
			} else if event.Cause == asked {
				return nil
			}
		}
	}
	return s.ctx.Err()
}
