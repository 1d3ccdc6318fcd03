package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/congestion"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Panel shows the ports of a switch or an adapter, and the counters of one.
var Panel = query("panel", panel)

// PanelRequest has a place as Search gives it.
type PanelRequest struct {
	At    projector.When `json:"at,omitzero"`
	Place string         `json:"place"`
}

// PanelResult is the answer of Panel.
type PanelResult struct {
	AsOf
	Place    string       `json:"place"` // of the node
	Name     string       `json:"name"`
	Ethernet bool         `json:"ethernet,omitzero"`
	Mark     drawing.Mark `json:"mark,omitzero"`
	Facts    []Fact       `json:"facts"`
	Ports    []PanelPort  `json:"ports"`

	Counters   []Fact `json:"counters,omitempty"` // of the port that was asked for
	NoCounters string `json:"no_counters,omitzero"`
}

// A Fact is a name and a value, for people.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A PanelPort is a port, with the cable that it has or has lost.
type PanelPort struct {
	Place    string       `json:"place"`
	Number   string       `json:"number"`
	Label    string       `json:"label,omitzero"` // on the panel, if that differs
	State    string       `json:"state"`
	Disabled bool         `json:"disabled,omitzero"`
	Rate     string       `json:"rate,omitzero"`
	Mark     drawing.Mark `json:"mark,omitzero"`
	Peer     string       `json:"peer,omitzero"`
	PeerName string       `json:"peer_name,omitzero"`
	ToHost   bool         `json:"to_host,omitzero"`
	Flows    int          `json:"flows,omitzero"` // that leave by it, on Ethernet
}

func panel(ctx context.Context, s *Service, r PanelRequest) (result PanelResult, err error) {
	v, err := s.fabricViewAt(ctx, r.At)
	if err != nil {
		return result, err
	}
	var place faults.Place
	_ = place.UnmarshalText([]byte(r.Place)) // any text will do
	name, _, _ := strings.Cut(place.Ethernet, ":")
	err = s.readWhole(ctx, r.At, func(state *projector.State, whole *fabric.Topology) {
		if name != "" {
			result = v.ethernetPanel(state, events.Name(name))
		} else if port := whole.Port(place.PortID); port != nil {
			result = v.panel(state, whole, port)
		}
	})
	if err == nil && result.Place == "" {
		return result, fmt.Errorf("%.80q was not in the fabric at that moment", r.Place)
	}
	if !result.Ethernet && place.Port != 0 {
		counters, lacking := countersOf(ctx, s, r.At, place.PortID)
		result.Counters, result.NoCounters = append(result.Counters, counters...), lacking
	}
	return result, err
}

// panel has, of a port's counters, the errors that the log has for its cable.
func (v *view) panel(state *projector.State, t *fabric.Topology, port *events.PortStatus) PanelResult {
	node := t.Nodes[port.Node]
	result := PanelResult{AsOf: v.asOf(), Place: node.GUID.String(), Name: node.Name(), Facts: factsOf(node)}
	result.Mark, result.Ports = v.marks[events.PortID{Node: node.GUID}], []PanelPort{}
	for i := range node.Ports[1:] {
		result.Ports = append(result.Ports, v.panelPort(state, t, &node.Ports[i+1]))
	}
	counted := state.Troubles.Errors[fabric.CableAt(port)].Counts
	for _, counter := range slices.Sorted(maps.Keys(counted)) {
		logged := Fact{fmt.Sprint(counter, ", logged for the cable"), humanize.Comma(int64(counted[counter]))}
		result.Counters = append(result.Counters, logged)
	}
	return result
}

