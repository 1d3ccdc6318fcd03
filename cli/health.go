package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

type healthFlags struct {
	Flaps      int           `default:"10" help:"Quarantine a cable between switches once it has failed so often within --flap-window. 0 for never."`
	FlapWindow time.Duration `default:"5m" help:"The time in which --flaps counts."`
	FlapHold   time.Duration `default:"10m" help:"Release a quarantined cable when it has not failed for so long."`
}

const mostFlaps = 1000

func (f healthFlags) addFlaps(config *events.Config) error {
	switch {
	case f.Flaps < 0 || f.Flaps > mostFlaps:
		return fmt.Errorf("--flaps takes 1 to %d, or 0 for never", mostFlaps)
	case f.FlapWindow <= 0 || f.FlapHold <= 0:
		return errors.New("--flap-window and --flap-hold take a time above 0; --flaps 0 turns quarantines off")
	}
	config.Flaps = events.FlapPolicy{Failures: f.Flaps, Within: f.FlapWindow, Hold: f.FlapHold}
	return nil
}

var releaseRequest = control.Call[events.Release, releaseReport]{Subject: embedded.CommandSubject, Name: "release"}

func (m *manager) takeHealthCalls(desk *control.Desk) error {
	return errors.Join(releaseRequest.Serve(desk, m.release), ailmentRequest.Serve(desk, m.afflict))
}

type releaseCommand struct{ drainPlace }

type releaseReport struct {
	Released []string         `json:"released"` // cables
	Asked    events.Seq       `json:"asked"`
	Status   projector.Status `json:"status"`
}

func (r releaseReport) rows() []row {
	return append(listed("released", r.Released), row{"by event", number(r.Asked)})
}

func (r releaseCommand) Run(c *call) error {
	report, err := command(c, releaseRequest, events.Release{Place: r.Place, User: operator(), Why: r.Why})
	if err != nil {
		return err
	}
	return requireConverged(report.Status)
}

// command gives the server an operator's request, and prints its answer.
func command[Request any, Answer report](c *call, what control.Call[Request, Answer], request Request) (answer Answer, err error) {
	server, err := c.connect(embedded.Operator)
	if err != nil {
		return answer, err
	}
	defer server.close()
	answer, err = what.Ask(c.ctx, server.conn, server.Log.Fabric(), request)
	if err != nil {
		return answer, err
	}
	return answer, c.print(answer)
}

func (m *manager) release(ctx context.Context, request events.Release) (r releaseReport, err error) {
	known, err := m.projection.Known(ctx)
	if err != nil {
		return r, err
	}
	var refusal error
	err = m.projection.View(ctx, func(state *projector.State) {
		request.Cables, refusal = history.QuarantinedAt(state, known, request.Place)
	})
	if err := errors.Join(err, refusal); err != nil {
		return r, err
	}
	for _, cable := range request.Cables {
		r.Released = append(r.Released, known.CableName(cable))
	}
	r.Asked, err = m.writer.Append(ctx, time.Now(), 0, &request)
	if err != nil {
		return r, err
	}
	r.Status, err = m.settle(ctx, func(state *projector.State) bool { return state.Seq >= r.Asked })
	return r, err
}
