package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/congestion"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Map draws the fabric with its faults.
var Map = query("map", drawMap)

// MapRequest says what else is to stand out.
type MapRequest struct {
	At       projector.When `json:"at,omitzero"`
	Ethernet bool           `json:"ethernet,omitzero"` // where there is InfiniBand too
	Place    string         `json:"place,omitzero"`    // as Search gives it; its group is opened
	Load     bool           `json:"load,omitzero"`
	Failing  []faults.Place `json:"failing,omitempty"`
	Job      events.Name    `json:"job,omitzero"` // on RoCE: the links that its flows use

	From   string         `json:"from,omitzero"` // a path, at this moment and at an earlier one
	To     string         `json:"to,omitzero"`
	Before projector.When `json:"before,omitzero"`
}

// MapResult is the answer of Map.
type MapResult struct {
	AsOf
	Ethernet bool             `json:"ethernet"`
	Both     bool             `json:"both"` // the log has InfiniBand and Ethernet
	Drawing  drawing.Drawing  `json:"drawing"`
	Group    []drawing.Member `json:"group,omitempty"`
	Failing  []string         `json:"failing,omitempty"` // the names of those places
	NoLoad   string           `json:"no_load,omitzero"`  // why none is drawn

	Before *Trace `json:"before,omitzero"`
	After  *Trace `json:"after,omitzero"`
}

// A Trace is a path in words, on either kind of fabric.
type Trace struct {
	Hops  []string `json:"hops"`
	Broke string   `json:"broke,omitzero"`

	stops []drawing.Stop
}

func drawMap(ctx context.Context, s *Service, r MapRequest) (result MapResult, err error) {
	v, err := s.fabricViewAt(ctx, r.At)
	if err != nil {
		return result, err
	}
	result = MapResult{AsOf: v.asOf(), Both: v.infiniBand != nil && v.ethernet != nil}
	var place faults.Place
	_ = place.UnmarshalText([]byte(r.Place)) // any text will do
	result.Ethernet = v.infiniBand == nil || result.Both && (r.Ethernet || place.Ethernet != "" || r.Job != "")
	var shown scene
	if result.Ethernet {
		shown = *v.ethernet
		result.NoLoad = "the counters of Ethernet switches are not read"
		err = r.addEthernetLayers(ctx, s, &shown.overlay)
	} else {
		shown = *v.infiniBand
		err = r.addLayers(ctx, s, v, &shown.overlay, &result)
	}
	if r.From != "" {
		result.Before, result.After = r.trace(ctx, s, r.Before, result.Ethernet), r.trace(ctx, s, r.At, result.Ethernet)
		shown.overlay.Before, shown.overlay.After = result.Before.stops, result.After.stops
	}
	result.Drawing = shown.layout.Draw(&shown.overlay)
	result.Group = shown.layout.Group(shown.overlay.Selected, &shown.overlay)
	return result, err
}

// addLayers adds what is selected, what is picked to fail, and the load.
func (r MapRequest) addLayers(ctx context.Context, s *Service, v *view, o *drawing.Overlay, result *MapResult) error {
	var samples *congestion.Samples
	if r.Load {
		var err error
		samples, err = samplesAt(ctx, s, r.At)
		if err != nil {
			samples, result.NoLoad = nil, err.Error()
		}
	}
	if samples == nil && r.Place == "" && len(r.Failing) == 0 {
		return nil
	}
	return s.readWhole(ctx, r.At, func(state *projector.State, t *fabric.Topology) {
		marks := maps.Clone(v.marks)
		for _, place := range r.Failing {
			result.Failing = append(result.Failing, placeName(t, place.PortID))
			for _, id := range markedBy(t, place.PortID) {
				marks[id] = drawing.Picked
			}
		}
		*o = overlayOf(t, marks)
		var selected faults.Place
		if selected.UnmarshalText([]byte(r.Place)) == nil && selected.Node != 0 {
			o.Selected = drawing.StopAt(t, selected.PortID).Switch
		}
		if samples != nil {
			o.Loads = loadsOf(state.Topology, samples)
		}
	})
}

