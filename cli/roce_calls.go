package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
)

// What a running server can be asked about RoCE. Each answers once the ports have been chosen again.
var (
	addRequest    = control.Call[roce.Request, steered]{Subject: embedded.CommandSubject, Name: "roce.add"}
	endRequest    = control.Call[ending, steered]{Subject: embedded.CommandSubject, Name: "roce.end"}
	forgetRequest = control.Call[[]string, steered]{Subject: embedded.CommandSubject, Name: "roce.forget"}
	steeredQuery  = control.Call[events.Seq, steered]{Subject: embedded.QuerySubject, Name: "roce.steered"}
)

// A host whose bridge has died must not hold a job's start up for long.
const deliveryPatience = 3 * time.Second

type ending struct {
	Job  events.Name `json:"job"`
	User string      `json:"user,omitzero"`
}

type steered struct {
	Seq      events.Seq       `json:"seq"`
	Ethernet ethernet.Status  `json:"ethernet"`
	Flows    []ethernet.Entry `json:"flows,omitempty"` // of a job that was added
}

func (m *manager) takeRoCECalls(desk *control.Desk) error {
	return errors.Join(
		addRequest.Serve(desk, m.addJob),
		endRequest.Serve(desk, m.endJob),
		forgetRequest.Serve(desk, m.forget),
		steeredQuery.Serve(desk, func(ctx context.Context, after events.Seq) (steered, error) { return m.steered(ctx, after, "") }),
	)
}

func (m *manager) addJob(ctx context.Context, request roce.Request) (steered, error) {
	return m.steer(ctx, request.Job, func(state *ethernet.State) (events.Body, error) {
		job, err := request.Expand(state)
		if err != nil || state.Has(job) {
			return nil, err
		}
		return job, nil
	})
}

func (m *manager) endJob(ctx context.Context, request ending) (steered, error) {
	return m.steer(ctx, "", func(state *ethernet.State) (events.Body, error) {
		if state.Jobs[request.Job] == nil {
			return nil, fmt.Errorf("no job is called %q: `fabricctl roce flows` lists them", string(request.Job))
		}
		return &events.Job{Name: request.Job, User: request.User}, nil
	})
}

func (m *manager) forget(ctx context.Context, devices []string) (steered, error) {
	return m.steer(ctx, "", func(state *ethernet.State) (events.Body, error) {
		forgotten, directory := &events.Ethernet{}, state.Directory()
		for _, typed := range devices {
			name, _, _ := directory.Find(typed)
			if _, known := directory[name]; !known {
				return nil, fmt.Errorf("no Ethernet switch or host is called %.70q", typed)
			}
			forgotten.Gone = append(forgotten.Gone, name)
		}
		return forgotten, nil
	})
}

// steer appends the event, if any, that a request makes of the present state.
func (m *manager) steer(ctx context.Context, job events.Name, request func(*ethernet.State) (events.Body, error)) (_ steered, err error) {
	var body events.Body
	var seq events.Seq
	var refusal error
	err = m.projection.View(ctx, func(state *projector.State) {
		seq = state.Seq
		body, refusal = request(state.Ethernet)
	})
	if err = cmp.Or(err, refusal); err == nil && body != nil {
		seq, err = m.writer.Append(ctx, time.Now(), 0, body)
	}
	if err != nil {
		return steered{}, err
	}
	return m.steered(ctx, seq, job)
}

func (m *manager) steered(ctx context.Context, after events.Seq, job events.Name) (r steered, err error) {
	err = m.projection.Await(ctx, func(state *projector.State) bool {
		return state.Seq >= after && (state.Ethernet.Basis >= after || !state.Ethernet.AwaitsSteering())
	})
	if err != nil {
		return r, err
	}
	briefly, cancel := context.WithTimeout(ctx, deliveryPatience)
	defer cancel()
	_ = m.projection.Await(briefly, func(state *projector.State) bool { return state.Ethernet.Converged() }) // the status tells
	err = m.projection.View(ctx, func(state *projector.State) {
		r.Seq, r.Ethernet = state.Seq, state.Ethernet.Status()
		if job != "" {
			r.Flows = state.Ethernet.List(job, netip.Addr{})
		}
	})
	return r, err
}
