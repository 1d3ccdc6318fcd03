package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type drainPlace struct {
	Place string `arg:"" predictor:"node" help:"NODE:PORT for one cable, or NODE for all that it has."`
	Why   string `help:"The reason, for the log."`
}

type (
	drainCommand struct {
		drainPlace
		Force bool `help:"Record it even if some host has no other way, or pairs must stop for a moment."`
	}
	undrainCommand struct{ drainPlace }
)

type drainOrder struct {
	events.Drain
	Force bool `json:"force"`
}

type drainReport struct {
	Place     string           `json:"place"`
	Drained   bool             `json:"drained"`
	Asked     events.Seq       `json:"asked"`
	Carried   int              `json:"pairs_carried"`           // whose path leads through the place
	Remaining []string         `json:"still_drained,omitempty"` // after an undrain, on the same node
	Status    projector.Status `json:"status"`
}

var drainRequest = control.Call[drainOrder, drainReport]{Subject: embedded.CommandSubject, Name: "drain"}

func (d drainCommand) Run(c *call) error {
	return c.drain(drainOrder{events.Drain{Place: d.Place, Why: d.Why}, d.Force})
}

func (u undrainCommand) Run(c *call) error {
	return c.drain(drainOrder{Drain: events.Drain{Place: u.Place, Why: u.Why, Undo: true}})
}

func (c *call) drain(order drainOrder) error {
	order.User = operator()
	r, err := command(c, drainRequest, order)
	if err != nil {
		return err
	}
	if err := requireConverged(r.Status); err != nil || !r.Drained || r.Carried == 0 {
		return err
	}
	return fault{fmt.Errorf("the drain is recorded, but %s of hosts still use %s, and pulling it would cut them off", pairs(r.Carried), r.Place)}
}

// operator names the person at the keyboard, also behind sudo.
func operator() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return fmt.Sprint("user ", os.Getuid())
}

func (r drainReport) rows() []row {
	verb := "undrained"
	if r.Drained {
		verb = "drained"
	}
	rows := []row{{verb, fmt.Sprintf("%s, by event %d", r.Place, r.Asked)}, {"carries", pairs(r.Carried) + " of hosts"}, {"still drained", some(r.Remaining)}}
	return append(rows, listed("notes", r.Status.Notes)...)
}

// A drainer takes one order at a time, since two that are each harmless can isolate a host together.
type drainer struct {
	*manager
	busy sync.Mutex
}

func (d *drainer) drain(ctx context.Context, order drainOrder) (drainReport, error) {
	r := drainReport{Place: order.Place, Drained: !order.Undo}
	asked, err := d.record(ctx, &order)
	r.Asked = asked
	if err != nil {
		return r, err
	}
	r.Status, err = d.settle(ctx, func(state *projector.State) bool { return state.Seq >= asked })
	if err != nil {
		return r, err
	}
	state, err := d.projection.At(ctx, projector.When{Seq: r.Status.Seq})
	if err == nil {
		r.Carried = history.Carried(state, order.Ends)
	}
	if err == nil && order.Undo {
		r.Remaining = history.StillDrained(state, order.Ends)
	}
	return r, err
}

func (d *drainer) record(ctx context.Context, order *drainOrder) (events.Seq, error) {
	d.busy.Lock()
	defer d.busy.Unlock()
	state, err := d.projection.At(ctx, projector.When{})
	if err != nil {
		return 0, err
	}
	if order.Undo {
		known, failure := d.projection.Known(ctx)
		if failure != nil {
			return 0, failure
		}
		order.Ends, err = history.PortsToUndrain(state, known, order.Place)
	} else {
		order.Ends, err = history.PortsToDrain(state, order.Place, order.Force)
	}
	if err == nil && !order.Undo && !order.Force {
		err = whatif.RequireSeamless(state, &order.Drain)
	}
	if err != nil {
		return 0, err
	}
	return d.writer.Append(ctx, time.Now(), 0, &order.Drain)
}
