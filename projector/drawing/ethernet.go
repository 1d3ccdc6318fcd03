package drawing

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// OfEthernet lays out the switches of a RoCE fabric.
func OfEthernet(inventory *ethernet.Inventory) *Layout {
	n := network{Graph: inventory.Graph}
	hosts := map[string]bool{}
	for _, device := range inventory.Switches {
		own := device.Hosts()
		n.ids, n.names = append(n.ids, ID(device.Name)), append(n.names, device.Name.String())
		n.hosts, n.extraRails = append(n.hosts, len(own)), n.extraRails+len(own)
		for _, host := range own {
			hosts[host] = true
		}
	}
	n.extraRails -= len(hosts)
	return arrangeRows(n)
}

// EthernetMarks say how switches and links stand out, by SWITCH or SWITCH:LINK.
type EthernetMarks map[string]Mark

// Of returns the mark of a cable, which is the worse of its ends'.
func (m EthernetMarks) Of(up bool, ends ...events.LinkEnd) (mark Mark) {
	if !up {
		mark = Absent
	}
	for _, end := range ends {
		mark = Worse(mark, m[end.String()])
	}
	return mark
}

// Overlay shows the marks. What is down and has none is Absent.
func (m EthernetMarks) Overlay(inventory *ethernet.Inventory) Overlay {
	o := Overlay{Switches: map[ID]Mark{}}
	for _, device := range inventory.Switches {
		if mark := m[device.Name.String()]; mark != "" {
			o.Switches[ID(device.Name)] = mark
		}
		for _, rail := range device.Rails {
			if leaf, mark := ID(device.Name), m.Of(rail.Up, rail.At); mark != "" {
				o.Cables = append(o.Cables, Cable{[2]Stop{{leaf, rail.Host.String()}, {Switch: leaf}}, mark})
			}
		}
	}
	for _, cable := range inventory.Cables {
		if mark := m.Of(cable.Up, cable.Cable[:]...); mark != "" {
			ends := [2]Stop{{Switch: ID(cable.Cable[0].Switch)}, {Switch: ID(cable.Cable[1].Switch)}}
			o.Cables = append(o.Cables, Cable{ends, mark})
		}
	}
	return o
}

// StopsOfWay returns a flow's way between two hosts, as far as it is known.
func StopsOfWay(from, to string, way ethernet.Way) (stops []Stop) {
	if len(way.Hops) == 0 {
		return nil
	}
	stops = append(stops, Stop{ID(way.Hops[0].Switch), from})
	for _, hop := range way.Hops {
		stops = append(stops, Stop{Switch: ID(hop.Switch)})
	}
	if way.Broke == "" && way.Unknown == "" {
		stops = append(stops, Stop{stops[len(stops)-1].Switch, to})
	}
	return stops
}