func factsOf(node *fabric.Node) []Fact {
	facts := []Fact{{"GUID", node.GUID.String()}}
	for port := range node.Addressed() {
		if port.LID.Valid() {
			facts = append(facts, Fact{"LID", fmt.Sprint(port.LID)})
		}
	}
	facts = append(facts, Fact{"Model", node.Model()}, Fact{"Firmware", fabric.Printable(node.Firmware)})
	if node.Label() != node.Name() {
		facts = append(facts, Fact{"Description", node.Label()})
	}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

func (v *view) panelPort(state *projector.State, t *fabric.Topology, port *events.PortStatus) PanelPort {
	p := PanelPort{Place: port.PortID.String(), Number: fmt.Sprint(port.Port), Label: t.PortLabel(port.PortID)}
	p.State, p.Mark = cmp.Or(string(port.State), "down"), v.marks[port.PortID]
	p.Disabled = port.Disabled
	if port.State == events.Unresponsive {
		p.State = "unresponsive"
	}
	if port.State != events.Down && state.Unknown.Has(port.PortID) {
		p.State = string(history.StateUnknown)
	}
	if port.State != events.Down && port.Width != 0 {
		p.Rate = fmt.Sprintf("%dx%s", port.Width, port.Speed)
	}
	if peer := t.Nodes[port.Peer.Node]; peer != nil {
		p.Peer, p.PeerName, p.ToHost = port.Peer.String(), t.PortName(port.Peer), !peer.IsSwitch()
	}
	return p
}

// countersOf gives the devices' own totals only for the present, since the log keeps just the errors.
func countersOf(ctx context.Context, s *Service, at projector.When, port events.PortID) (facts []Fact, lacking string) {
	if samples, err := samplesAt(ctx, s, at); err == nil && samples.At(port).Xmit != congestion.Unknown {
		load := samples.At(port)
		facts = append(facts, Fact{"Sending", fmt.Sprintf("%d%% of the time", percent(load.Xmit))})
		if load.Wait != congestion.Unknown {
			facts = append(facts, Fact{"Waiting for credits", fmt.Sprintf("%d%% of the time", percent(load.Wait))})
		}
	}
	if s.Manager == nil || s.Manager.Readings == nil || at != (projector.When{}) {
		return facts, "Only a running manager has the port's own totals, and only for the present."
	}
	for reading := range s.Manager.Readings.All {
		if reading.PortID != port {
			continue
		}
		for counter := range mad.NumCounters {
			if reading.Has(counter) {
				facts = append(facts, Fact{counter.String(), humanize.Comma(int64(reading.Totals[counter]))})
			}
		}
		return facts, ""
	}
	return facts, "This manager has no reading of the port. It reads active ports, as --counters sets."
}

// ethernetPanel shows a switch's links, or a host's rails. It returns none if nothing has that name.
func (v *view) ethernetPanel(state *projector.State, name events.Name) PanelResult {
	inventory := projector.EthernetInventory(state)
	result := PanelResult{AsOf: v.asOf(), Place: string(name), Name: name.String(), Ethernet: true}
	result.Ports = []PanelPort{}
	result.Mark, result.NoCounters = v.ethernetMarks[name.String()], "The counters of Ethernet switches are not read."
	source := map[bool]string{true: "its bridge", false: "an imported table"}
	if device := inventory.Device(name); device != nil {
		blind := fabric.Printable(device.Blind)
		result.Facts = []Fact{{"Known from", source[device.Bridged]}, {"Cannot be measured", blind}}
		result.Ports = append(result.Ports, v.ethernetPorts(device, state.Ethernet.Wiring().Loads())...)
		return result
	}
	host, known := state.Ethernet.Hosts[name]
	if !known {
		return PanelResult{}
	}
	var jobs []string
	for _, job := range slices.Compact(slices.Sorted(maps.Values(state.Ethernet.Open[name]))) {
		jobs = append(jobs, job.String())
	}
	result.Facts = []Fact{{"Known from", source[host.Bridged]}, {"Jobs", Some(jobs)}}
	for _, rail := range inventory.Rails {
		if rail.Host != name {
			continue
		}
		number := fmt.Sprint(len(result.Ports))
		port := PanelPort{Place: name.String() + ":" + number, Number: number, State: string(history.StateUnknown)}
		if rail.At.Switch != "" {
			port.Peer, port.PeerName = rail.At.String(), rail.At.String()
			port.State, port.Mark = linkState(rail.Up), v.ethernetMarks.Of(rail.Up, rail.At)
		}
		result.Ports = append(result.Ports, port)
		result.Facts = append(result.Facts, Fact{"Rail " + number, rail.Address.String()})
	}
	return result
}

func (v *view) ethernetPorts(device *ethernet.Device, loads map[events.LinkEnd]int) (ports []PanelPort) {
	cables, hosts := map[events.Name]ethernet.CableState{}, map[events.Name][]string{}
	for _, cable := range device.Cables {
		cables[cable.Cable[0].Link] = cable
	}
	for _, rail := range device.Rails {
		hosts[rail.At.Link] = append(hosts[rail.At.Link], rail.Host.String())
	}
	for _, link := range device.Links {
		end := events.LinkEnd{Switch: device.Name, Link: link.Name}
		port := PanelPort{Place: end.String(), Number: link.Name.String(), State: linkState(link.Up)}
		if cable, cabled := cables[link.Name]; cabled {
			port.Peer, port.PeerName, port.Flows = cable.Cable[1].String(), cable.Cable[1].String(), loads[end]
			port.State, port.Mark = linkState(cable.Up), v.ethernetMarks.Of(cable.Up, cable.Cable[:]...)
		} else if behind := hosts[link.Name]; behind != nil {
			port.Peer, port.PeerName, port.ToHost = behind[0], Some(slices.Compact(behind)), true
			port.Mark = v.ethernetMarks.Of(link.Up, end)
		}
		ports = append(ports, port)
	}
	slices.SortFunc(ports, func(a, b PanelPort) int { return slurm.CompareNames(a.Number, b.Number) })
	return ports
}

func linkState(up bool) string {
	if up {
		return string(events.Active)
	}
	return "down"
}
