package api

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/roce"
)

// RoCEFlows lists flows with their source ports.
var RoCEFlows = query("roce.flows", roceFlows)

// Each of these answers once the source ports have been chosen again.
var (
	// RoCEAdd registers a job's flows.
	RoCEAdd = command("roce.add", roceAdd)
	// RoCEEnd takes them away.
	RoCEEnd = command("roce.end", roceEnd)
	// RoCEForget drops switches or hosts that were taken out.
	RoCEForget = command("roce.forget", roceForget)
	// RoCESteered only waits, for a bridge that has appended an event itself.
	RoCESteered = query("roce.steered", roceSteered)
)

// A host whose bridge has died must not delay a job's start for long.
const deliveryTimeout = 3 * time.Second

// FlowsRequest picks the flows of a job, or those that a host sends.
type FlowsRequest struct {
	Job  events.Name    `json:"job,omitzero"`
	From string         `json:"from,omitzero"`
	At   projector.When `json:"at,omitzero"`

	// Ended takes a job that has ended as it last was. Its ports are then of no use to a program.
	Ended bool `json:"ended,omitzero"`
}

func roceFlows(ctx context.Context, s *Service, r FlowsRequest) (flows []ethernet.Entry, err error) {
	var unknown error
	gone := false
	list := func(state *projector.State) {
		flows, gone = state.Ethernet.List(r.Job, netip.Addr{}), r.Job != "" && state.Ethernet.Jobs[r.Job] == nil
		if r.From != "" {
			var rails []netip.Addr
			rails, unknown = ethernet.RailsOf(state.Ethernet, r.From)
			ofOther := func(flow ethernet.Entry) bool { return !slices.Contains(rails, flow.From) }
			flows = slices.DeleteFunc(flows, ofOther)
		}
	}
	err = s.Projection.Read(ctx, r.At, list)
	if err != nil || !gone {
		return flows, cmp.Or(err, unknown)
	}
	run, err := jobRun(ctx, s, r.Job, r.At)
	switch {
	case err != nil:
		return nil, err
	case run.Last != 0 && !r.Ended:
		return nil, fmt.Errorf("%s: `--at %d` shows its flows", endOf(r.Job, run), run.Fullest)
	}
	err = s.Projection.Read(ctx, lastMomentOf(ctx, r.Job, run), list)
	return flows, cmp.Or(err, unknown)
}

func jobRun(ctx context.Context, s *Service, job events.Name, at projector.When) (history.JobRun, error) {
	run, found, err := s.Projection.Job(ctx, job, at)
	if err == nil && !found {
		err = noSuchJob(job)
	}
	return run, err
}

// lastMomentOf returns when a job's flows are best seen, and notifies if that is because it has ended.
func lastMomentOf(ctx context.Context, job events.Name, run history.JobRun) projector.When {
	if run.Last != 0 {
		Notify(ctx, fmt.Sprintf("%s: this is how it was at event %d", endOf(job, run), run.Fullest))
	}
	return projector.When{Seq: run.Fullest}
}

func endOf(job events.Name, run history.JobRun) string {
	return fmt.Sprintf("job %v ended at %s", job, run.Ended.Local().Format(history.TimeLayout))
}

func noSuchJob(job events.Name) error {
	return fmt.Errorf("no job is called %.70q: `fabricctl roce flows` lists them", string(job))
}

// SteerResult is the Ethernet fabric after a change.
type SteerResult struct {
	Seq      events.Seq       `json:"seq"`
	Ethernet ethernet.Status  `json:"ethernet"`
	Flows    []ethernet.Entry `json:"flows,omitempty"` // of a job that was added
}

func roceAdd(ctx context.Context, s *Service, r roce.Request) (SteerResult, error) {
	return steer(ctx, s.Manager, r.Job, func(state *ethernet.State) (events.Body, error) {
		job, err := r.Expand(state)
		if err != nil || state.Has(job) {
			return nil, err
		}
		return job, nil
	})
}

// EndRequest names a job.
type EndRequest struct {
	Job  events.Name `json:"job"`
	User string      `json:"user,omitzero"`
}

func roceEnd(ctx context.Context, s *Service, r EndRequest) (SteerResult, error) {
	return steer(ctx, s.Manager, "", func(state *ethernet.State) (events.Body, error) {
		if state.Jobs[r.Job] == nil {
			return nil, noSuchJob(r.Job)
		}
		if len(state.Jobs[r.Job].Flows) == 0 {
			return nil, fmt.Errorf("job %v has only open connections, which end with their processes", r.Job)
		}
		return &events.Job{Name: r.Job, User: r.User}, nil
	})
}

// ForgetRequest has the names of Ethernet devices.
type ForgetRequest struct {
	Names []string `json:"names"`
}

func roceForget(ctx context.Context, s *Service, r ForgetRequest) (SteerResult, error) {
	return steer(ctx, s.Manager, "", func(state *ethernet.State) (events.Body, error) {
		forgotten, directory := &events.Ethernet{}, state.Directory()
		for _, typed := range r.Names {
			name, _, _ := directory.Find(typed)
			if _, known := directory[name]; !known {
				return nil, fmt.Errorf("no Ethernet switch or host is called %.70q", typed)
			}
			forgotten.Gone = append(forgotten.Gone, name)
		}
		return forgotten, nil
	})
}

// SteeredRequest names the event to wait for.
type SteeredRequest struct {
	After events.Seq `json:"after"`
}

func roceSteered(ctx context.Context, s *Service, r SteeredRequest) (SteerResult, error) {
	if s.Manager == nil {
		return SteerResult{}, errNoManager
	}
	return awaitSteering(ctx, s.Manager, r.After, "")
}

// An ethernetChange returns the event, if any, that a request makes of the present state.
type ethernetChange func(*ethernet.State) (events.Body, error)

func steer(ctx context.Context, m *Manager, job events.Name, change ethernetChange) (SteerResult, error) {
	var body events.Body
	var seq events.Seq
	var refusal error
	err := m.Projection.View(ctx, func(state *projector.State) {
		seq = state.Seq
		body, refusal = change(state.Ethernet)
	})
	err = cmp.Or(err, refusal)
	if err == nil && body != nil {
		seq, err = m.Append(ctx, body)
	}
	if err != nil {
		return SteerResult{}, err
	}
	return awaitSteering(ctx, m, seq, job)
}

func awaitSteering(ctx context.Context, m *Manager, after events.Seq, job events.Name) (r SteerResult, err error) {
	err = m.Projection.Await(ctx, func(state *projector.State) bool {
		return state.Seq >= after && (state.Ethernet.Basis >= after || !state.Ethernet.AwaitsSteering())
	})
	if err != nil {
		return r, err
	}
	briefly, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	delivered := func(state *projector.State) bool { return state.Ethernet.Converged() }
	_ = m.Projection.Await(briefly, delivered) // the result tells what is undelivered
	err = m.Projection.View(ctx, func(state *projector.State) {
		r.Seq, r.Ethernet = state.Seq, state.Ethernet.Status()
		if job != "" {
			r.Flows = state.Ethernet.List(job, netip.Addr{})
		}
	})
	return r, err
}
