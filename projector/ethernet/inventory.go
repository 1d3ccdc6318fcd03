package ethernet

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An Inventory is what a fabric is made of, for listings, faults and drawings. What is down keeps its place in it.
type Inventory struct {
	Graph    *fabric.Graph
	Switches []Device // in the Graph's order, which is by name
	Cables   []CableState
	Rails    []Rail // by host

	index map[events.Name]fabric.Switch
}

// A Device is a switch in an Inventory.
type Device struct {
	*Switch
	Tier   int          // 1 for a leaf, and 0 if it leads to no known host
	Cables []CableState // each with its own end first
	Rails  []Rail
}

// A CableState is a cable, and whether it carries traffic.
type CableState struct {
	Cable
	Up bool
}

// A Rail is one address of a host, and the link to which that is attached.
type Rail struct {
	Host    events.Name
	Address netip.Addr
	At      events.LinkEnd // zero if it is on no known switch, or on several
	Up      bool
}

// NewInventory keeps pointers to a state's switches.
func NewInventory(s *State) *Inventory {
	v := &Inventory{index: map[events.Name]fabric.Switch{}}
	for i, name := range slices.Sorted(maps.Keys(s.Switches)) {
		v.index[name], v.Switches = fabric.Switch(i), append(v.Switches, Device{Switch: s.Switches[name]})
	}
	wiring := s.Wiring()
	for _, link := range wiring.all {
		if link.peer == nil {
			continue
		}
		cable, near := CableState{Cable{link.end(), link.peer.end()}, link.live()}, v.Device(link.of.Name)
		near.Cables = append(near.Cables, cable)
		if link.of.Name < link.peer.of.Name {
			v.Cables = append(v.Cables, cable)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Hosts)) {
		for _, address := range s.Hosts[name].Addresses() {
			rail := Rail{Host: name, Address: address}
			if link := wiring.attachment(address); link != nil {
				rail.At, rail.Up = link.end(), link.Up
				leaf := v.Device(link.of.Name)
				leaf.Rails = append(leaf.Rails, rail)
			}
			v.Rails = append(v.Rails, rail)
		}
	}
	v.Graph = v.GraphOf(func(CableState) bool { return true })
	for i, level := range fabric.TreeLevels(v.Graph, v.hostCounts(wiring)) {
		v.Switches[i].Tier = int(level) + 1
	}
	return v
}

// hostCounts gives one to a leaf whose hosts have no bridges: other switches have a route to a subnet of its own,
// which leads to no router.
func (v *Inventory) hostCounts(wiring *Wiring) []int {
	counts, routed := make([]int, len(v.Switches)), map[netip.Prefix]bool{}
	for i, device := range v.Switches {
		counts[i] = len(device.Rails)
		for _, group := range device.Groups {
			for _, network := range group.To {
				routed[network] = true
			}
		}
	}
	isRouted := func(network netip.Prefix) bool { return !network.IsSingleIP() && routed[network.Masked()] }
	for _, link := range wiring.all {
		if link.peer == nil && !link.Gateway.IsValid() && slices.ContainsFunc(link.Networks, isRouted) {
			i := v.index[link.of.Name]
			counts[i] = max(1, counts[i])
		}
	}
	return counts
}

// Index returns a switch's place in the Graph.
func (v *Inventory) Index(name events.Name) fabric.Switch { return v.index[name] }

// Device returns a switch by its name, or nil.
func (v *Inventory) Device(name events.Name) *Device {
	if i, found := v.index[name]; found {
		return &v.Switches[i]
	}
	return nil
}

// GraphOf returns the switches with some of their cables.
func (v *Inventory) GraphOf(wanted func(CableState) bool) *fabric.Graph {
	g := &fabric.Graph{Switches: make([]fabric.Vertex, len(v.Switches))}
	for i, device := range v.Switches {
		for _, cable := range device.Cables {
			if wanted(cable) {
				g.Switches[i].Links = append(g.Switches[i].Links, fabric.Link{To: v.index[cable.Cable[1].Switch]})
			}
		}
	}
	return g
}

// Hosts names those that are attached to the switch.
func (d *Device) Hosts() (hosts []string) {
	for _, rail := range d.Rails {
		hosts = append(hosts, rail.Host.String())
	}
	return slices.Compact(hosts)
}

// HostsBelow names the hosts whose traffic goes up through a switch.
func (v *Inventory) HostsBelow(top *Device) (hosts []string) {
	queue, seen := []*Device{top}, map[*Device]bool{}
	for i := 0; i < len(queue); i++ {
		hosts = append(hosts, queue[i].Hosts()...)
		for _, cable := range queue[i].Cables {
			if far := v.Device(cable.Cable[1].Switch); far.Tier < queue[i].Tier && !seen[far] {
				queue, seen[far] = append(queue, far), true
			}
		}
	}
	return hosts
}

// Isolated says whether the switch has cables to others, and all are down.
func (d *Device) Isolated() bool {
	return len(d.Cables) > 0 && !slices.ContainsFunc(d.Cables, func(cable CableState) bool { return cable.Up })
}
