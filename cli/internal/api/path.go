package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// Path traces the paths between two nodes, both ways.
var Path = query("path", path)

// PathRequest names two nodes. A host's name stands for all its adapters.
type PathRequest struct {
	From string         `json:"from"`
	To   string         `json:"to"`
	At   projector.When `json:"at,omitzero"`

	PKey      string `json:"pkey,omitzero"`       // a partition's name or number
	ServiceID string `json:"service_id,omitzero"` // a number, which may be too large for JSON's

	Job events.Name `json:"job,omitzero"` // only its flows on Ethernet; if it has ended, as they last were
}

// PathResult is the answer of Path.
type PathResult struct {
	AsOf
	Paths []history.Path   `json:"paths"`           // each is followed by its way back
	Flows []ethernet.Route `json:"flows,omitempty"` // on Ethernet
}

// path traces on both fabrics, since a host may have the same name on each.
func path(ctx context.Context, s *Service, r PathRequest) (PathResult, error) {
	if r.Job != "" {
		run, err := jobRun(ctx, s, r.Job, r.At)
		if err != nil {
			return PathResult{}, err
		}
		return r.ofJob(ctx, s, lastMomentOf(ctx, r.Job, run))
	}
	state, err := s.Projection.At(ctx, r.At)
	if err != nil {
		return PathResult{}, err
	}
	flows, noFlows := r.onEthernet(state.Ethernet)
	paths, noPaths := r.onInfiniBand(ctx, s, state)
	if noFlows == nil || noPaths == nil {
		return PathResult{asOf(state).local(), append([]history.Path{}, paths...), flows}, nil
	}
	_, addresses, _ := state.Ethernet.Directory().Find(r.From)
	if !state.Ethernet.Empty() && (addresses != nil || state.LastObservation() == 0) {
		return PathResult{}, noFlows
	}
	return PathResult{}, noPaths
}

func (r PathRequest) onInfiniBand(ctx context.Context, s *Service, state *projector.State) ([]history.Path, error) {
	if state.LastObservation() == 0 {
		return nil, Unread(ctx, s.Log)
	}
	from, err := portsOf(ctx, s, state, r.From)
	if err != nil {
		return nil, err
	}
	to, err := portsOf(ctx, s, state, r.To)
	if err != nil {
		return nil, err
	}
	query, err := r.query(state)
	if err != nil {
		return nil, err
	}
	paths := history.Paths(state, from, to, query)
	if len(paths) == 0 {
		return nil, errors.New("both ends are the same port")
	}
	return paths, nil
}

// query returns what the hosts would ask the SA, beside their ports.
func (r PathRequest) query(state *projector.State) (q qos.Query, err error) {
	if r.ServiceID != "" {
		q.HasServiceID = true
		q.ServiceID, err = strconv.ParseUint(r.ServiceID, 0, 64)
		if err != nil {
			return q, fmt.Errorf("%.40q is not a ServiceID, such as 0x1060cbc", r.ServiceID)
		}
	}
	for _, p := range state.Partitions() {
		if r.PKey != "" && !q.HasPKey && projector.NamesPartition(r.PKey, p) {
			q.PKey, q.HasPKey = p.Key, true
		}
	}
	if r.PKey != "" && !q.HasPKey {
		return q, fmt.Errorf("there is no partition %.40q", r.PKey)
	}
	return q, nil
}

// portsOf finds a node's ports in a state, or else among the nodes of other times.
func portsOf(ctx context.Context, s *Service, state *projector.State, node string) ([]history.NamedPort, error) {
	ports, missing := history.Addressed(state.LastKnown(), node)
	if missing == nil {
		return ports, nil
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, err
	}
	ports, err = history.Addressed(known, node)
	if err != nil {
		return nil, missing
	}
	return ports, nil
}

// ofJob copies no state, which has the connections of all other jobs.
func (r PathRequest) ofJob(ctx context.Context, s *Service, at projector.When) (PathResult, error) {
	result := PathResult{Paths: []history.Path{}}
	var noFlows error
	err := s.Projection.Read(ctx, at, func(state *projector.State) {
		result.AsOf = asOf(state).local()
		result.Flows, noFlows = r.onEthernet(state.Ethernet)
	})
	return result, cmp.Or(err, noFlows)
}

func (r PathRequest) onEthernet(state *ethernet.State) ([]ethernet.Route, error) {
	from, badFrom := ethernet.RailsOf(state, r.From)
	to, badTo := ethernet.RailsOf(state, r.To)
	if badFrom != nil || badTo != nil {
		return nil, cmp.Or(badFrom, badTo)
	}
	routes := state.Routes(r.Job, from, to)
	if len(routes) == 0 && r.Job != "" {
		return nil, fmt.Errorf("job %v had no flow between %s and %s", r.Job, r.From, r.To)
	}
	if len(routes) == 0 {
		return nil, fmt.Errorf("no flow was registered between %s and %s, and on Ethernet each flow has its own path: "+
			"`fabricctl roce flows` lists them, and --job finds those of a job that has ended", r.From, r.To)
	}
	return routes, nil
}
