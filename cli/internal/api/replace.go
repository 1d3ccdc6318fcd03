package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

var (
	// Replace gives a new switch or adapter the LIDs, routes, partitions, drains and history of an old one.
	Replace = command("replace", replace)
	// PreviewReplace says what it would inherit, or why that would be refused.
	PreviewReplace = query("replace", previewReplace)
)

// ReplaceRequest names two nodes. One that the fabric has not seen yet is given by its node GUID.
type ReplaceRequest struct {
	Old    string `json:"old"`
	New    string `json:"new"`
	Cancel bool   `json:"cancel,omitzero"` // withdraws a replacement that still waits
	Force  bool   `json:"force,omitzero"`  // even if running pairs must stop for a moment
	User   string `json:"user,omitzero"`
	Why    string `json:"why,omitzero"`
}

// ReplaceResult is the answer of Replace and of PreviewReplace.
type ReplaceResult struct {
	Old        history.NamedPort `json:"old"`
	New        history.NamedPort `json:"new"`
	LIDs       []events.LID      `json:"lids"`
	Partitions []string          `json:"partitions"` // that list the old node by a GUID
	Drained    bool              `json:"drained"`
	Waits      bool              `json:"waits"` // for the new node to appear
	Cancelled  bool              `json:"cancelled,omitzero"`
	Preview    *whatif.Preview   `json:"preview,omitzero"`
	Asked      events.Seq        `json:"asked,omitzero"`
	Status     *projector.Status `json:"status,omitzero"`
}

func previewReplace(ctx context.Context, s *Service, r ReplaceRequest) (result ReplaceResult, err error) {
	err = rehearse(ctx, s, func(state *projector.State) (event events.Body, err error) {
		event, result, err = r.prepare(ctx, s, state)
		return event, err
	})
	return result, err
}

func replace(ctx context.Context, s *Service, r ReplaceRequest) (result ReplaceResult, err error) {
	asked, err := s.Manager.appendChecked(ctx, func(state *projector.State) (event events.Body, err error) {
		event, result, err = r.prepare(ctx, s, state)
		return event, err
	})
	if err != nil {
		return result, err
	}
	status, err := s.Manager.settle(ctx, func(state *projector.State) bool {
		return state.Seq >= asked && state.UnderWay() == nil // a replacement waits for multicast trees too
	})
	result.Preview, result.Asked, result.Status = nil, asked, &status
	return result, err
}

// prepare returns the event for a request, and its rehearsal. It uses up the state.
func (r ReplaceRequest) prepare(ctx context.Context, s *Service, state *projector.State) (
	event *events.Replace, result ReplaceResult, err error,
) {
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, result, err
	}
	event = &events.Replace{Undo: r.Cancel, User: r.User, Why: r.Why}
	event.Old, event.New, err = r.find(state, known)
	if err != nil {
		return nil, result, err
	}
	if err := checkReplacement(state, known, event); err != nil {
		return nil, result, err
	}
	result = inheritance(state, event.Old)
	result.Old = history.Named(known, events.PortID{Node: event.Old})
	result.New = history.Named(known, events.PortID{Node: event.New})
	result.Waits, result.Cancelled = state.Topology.Nodes[event.New] == nil && !r.Cancel, r.Cancel
	result.Drained = result.Drained || inheritance(state, event.New).Drained
	preview, err := whatif.PreviewOf(state, event)
	result.Preview = &preview
	// An adapter that is running already changes its LID, which ends its own paths by its very nature.
	if err == nil && preview.Interrupted > 0 && known.Nodes[event.Old].IsSwitch() && !r.Force {
		err = fmt.Errorf("that would stop %d pairs of hosts for a moment; --force does that", preview.Interrupted)
	}
	return event, result, err
}

// find reads the two names. They may be the same, since the new node often has the old one's: then the old node is the
// one that has left.
func (r ReplaceRequest) find(state *projector.State, known *fabric.Topology) (old, next events.GUID, err error) {
	present, away := state.LastKnown(), fabric.NewTopology()
	for guid, node := range known.Nodes {
		if present.Nodes[guid] == nil && len(inheritance(state, guid).LIDs) > 0 {
			away.Nodes[guid] = node
		}
	}
	from := known
	if len(away.Directory().Matching(r.Old)) > 0 {
		from = away
	} else if len(present.Directory().Matching(r.Old)) > 0 {
		from = present
	}
	oldNode, err := from.Find(r.Old)
	if err != nil {
		return 0, 0, err
	}
	newNode, err := present.Find(r.New)
	if err == nil {
		return oldNode.GUID, newNode.GUID, nil
	}
	const digits = 12 // fewer are likelier to be a name or a LID
	text := strings.ReplaceAll(strings.TrimSpace(r.New), ":", "")
	next, notGUID := events.ParseGUID(text)
	if notGUID != nil || next == 0 || len(text) < digits {
		return 0, 0, fmt.Errorf("%w\ngive a node that is yet to come by its whole node GUID", err)
	}
	return oldNode.GUID, next, nil
}

func checkReplacement(state *projector.State, known *fabric.Topology, asked *events.Replace) error {
	old, next, present := known.Nodes[asked.Old], known.Nodes[asked.New], state.LastKnown().Nodes
	waits := slices.ContainsFunc(state.Maintenance.Replacements, func(r projector.Replacement) bool {
		return r.Done == 0 && r.Old == asked.Old && r.New == asked.New
	})
	switch {
	case asked.Undo && !waits:
		return fmt.Errorf("no replacement of %s by %v is waiting", old.Name(), asked.New)
	case asked.Undo:
		return nil
	case asked.Old == asked.New:
		return fmt.Errorf("both name %v: give the new node by its GUID", asked.Old)
	case next != nil && next.Kind != old.Kind:
		return fmt.Errorf("%s is a %s, and %s a %s", old.Name(), old.Kind, next.Name(), next.Kind)
	case present[asked.Old] != nil && present[asked.New] != nil && state.Topology.Nodes[asked.Old] == nil:
		return fmt.Errorf("%s (%v) is out of reach, and may still run: if it is gone, `fabricctl accept %[2]v` first",
			old.Name(), asked.Old)
	case present[asked.Old] != nil && present[asked.New] != nil:
		return fmt.Errorf("%s and %s are both in the fabric: take the old one out first", old.Name(), next.Name())
	case len(inheritance(state, asked.Old).LIDs) == 0:
		return fmt.Errorf("%s (%v) has no LID to pass on: it may have been replaced already", old.Name(), asked.Old)
	}
	return nil
}

// inheritance returns what a node has to pass on.
func inheritance(state *projector.State, guid events.GUID) ReplaceResult {
	result, ports := ReplaceResult{LIDs: []events.LID{}, Partitions: []string{}}, map[events.GUID]bool{}
	for port := range events.NoRoute {
		id := events.PortID{Node: guid, Port: port}
		result.Drained = result.Drained || state.Drained[id] != 0
		if known, has := state.LIDs[id]; has {
			result.LIDs, ports[known.Port] = append(result.LIDs, known.LID), true
		}
	}
	maps.DeleteFunc(ports, func(port events.GUID, _ bool) bool { return port == 0 })
	for _, partition := range state.Partitions() {
		if slices.ContainsFunc(partition.Members, func(m events.Member) bool { return ports[m.Port] }) {
			result.Partitions = append(result.Partitions, partition.Name)
		}
	}
	return result
}
