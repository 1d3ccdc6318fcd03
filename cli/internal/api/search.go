package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
)

// Search finds hosts, switches and ports by name, GUID, LID or cage label, and RoCE jobs by name.
var Search = query("search", searchPlaces)

// SearchRequest has a place as commands take it, a part of a name, or a cage label alone.
type SearchRequest struct {
	At   projector.When `json:"at,omitzero"`
	Text string         `json:"text"`
}

// A Match is a place that fits.
type Match struct {
	Place string `json:"place"` // 0xGUID or 0xGUID:PORT, and on Ethernet a name
	Name  string `json:"name"`
	What  string `json:"what"`

	Job events.Name `json:"job,omitzero"` // in place of a Place
}

const mostMatches = 12

func searchPlaces(ctx context.Context, s *Service, r SearchRequest) (matches []Match, err error) {
	v, err := s.fabricViewAt(ctx, r.At)
	if err != nil {
		return nil, err
	}
	err = s.readWhole(ctx, r.At, func(state *projector.State, whole *fabric.Topology) {
		matches = matchesOf(whole, state.Ethernet, strings.TrimSpace(r.Text))
	})
	if err != nil || v.ethernet == nil {
		return matches, err
	}
	// A job, also one that has ended, comes first if this is its whole name. A Slurm ID can be a LID too.
	name := events.Name(strings.TrimSpace(r.Text))
	run, found, err := s.Projection.Job(ctx, name, projector.When{})
	if !found {
		return matches, err
	}
	job := Match{Job: name, Name: name.String(), What: "job"}
	matches = slices.DeleteFunc(matches, func(other Match) bool { return other == job })
	if run.Last != 0 {
		job.What = "job that has ended"
	}
	return append([]Match{job}, matches...), err
}

func matchesOf(t *fabric.Topology, roce *ethernet.State, text string) []Match {
	matches := []Match{}
	if text == "" {
		return matches
	}
	places, _ := t.PortIDs(text) // what is no whole name may be part of one
	// People also write a space before the port.
	if space := strings.LastIndexByte(text, ' '); len(places) == 0 && space > 0 {
		places, _ = t.PortIDs(text[:space] + ":" + text[space+1:])
	}
	for _, id := range append(places, partMatches(t, text)...) {
		if match := matchAt(t, id); len(matches) < mostMatches && !slices.Contains(matches, match) {
			matches = append(matches, match)
		}
	}
	matches = append(matches, ethernetMatches(roce, strings.ToLower(text))...)
	return matches[:min(len(matches), mostMatches)]
}

// partMatches returns the nodes whose names have a text in them, and the ports of switches that have it as a label.
func partMatches(t *fabric.Topology, text string) (places []events.PortID) {
	folded := strings.ToLower(text)
	var nodes []*fabric.Node
	for _, node := range t.Nodes {
		if strings.Contains(strings.ToLower(node.Label()), folded) || node.IsSwitch() && isLabel(text) {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(a, b *fabric.Node) int {
		return cmp.Or(slurm.CompareNames(a.Label(), b.Label()), cmp.Compare(a.GUID, b.GUID))
	})
	for _, node := range nodes {
		if len(places) == mostMatches {
			break
		}
		if strings.Contains(strings.ToLower(node.Label()), folded) {
			places = append(places, events.PortID{Node: node.GUID})
		} else if port, found := node.PortByLabel(text); found {
			places = append(places, events.PortID{Node: node.GUID, Port: port})
		}
	}
	return places
}

// isLabel fits such as 1/4/2 and sw4p2.
func isLabel(text string) bool {
	return strings.ContainsAny(text, "/pP") && strings.Trim(strings.ToLower(text), "0123456789/ibswp") == ""
}

func matchAt(t *fabric.Topology, id events.PortID) Match {
	match, node := Match{Name: placeName(t, id), What: "switch"}, t.Nodes[id.Node]
	match.Place = faults.Place{PortID: id}.String()
	if id.Port != 0 {
		match.What = "port"
	} else if !node.IsSwitch() {
		match.What = "host"
	}
	for _, port := range node.Ports[1:] {
		if port.Cabled() && (port.Port == id.Port || id.Port == 0 && !node.IsSwitch()) {
			match.What += ", cabled to " + t.PortName(port.Peer)
			break
		}
	}
	return match
}

func ethernetMatches(state *ethernet.State, folded string) (matches []Match) {
	if state.Empty() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(state.Switches)) {
		if strings.Contains(strings.ToLower(string(name)), folded) {
			matches = append(matches, Match{Place: string(name), Name: name.String(), What: "Ethernet switch"})
		}
	}
	wiring := state.Wiring()
	for _, name := range slices.Sorted(maps.Keys(state.Hosts)) {
		addresses := state.Hosts[name].Addresses()
		isTyped := func(address netip.Addr) bool { return address.String() == folded }
		fits := strings.Contains(string(name), folded) || slices.ContainsFunc(addresses, isTyped)
		if !fits || len(matches) >= mostMatches {
			continue
		}
		match := Match{Place: string(name), Name: name.String(), What: "Ethernet host"}
		if len(addresses) > 1 {
			match.What += fmt.Sprintf(", with %d rails", len(addresses))
		} else if leaf := wiring.Leaf(addresses[0]); leaf != nil {
			match.What += ", on " + leaf.Name.String()
		}
		matches = append(matches, match)
	}
	for _, name := range slices.Sorted(maps.Keys(state.Jobs)) {
		if strings.Contains(strings.ToLower(string(name)), folded) {
			matches = append(matches, Match{Job: name, Name: name.String(), What: "job"})
		}
	}
	return matches
}