// addEthernetLayers selects a switch, or the first of a host, and adds the job.
func (r MapRequest) addEthernetLayers(ctx context.Context, s *Service, o *drawing.Overlay) error {
	if r.Place == "" && r.Job == "" {
		return nil
	}
	return s.Projection.Read(ctx, r.At, func(state *projector.State) {
		if links := history.EthernetPlaces(state, r.Place); len(links) > 0 {
			name, _, _ := strings.Cut(links[0], ":")
			o.Selected = drawing.ID(name)
		}
		if r.Job == "" {
			return
		}
		used, wiring := map[[2]drawing.ID]bool{}, state.Ethernet.Wiring()
		for flow := range state.Ethernet.FlowsOf(r.Job) {
			hops := wiring.Trace(flow).Hops
			for i := 1; i < len(hops); i++ {
				used[[2]drawing.ID{drawing.ID(hops[i-1].Switch), drawing.ID(hops[i].Switch)}] = true
			}
		}
		o.Used = slices.Collect(maps.Keys(used))
	})
}

func placeName(t *fabric.Topology, id events.PortID) string {
	if id.Port == 0 {
		return t.Name(id.Node)
	}
	return t.PortName(id)
}

func loadsOf(t *fabric.Topology, samples *congestion.Samples) (loads []drawing.Load) {
	for guid, node := range t.Nodes {
		for i := 1; i < len(node.Ports) && node.IsSwitch(); i++ {
			load, peer := samples.At(node.Ports[i].PortID), t.Nodes[node.Ports[i].Peer.Node]
			if peer != nil && peer.IsSwitch() && (load.Xmit > 0 || load.Wait > 0) {
				from, to := drawing.IDOf(guid), drawing.IDOf(peer.GUID)
				loads = append(loads, drawing.Load{From: from, To: to, Xmit: percent(load.Xmit), Wait: percent(load.Wait)})
			}
		}
	}
	return loads
}

// percent is 0 for a share that is not known.
func percent(share congestion.Share) int {
	return (100*int(max(0, share)) + int(congestion.Whole)/2) / int(congestion.Whole)
}

// trace tells why there is no path in the place of one, so that the map is drawn all the same.
func (r MapRequest) trace(ctx context.Context, s *Service, at projector.When, onEthernet bool) *Trace {
	found, err := path(ctx, s, PathRequest{From: r.From, To: r.To, At: at})
	switch {
	case err != nil:
		return &Trace{Hops: []string{}, Broke: err.Error()}
	case len(found.Paths) == 0, onEthernet && len(found.Flows) > 0:
		return traceOfFlow(r.flowAmong(found.Flows))
	}
	return traceOfPath(found.Paths[0])
}

// flowAmong prefers one of the job's, in the direction that was asked for.
func (r MapRequest) flowAmong(flows []ethernet.Route) ethernet.Route {
	fits := func(flow ethernet.Route) bool {
		from, _ := flow.Hosts()
		return from == r.From && (r.Job == "" || flow.Job == r.Job)
	}
	return flows[max(0, slices.IndexFunc(flows, fits))]
}

func traceOfPath(path history.Path) *Trace {
	trace := &Trace{Hops: []string{path.From.String()}, Broke: path.Broke, stops: drawing.StopsOf(path)}
	for _, hop := range path.Hops {
		trace.Hops = append(trace.Hops, hop.Name+inAndOut(fmt.Sprint(hop.In), fmt.Sprint(hop.Out), hop.Out != events.NoRoute))
	}
	if path.Arrives || path.Unknown {
		trace.Hops = append(trace.Hops, path.To.String())
	}
	if path.Unknown {
		trace.Broke = "it was out of the manager's sight, and arrived when last seen"
	}
	return trace
}

func traceOfFlow(flow ethernet.Route) *Trace {
	from, to := flow.Hosts()
	trace := &Trace{[]string{from}, cmp.Or(flow.Way.Broke, flow.Way.Unknown), drawing.StopsOfWay(from, to, flow.Way)}
	for _, hop := range flow.Way.Hops {
		trace.Hops = append(trace.Hops, hop.Switch.String()+inAndOut(hop.In.String(), hop.Out.String(), hop.Out != ""))
	}
	if trace.Broke == "" {
		trace.Hops = append(trace.Hops, to)
	}
	return trace
}

func inAndOut(in, out string, leaves bool) string {
	if !leaves {
		return ""
	}
	return fmt.Sprintf(", in %s, out %s", cmp.Or(in, "unknown"), out)
}
