package ethernet

import (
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
	OffPlan     int                      `json:"off_plan,omitzero"`    // connections that do not go as was planned
	Unplanned   map[events.Unplanned]int `json:"unplanned,omitempty"`
	Undelivered int                      `json:"undelivered"`  // flows whose host has a bridge, and not yet their port
	Busiest     int                      `json:"busiest_link"` // flows on it
	Moved       int                      `json:"moved"`        // by the latest steering
}

// Empty says whether the log has no Ethernet device and no job.
func (s *State) Empty() bool { return len(s.Switches)+len(s.Hosts)+len(s.Jobs) == 0 }

// Status sums the state up. It reads no connection, since every scrape calls it.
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
	for _, name := range s.Unresponsive {
		status.Blind = append(status.Blind, name.String()+": its bridge does not answer")
	}
	for why, connections := range s.Unplanned {
		status.Connections, status.Unplanned[why] = status.Connections+connections, connections
	}
	status.Flows, status.OffPlan = status.Connections, s.OffPlan.Connections
	for flow := range s.Registered() {
		if flow.Takers == 0 {
			status.Flows++
			status.Unplanned[flow.Unplanned]++
		}
	}
	delete(status.Unplanned, "")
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

// busiest takes parallel cables that were not measured to share their registered flows evenly.
func (w *Wiring) busiest() (most int) {
	links, bundles := w.loads()
	for _, flows := range links {
		most = max(most, flows)
	}
	for ends, flows := range bundles {
		cables := max(1, len(w.between(ends[0], ends[1])))
		most = max(most, (flows+cables-1)/cables)
	}
	return most
}

// Loads returns how many flows leave by each working link between switches, as far as that was measured.
func (w *Wiring) Loads() map[events.LinkEnd]int {
	links, _ := w.loads()
	return links
}

func (w *Wiring) loads() (links map[events.LinkEnd]int, bundles map[[2]events.Name]int) {
	links, bundles = maps.Clone(w.state.Load), map[[2]events.Name]int{}
	for flow := range w.state.Registered() {
		path, last := w.planned(flow), w.Leaf(flow.To)
		if flow.Takers > 0 || len(path) == 0 || last == nil {
			continue
		}
		path = append(path, events.LinkEnd{Switch: last.Name})
		for i, end := range path[:len(path)-1] {
			if end.Link == events.AnyLink {
				if cables := w.between(end.Switch, path[i+1].Switch); len(cables) == 1 {
					links[cables[0].end()]++
				} else {
					bundles[[2]events.Name{path[i+1].Switch, end.Switch}]++
				}
			} else if w.carries(end) {
				links[end]++
			} else {
				break
			}
		}
	}
	maps.DeleteFunc(links, func(end events.LinkEnd, _ int) bool { return !w.carries(end) })
	return links, bundles
}

func (w *Wiring) carries(end events.LinkEnd) bool {
	link := w.iface(end)
	return link != nil && link.live()
}

// planned returns the links of a registered flow. Older logs have only its uplink, to a spine.
func (w *Wiring) planned(flow *Flow) []events.LinkEnd {
	uplink := w.iface(flow.Uplink)
	if flow.Path == "" && uplink != nil && uplink.peer != nil {
		return []events.LinkEnd{flow.Uplink, {Switch: uplink.peer.of.Name, Link: events.AnyLink}}
	}
	return slices.Collect(flow.Path.Links())
}

// OffPlan counts the connections that do not go as was planned.
type OffPlan struct {
	Connections int
	Rerouted    map[events.LinkEnd]int // by link: those that switches have moved onto it
}

func (o *OffPlan) count(flow *Flow, by int) {
	if !isOffPlan(flow.Choice) {
		return
	}
	o.Connections += by
	if !isRerouted(flow.Choice) {
		return
	}
	if o.Rerouted == nil {
		o.Rerouted = map[events.LinkEnd]int{}
	}
	planned := slices.Collect(flow.Path.Links())
	for link := range flow.InUse.Path.Links() {
		if !slices.Contains(planned, link) {
			add(o.Rerouted, link, by)
		}
	}
}
