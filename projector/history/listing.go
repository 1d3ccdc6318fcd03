package history

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Switch is one line of a listing.
type Switch struct {
	Name  string      `json:"name"`
	GUID  events.GUID `json:"guid,omitzero"`
	LID   events.LID  `json:"lid"`
	Ports int         `json:"ports"`
	Hosts int         `json:"hosts"`
	Links int         `json:"links"` // to other switches
	Device

	Unknown bool `json:"unknown,omitzero"` // it is out of the manager's sight, and listed as it last was

	Ethernet bool   `json:"ethernet,omitzero"`
	Tier     int    `json:"tier,omitzero"` // 1 for a leaf
	Imported bool   `json:"imported,omitzero"`
	Down     bool   `json:"down,omitzero"`       // all its cables to other switches are
	Blind    string `json:"unmeasured,omitzero"` // why its hash cannot be measured
}

// Device is what a switch or an adapter is, as far as that is known.
type Device struct {
	Model    string `json:"model,omitzero"`
	Firmware string `json:"firmware,omitzero"`
	Board    string `json:"board,omitzero"` // the PSID
}

func deviceOf(node *fabric.Node) Device {
	return Device{node.Model(), fabric.Printable(node.Firmware), fabric.Printable(node.Board)}
}

// Switches lists a state's switches by name.
func Switches(s *projector.State) []Switch {
	list, s := []Switch{}, s.WithUnknown()
	for _, node := range s.Topology.Sorted() {
		if !node.IsSwitch() {
			continue
		}
		one := Switch{Name: node.Name(), GUID: node.GUID, LID: node.Ports[0].LID, Ports: int(node.PortCount)}
		one.Device, one.Unknown = deviceOf(node), s.Unknown.Has(node.Ports[0].PortID)
		for _, port := range node.Ports {
			if peer := s.Topology.Nodes[port.Peer.Node]; peer != nil && peer.IsSwitch() {
				one.Links++
			} else if peer != nil && peer.IsHost() {
				one.Hosts++
			}
		}
		list = append(list, one)
	}
	slices.SortStableFunc(list, func(a, b Switch) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// A Link is a cable, or a drained, disabled or quarantined port that has none.
type Link struct {
	NamedPort
	LID     events.LID       `json:"lid,omitzero"` // of a host's port
	Peer    NamedPort        `json:"peer,omitzero"`
	State   events.PortState `json:"state"`
	Rate    string           `json:"rate"`
	Drained events.Seq       `json:"drained,omitzero"` // by this request
	Device                   // in the list of hosts

	Quarantined events.Seq `json:"quarantined,omitzero"`   // by this decision
	Expected    string     `json:"expected_rate,omitzero"` // if the link is slower than that

	Disabled    bool              `json:"disabled,omitzero"`     // by anyone
	Request     events.PortAction `json:"port_request,omitzero"` // that is in force or under way
	RequestedBy events.Seq        `json:"port_request_by,omitzero"`

	Duplicate events.GUID `json:"duplicate_guid,omitzero"` // for which the node behind the port is left out

	// On Ethernet, a port's name is that of its host or switch, and its label that of the link.
	Ethernet bool       `json:"ethernet,omitzero"`
	Address  netip.Addr `json:"address,omitzero"`    // of a host's rail
	Bridge   string     `json:"bridge,omitzero"`     // of a host that has one: heard or unheard
	Flows    int        `json:"flows,omitzero"`      // between switches, towards the peer
	Back     int        `json:"flows_back,omitzero"` // from the peer
}

// Hosts lists the cabled ports of hosts by name.
func Hosts(s *projector.State) []Link {
	s = s.WithUnknown()
	nodes := s.Topology.Nodes
	list := links(s, func(port *events.PortStatus) bool { return port.Cabled() && nodes[port.Node].IsHost() })
	for i := range list {
		list[i].Device = deviceOf(nodes[list[i].Node])
	}
	return list
}

// Links lists every cable once, or those at some places from their side.
func Links(s *projector.State, of []events.PortID) []Link {
	s = s.WithUnknown()
	held := quarantinedPorts(s)
	return links(s, func(port *events.PortStatus) bool {
		unused := projector.IsDrained(s, port.PortID) || port.Disabled || held[port.PortID] != 0
		listed := port.Cabled() || port.State == events.Unresponsive || unused
		if len(of) > 0 {
			return listed && among(of, port.PortID)
		}
		return listed && isFirstOfCable(s.Topology, port)
	})
}

func links(s *projector.State, wanted func(*events.PortStatus) bool) []Link {
	t, list, held := s.Topology, []Link{}, quarantinedPorts(s)
	for _, node := range t.Sorted() {
		for i := range node.Ports[1:] {
			port := &node.Ports[i+1]
			if !wanted(port) {
				continue
			}
			link := Link{NamedPort: named(t, port.PortID), LID: port.LID, Rate: rateOf(port)}
			link.State = cmp.Or(port.State, "down")
			link.Drained = max(s.Drained[port.PortID], s.Drained[port.Peer])
			request := cmp.Or(s.Maintenance.Ports[port.PortID], s.Maintenance.Ports[port.Peer])
			link.Disabled, link.Request, link.RequestedBy = port.Disabled, request.Action, request.Seq
			far := projector.FarPort(s, port.PortID)
			if !port.Cabled() && far.Node != 0 && (link.Disabled || request.Seq != 0) {
				link.Peer = namedOrLost(s, far)
			}
			if port.Cabled() {
				link.Peer = named(t, port.Peer)
			}
			if port.Cabled() && s.Unknown.Has(port.PortID) {
				link.State = StateUnknown
			}
			link.Quarantined, link.Duplicate = held[port.PortID], port.Duplicate
			better, slow := s.Health.Shortfall(s.Topology, port)
			if slow {
				link.Expected = modeName(better)
			}
			list = append(list, link)
		}
	}
	slices.SortStableFunc(list, func(a, b Link) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// quarantinedPorts returns the ports of quarantined cables, unless they have other cables now.
func quarantinedPorts(s *projector.State) map[events.PortID]events.Seq {
	portIDs := map[events.PortID]events.Seq{}
	for cable, hold := range s.Quarantined {
		for i, id := range cable {
			if port := s.Topology.Port(id); port != nil && (!port.Cabled() || port.Peer == cable[1-i]) {
				portIDs[id] = max(portIDs[id], hold.Seq)
			}
		}
	}
	return portIDs
}
