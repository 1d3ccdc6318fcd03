package api

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/whatif"
)

var (
	// ChangePort drains the cables at a place and then disables or resets their ports, or enables them.
	ChangePort = command("port", changePort)
	// PreviewPort says what that would do, or why it would be refused.
	PreviewPort = query("port", previewPort)
)

// PortRequest with Force goes on even if that isolates hosts or the manager, or pairs must stop for a moment.
type PortRequest struct {
	PlaceRequest
	Action events.PortAction `json:"action"`
	Force  bool              `json:"force,omitzero"`
}

// PortResult is the answer of ChangePort and of PreviewPort.
type PortResult struct {
	Action   events.PortAction `json:"action"`
	Ports    []ChangedPort     `json:"ports"`
	Isolated []string          `json:"isolated,omitempty"` // hosts' ports that the manager loses by it
	Preview  *whatif.Preview   `json:"preview,omitzero"`
	Asked    events.Seq        `json:"asked,omitzero"`
	Status   *projector.Status `json:"status,omitzero"`
}

// A ChangedPort is the port of a cable that is written.
type ChangedPort struct {
	history.NamedPort
	Peer    history.NamedPort `json:"peer,omitzero"`
	State   string            `json:"state"`            // as `links` has it, or disabled
	Problem string            `json:"problem,omitzero"` // why it is not as was asked
}

// prepare returns the event for a request, and its result so far.
func (r PortRequest) prepare(ctx context.Context, s *Service, state *projector.State) (
	event *events.PortChange, result PortResult, err error,
) {
	if !slices.Contains([]events.PortAction{events.DisablePort, events.EnablePort, events.ResetPort}, r.Action) {
		return nil, result, fmt.Errorf("the action is disable, enable or reset, and not %q", r.Action)
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, result, err
	}
	event = &events.PortChange{Place: r.Place, Action: r.Action, Force: r.Force, User: r.User, Why: r.Why}
	event.Ports, err = whatif.PortsToWrite(state, known, r.Place, r.Action)
	if err != nil {
		return nil, result, err
	}
	result.Action = r.Action
	for _, id := range event.Ports {
		port := ChangedPort{NamedPort: history.Named(known, id), State: portState(state.Topology.Port(id))}
		if far := projector.FarPort(state, id); far.Node != 0 {
			port.Peer = history.Named(known, far)
		}
		result.Ports = append(result.Ports, port)
	}
	if r.Action != events.EnablePort {
		for _, id := range policy.CutOff(state.Topology, event.Ports) {
			result.Isolated = append(result.Isolated, known.PortName(id))
		}
	}
	return event, result, nil
}

func previewPort(ctx context.Context, s *Service, r PortRequest) (result PortResult, err error) {
	err = rehearse(ctx, s, func(state *projector.State) (events.Body, error) {
		event, prepared, err := r.prepare(ctx, s, state)
		if err != nil {
			return nil, err
		}
		preview, err := whatif.PreviewPorts(state, event)
		result, result.Preview = prepared, &preview
		return event, err
	})
	return result, err
}

// linkTimeout is how long a command waits for a link to train.
const linkTimeout = 30 * time.Second

func changePort(ctx context.Context, s *Service, r PortRequest) (result PortResult, err error) {
	asked, err := s.Manager.appendChecked(ctx, func(state *projector.State) (event events.Body, err error) {
		var change *events.PortChange
		change, result, err = r.prepare(ctx, s, state)
		if err == nil {
			_, err = whatif.PreviewPorts(state, change)
		}
		return change, err
	})
	if err != nil {
		return result, err
	}
	result.Asked = asked
	if _, err = s.Manager.settleAfter(ctx, asked); err != nil {
		return result, err
	}
	briefly, cancel := context.WithTimeout(ctx, linkTimeout)
	defer cancel()
	_, _ = s.Manager.settle(briefly, func(state *projector.State) bool { // what is not over by then has a Problem
		return !slices.ContainsFunc(result.Ports, func(p ChangedPort) bool {
			request := state.Maintenance.Ports[p.PortID]
			return request.Seq == asked && !request.GivenUp() && portProblem(state, p.PortID) != ""
		})
	})
	err = s.Manager.Projection.View(ctx, func(state *projector.State) {
		result.Status = new(state.Status())
		for i := range result.Ports {
			p := &result.Ports[i]
			p.State, p.Problem = portState(state.Topology.Port(p.PortID)), portProblem(state, p.PortID)
		}
	})
	return result, err
}

func portState(port *events.PortStatus) string {
	switch {
	case port == nil:
		return string(history.StateUnknown)
	case port.Disabled:
		return "disabled"
	case port.State == events.Down:
		return "down"
	}
	return string(port.State)
}

func portProblem(state *projector.State, id events.PortID) string {
	request, port := state.Maintenance.Ports[id], state.Topology.Port(id)
	switch {
	case request.Seq == 0:
		return ""
	case port == nil:
		return "is out of the manager's reach, and is written when it is back"
	case request.GivenUp():
		return "does not take the write"
	case request.Unmet(port):
		return "waits until no host needs its cable; `fabricctl port enable` withdraws the request"
	case request.Action != events.DisablePort:
		return "has no link yet; traffic returns when it has"
	}
	return ""
}
