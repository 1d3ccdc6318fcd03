package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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

// resolve returns the state of InfiniBand, and the ports that the node stands for: none if it is left out, port 0 for
// a whole node.
func (r ListRequest) resolve(ctx context.Context, s *Service) (*projector.State, []events.PortID, error) {
	state, err := s.fabricAt(ctx, r.At)
	if err != nil || r.Node == "" {
		return state, nil, err
	}
	places, err := state.LastKnown().PortIDs(r.Node)
	return state, places, err
}

// list answers from both fabrics, since a host may have the same name on each.
func list[Item any](
	ctx context.Context, s *Service, r ListRequest,
	onInfiniBand func(*projector.State, []events.PortID) []Item, onEthernet func(*projector.State) []Item,
) ([]Item, error) {
	items, read := []Item{}, false
	var unknown error
	err := s.Projection.Read(ctx, r.At, func(state *projector.State) {
		read = isRead(state)
		var places []events.PortID
		if r.Node != "" {
			places, unknown = state.LastKnown().PortIDs(r.Node)
		}
		if unknown == nil {
			items = append(items, onInfiniBand(state, places)...)
		}
		if !state.Ethernet.Empty() && (r.Node == "" || history.EthernetPlaces(state, r.Node) != nil) {
			items, unknown = append(items, onEthernet(state)...), nil
		} else if unknown != nil && state.LastObservation() == 0 {
			unknown = fmt.Errorf("no Ethernet switch or host is called %.70q", r.Node)
		}
	})
	if err == nil && !read {
		return nil, Unread(ctx, s.Log)
	}
	return items, cmp.Or(err, unknown)
}

// admits says whether a link on Ethernet is the node's.
func (r ListRequest) admits(link history.Link) bool {
	return r.Node == "" || link.IsAt(r.Node) || link.Peer.IsAt(r.Node) || link.Address.String() == r.Node
}

func switches(ctx context.Context, s *Service, r ListRequest) ([]history.Switch, error) {
	onInfiniBand := func(state *projector.State, places []events.PortID) []history.Switch {
		isOther := func(one history.Switch) bool { return places != nil && one.GUID != places[0].Node }
		return slices.DeleteFunc(history.Switches(state), isOther)
	}
	onEthernet := func(state *projector.State) []history.Switch {
		name, _, _ := strings.Cut(r.Node, ":")
		isOther := func(one history.Switch) bool { return name != "" && !strings.EqualFold(one.Name, name) }
		return slices.DeleteFunc(history.EthernetSwitches(state), isOther)
	}
	found, err := list(ctx, s, r, onInfiniBand, onEthernet)
	if err == nil && len(found) == 0 && r.Node != "" {
		return nil, fmt.Errorf("%q is not a switch: `fabricctl hosts` lists the hosts", r.Node)
	}
	return found, err
}

func hosts(ctx context.Context, s *Service, r ListRequest) ([]history.Link, error) {
	onInfiniBand := func(state *projector.State, places []events.PortID) []history.Link {
		wanted := func(port events.PortID) bool {
			whole := events.PortID{Node: port.Node}
			return places == nil || slices.Contains(places, port) || slices.Contains(places, whole)
		}
		return slices.DeleteFunc(history.Hosts(state), func(link history.Link) bool {
			return !wanted(link.PortID) && !wanted(link.Peer.PortID)
		})
	}
	onEthernet := func(state *projector.State) []history.Link {
		return slices.DeleteFunc(history.EthernetHosts(state), func(link history.Link) bool { return !r.admits(link) })
	}
	return list(ctx, s, r, onInfiniBand, onEthernet)
}

// LinksRequest picks cables.
type LinksRequest struct {
	ListRequest
	Drained  bool `json:"drained,omitzero"`
	Disabled bool `json:"disabled,omitzero"`
	Degraded bool `json:"degraded,omitzero"` // quarantined, slow or unresponsive
}

func links(ctx context.Context, s *Service, r LinksRequest) ([]history.Link, error) {
	onEthernet := func(state *projector.State) (found []history.Link) {
		for _, link := range history.EthernetLinks(state) {
			if r.Node != "" && link.Peer.IsAt(r.Node) {
				link = link.Reversed()
			}
			if r.admits(link) {
				found = append(found, link)
			}
		}
		return found
	}
	found, err := list(ctx, s, r.ListRequest, history.Links, onEthernet)
	return slices.DeleteFunc(found, func(link history.Link) bool {
		healthy := link.Quarantined == 0 && link.Expected == "" && link.State != events.Unresponsive
		enabled := !link.Disabled && link.Request != events.DisablePort
		return r.Disabled && enabled || r.Drained && link.Drained == 0 || r.Degraded && healthy
	}), err
}
