package ethernet

import (
	"cmp"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Status is a State in brief.
type Status struct {
	Converged bool   `json:"converged"`
	Waiting   string `json:"waiting,omitzero"` // for what, if it has not converged

	Hosts    int      `json:"hosts"` // that have a name
	Switches int      `json:"switches"`
	Cables   int      `json:"cables"`
	Down     []string `json:"down,omitempty"`  // cables
	Blind    []string `json:"blind,omitempty"` // switches that cannot be sampled, and why

	Jobs        int                      `json:"jobs"`
	Flows       int                      `json:"flows"`
	Connections int                      `json:"connections,omitzero"` // of those flows
	Unplanned   map[events.Unplanned]int `json:"unplanned,omitempty"`
	Undelivered int                      `json:"undelivered"`  // flows whose host has a bridge, and not yet their port
	Busiest     int                      `json:"busiest_link"` // planned flows on it
	Moved       int                      `json:"moved"`        // by the latest steering
}

// Empty says whether the log has no Ethernet device and no job.
func (s *State) Empty() bool { return len(s.Switches)+len(s.Hosts)+len(s.Jobs) == 0 }

// Status sums the state up.
func (s *State) Status() Status {
	wiring := s.Wiring()
	cables, down := wiring.Cables()
	status := Status{
		Hosts: len(s.Hosts), Switches: len(s.Switches), Cables: len(cables), Jobs: len(s.Jobs),
		Unplanned: map[events.Unplanned]int{}, Busiest: wiring.busiest(), Moved: s.Moved,
	}
	for _, cable := range down {
		status.Down = append(status.Down, cable.String())
	}
	for _, name := range slices.Sorted(maps.Keys(s.Switches)) {
		if why := s.Switches[name].Blind; why != "" {
			status.Blind = append(status.Blind, name.String()+": "+fabric.Printable(why))
		}
	}
	for flow := range s.Flows() {
		status.Flows++
		if flow.Fixed() {
			status.Connections++
		}
		if flow.Unplanned != "" {
			status.Unplanned[flow.Unplanned]++
		}
	}
	for range s.undelivered() {
		status.Undelivered++
	}
	switch {
	case s.AwaitsSteering():
		status.Waiting = "the router's ports"
	case status.Undelivered > 0:
		status.Waiting = "hosts to take their ports"
	}
	status.Converged = status.Waiting == ""
	return status
}

// Converged says whether every flow has its port, and every host with a bridge has taken it.
func (s *State) Converged() bool {
	if s.AwaitsSteering() {
		return false
	}
	for range s.undelivered() {
		return false
	}
	return true
}

func (s *State) undelivered() iter.Seq[*Flow] {
	bridged := map[netip.Addr]bool{}
	for _, host := range s.Hosts {
		for _, address := range host.Addresses() {
			bridged[address] = bridged[address] || host.Bridged && !host.NoFile
		}
	}
	return func(yield func(*Flow) bool) {
		for flow := range s.Registered() {
			if bridged[flow.From] && s.Held(flow) != flow.Port && !yield(flow) {
				return
			}
		}
	}
}

// busiest takes parallel cables that were not measured to share their flows evenly.
func (w *Wiring) busiest() (most int) {
	links, bundles := map[events.LinkEnd]int{}, map[[2]events.Name]int{}
	for flow := range w.state.Flows() {
		path, last := w.counted(flow), w.Leaf(flow.To)
		if len(path) == 0 || last == nil {
			continue
		}
		path = append(path, events.LinkEnd{Switch: last.Name})
		for i, end := range path[:len(path)-1] {
			if end.Link == events.AnyLink {
				bundles[[2]events.Name{path[i+1].Switch, end.Switch}]++
			} else if link := w.iface(end); link != nil && link.live() {
				links[end]++
				most = max(most, links[end])
			} else {
				break
			}
		}
	}
	for ends, flows := range bundles {
		cables := max(1, len(w.between(ends[0], ends[1])))
		most = max(most, (flows+cables-1)/cables)
	}
	return most
}

// counted returns the links on which a flow is load. Older logs have only its uplink, to a spine.
func (w *Wiring) counted(flow *Flow) []events.LinkEnd {
	path := flow.Path
	if flow.Fixed() {
		path = w.state.Course(flow).Path
	}
	uplink := w.iface(flow.Uplink)
	if cmp.Or(path, flow.Path) == "" && uplink != nil && uplink.peer != nil {
		return []events.LinkEnd{flow.Uplink, {Switch: uplink.peer.of.Name, Link: events.AnyLink}}
	}
	return slices.Collect(path.Links())
}
