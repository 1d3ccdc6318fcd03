package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router"
)

// What a running server can be asked.
var (
	statusQuery      = control.Call[struct{}, projector.Status]{Subject: embedded.QuerySubject, Name: "status"}
	stateQuery       = control.Call[projector.When, snapshot]{Subject: embedded.QuerySubject, Name: "state"}
	rebalanceRequest = control.Call[events.Rebalance, projector.Status]{Subject: embedded.CommandSubject, Name: "rebalance"}
	cutRequest       = control.Call[cut, cutReport]{Subject: embedded.CommandSubject, Name: "sim"}
)

type snapshot struct {
	Version  int    `json:"version"`
	Snapshot []byte `json:"snapshot"`
}

type cut struct {
	Place string `json:"place"`
	Cut   bool   `json:"cut"` // or else restore
	Wait  bool   `json:"wait"`
}

func (m *manager) takeCalls(desk *control.Desk) error {
	return errors.Join(
		statusQuery.Serve(desk, m.status),
		stateQuery.Serve(desk, m.snapshot),
		rebalanceRequest.Serve(desk, m.rebalance),
		cutRequest.Serve(desk, m.cut),
		drainRequest.Serve(desk, (&drainer{manager: m}).drain),
		m.takeMasteryCalls(desk),
		m.takeHealthCalls(desk),
		incidentsLookup.serve(desk, m.projection),
		knownLookup.serve(desk, m.projection),
		devicesLookup.serve(desk, m.projection),
		writtenLookup.serve(desk, m.projection),
	)
}

// status answers from memory if the log does not, since that is when it is needed most.
func (m *manager) status(ctx context.Context, _ struct{}) (status projector.Status, err error) {
	const timeout = 2 * time.Second
	soon, cancel := context.WithTimeoutCause(ctx, timeout, stream.ErrOutage)
	defer cancel()
	unread := m.projection.View(soon, func(state *projector.State) { status = router.Status(state) })
	if unread != nil {
		err = m.projection.Await(ctx, func(state *projector.State) bool { status = router.Status(state); return true })
	}
	if !errors.Is(unread, stream.ErrOutage) && !stream.Unreadable(unread) {
		unread = nil // the projection is only busy
	}
	if trouble := cmp.Or(m.logHealth(), unread); trouble != nil {
		status.LogTrouble = trouble.Error()
	}
	if m.events.Stalled() != nil || unread != nil { // what the bridge has found is not in the state yet
		status.Converged, status.Waiting = false, "the log to take events"
	}
	return status, err
}

func (m *manager) snapshot(ctx context.Context, when projector.When) (snapshot, error) {
	state, err := m.projection.At(ctx, when)
	if err != nil {
		return snapshot{}, err
	}
	packed, err := state.Snapshot()
	return snapshot{projector.SnapshotVersion, packed}, err
}

// settle waits until the state shows something and nothing more will come of it.
func (m *manager) settle(ctx context.Context, shows func(*projector.State) bool) (status projector.Status, err error) {
	err = m.projection.Await(ctx, func(state *projector.State) bool {
		settled := state.AtRest() && shows(state)
		if settled {
			status = state.Status()
		}
		return settled
	})
	return status, err
}

func (m *manager) rebalance(ctx context.Context, request events.Rebalance) (projector.Status, error) {
	asked, err := m.writer.Append(ctx, time.Now(), 0, &request)
	if err != nil {
		return projector.Status{}, err
	}
	return m.settle(ctx, func(state *projector.State) bool { return state.Seq >= asked })
}

func (m *manager) cut(ctx context.Context, request cut) (report cutReport, err error) {
	if m.sim == nil {
		return report, errNotSim
	}
	cables, err := m.sim.Cables(request.Place)
	if err != nil {
		return report, err
	}
	began := time.Now()
	changed, err := m.sim.SetCut(cables, request.Cut)
	report = cutReport{Cut: request.Cut, Cables: []string{}}
	for _, cable := range changed {
		report.Cables = append(report.Cables, m.sim.CableName(cable))
	}
	if err != nil || !request.Wait {
		return report, err
	}
	status, err := m.settle(ctx, func(state *projector.State) bool { return shows(state.Topology, m.sim.Reachable(cables)) })
	report.Status, report.Took = &status, since(began)
	return report, err
}

// shows says whether a topology has just those of some cables that it should.
func shows(topology *fabric.Topology, present map[fabric.Cable]bool) bool {
	for cable, should := range present {
		if port := topology.Port(cable[0]); should != (port != nil && port.Peer == cable[1]) {
			return false
		}
	}
	return true
}
