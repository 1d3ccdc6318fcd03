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
		bridged[host.Address] = bridged[host.Address] || host.Bridged
	}
	return func(yield func(*Flow) bool) {
		for flow := range s.Flows() {
			if bridged[flow.From] && s.Held(flow) != flow.Port && !yield(flow) {
				return
			}
		}
	}
}

// busiest takes parallel cables from a spine to a leaf to share their flows evenly, though the spine's hash decides.
func (w *Wiring) busiest() (most int) {
	up, down := map[events.LinkEnd]int{}, map[[2]events.Name]int{}
	for flow := range w.state.Flows() {
		if uplink, last := w.iface(flow.Uplink), w.Leaf(flow.To); uplink != nil && uplink.live() && last != nil {
			up[flow.Uplink]++
			down[[2]events.Name{last.Name, uplink.peer.of.Name}]++
			most = max(most, up[flow.Uplink])
		}
	}
	for ends, flows := range down {
		cables := max(1, len(w.between(ends[0], ends[1])))
		most = max(most, (flows+cables-1)/cables)
	}
	return most
}
