package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

var (
	// Switches lists the switches, or one.
	Switches = query("switches", switches)
	// Hosts lists the cabled ports of all hosts, of one, or of those on a switch.
	Hosts = query("hosts", hosts)
	// Links lists the cables, or a node's.
	Links = query("links", links)
)

// ListRequest narrows a listing to a moment and a node.
type ListRequest struct {
	At   projector.When `json:"at,omitzero"`
	Node string         `json:"node,omitzero"`
}

// resolve returns the state, and the ports that the node stands for: none if it is left out, port 0 for a whole node.
func (r ListRequest) resolve(ctx context.Context, s *Service) (*projector.State, []events.PortID, error) {
	state, err := s.fabricAt(ctx, r.At)
	if err != nil || r.Node == "" {
		return state, nil, err
	}
	places, err := state.LastKnown().PortIDs(r.Node)
	return state, places, err
}

func switches(ctx context.Context, s *Service, r ListRequest) ([]history.Switch, error) {
	state, places, err := r.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	list := history.Switches(state)
	if places == nil {
		return list, nil
	}
	list = slices.DeleteFunc(list, func(one history.Switch) bool { return one.GUID != places[0].Node })
	if len(list) == 0 {
		return nil, fmt.Errorf("%q is not a switch: `fabricctl hosts` lists the hosts", r.Node)
	}
	return list, nil
}

func hosts(ctx context.Context, s *Service, r ListRequest) ([]history.Link, error) {
	state, places, err := r.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	wanted := func(port events.PortID) bool {
		whole := events.PortID{Node: port.Node}
		return places == nil || slices.Contains(places, port) || slices.Contains(places, whole)
	}
	return slices.DeleteFunc(history.Hosts(state), func(link history.Link) bool {
		return !wanted(link.PortID) && !wanted(link.Peer.PortID)
	}), nil
}

// LinksRequest picks cables.
type LinksRequest struct {
	ListRequest
	Drained  bool `json:"drained,omitzero"`
	Disabled bool `json:"disabled,omitzero"`
	Degraded bool `json:"degraded,omitzero"` // quarantined, slow or unresponsive
}

func links(ctx context.Context, s *Service, r LinksRequest) ([]history.Link, error) {
	state, places, err := r.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(history.Links(state, places), func(link history.Link) bool {
		healthy := link.Quarantined == 0 && link.Expected == "" && link.State != events.Unresponsive
		enabled := !link.Disabled && link.Request != events.DisablePort
		return r.Disabled && enabled || r.Drained && link.Drained == 0 || r.Degraded && healthy
	}), nil
}
