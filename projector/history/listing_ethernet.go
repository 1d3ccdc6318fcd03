package history

import (
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// EthernetSwitches lists them by name. Unlike on InfiniBand, one that is down is still listed.
func EthernetSwitches(s *projector.State) (list []Switch) {
	for _, device := range projector.EthernetInventory(s).Switches {
		one := Switch{Name: device.Name.String(), Ports: len(device.Links), Ethernet: true, Tier: device.Tier}
		one.Imported, one.Down, one.Blind = !device.Bridged, device.Isolated(), fabric.Printable(device.Blind)
		if one.Blind == "" && slices.Contains(s.Ethernet.Unresponsive, device.Name) {
			one.Blind = "its bridge does not answer"
		}
		for _, cable := range device.Cables {
			if cable.Up {
				one.Links++
			}
		}
		for _, rail := range device.Rails {
			if rail.Up {
				one.Hosts++
			}
		}
		list = append(list, one)
	}
	return list
}

// EthernetHosts lists each rail of each host.
func EthernetHosts(s *projector.State) (list []Link) {
	inventory := projector.EthernetInventory(s)
	for _, rail := range inventory.Rails {
		list = append(list, railLink(s.Ethernet, inventory, rail))
	}
	return list
}

// EthernetLinks lists every cable between switches once, and then those of hosts.
func EthernetLinks(s *projector.State) (list []Link) {
	inventory, loads := projector.EthernetInventory(s), s.Ethernet.Wiring().Loads()
	for _, cable := range inventory.Cables {
		near, far := cable.Cable[0], cable.Cable[1]
		link := Link{NamedPort: namedLink(near), Peer: namedLink(far), State: stateOf(cable.Up), Ethernet: true}
		link.Flows, link.Back = loads[near], loads[far]
		if inventory.Device(near.Switch).Tier > inventory.Device(far.Switch).Tier {
			link = link.Reversed()
		}
		list = append(list, link)
	}
	slices.SortStableFunc(list, func(a, b Link) int { return strings.Compare(a.String(), b.String()) })
	for _, rail := range inventory.Rails {
		if rail.At.Switch != "" {
			list = append(list, railLink(s.Ethernet, inventory, rail))
		}
	}
	return list
}

func railLink(s *ethernet.State, inventory *ethernet.Inventory, rail ethernet.Rail) Link {
	link := Link{NamedPort: NamedPort{Name: rail.Host.String()}, State: StateUnknown, Ethernet: true}
	link.Address = rail.Address
	if rail.At.Switch != "" {
		link.Peer, link.State = namedLink(rail.At), stateOf(rail.Up)
		if rail.Up && inventory.Device(rail.At.Switch).Isolated() { // a switch that is down reports nothing
			link.State = StateUnknown
		}
	}
	switch host := s.Hosts[rail.Host]; {
	case !host.Unheard.IsZero():
		link.Bridge = "unheard"
	case host.Bridged:
		link.Bridge = "heard"
	}
	return link
}

func namedLink(end events.LinkEnd) NamedPort {
	return NamedPort{Name: end.Switch.String(), Label: end.Link.String()}
}

func stateOf(up bool) events.PortState {
	if up {
		return events.Active
	}
	return "down"
}

// Reversed returns an Ethernet link as seen from its peer.
func (l Link) Reversed() Link {
	l.NamedPort, l.Peer, l.Flows, l.Back = l.Peer, l.NamedPort, l.Back, l.Flows
	return l
}

// IsAt says whether a port on Ethernet is of a device, or is SWITCH:LINK.
func (e NamedPort) IsAt(place string) bool {
	return strings.EqualFold(e.Name, place) || strings.EqualFold(e.String(), place)
}
