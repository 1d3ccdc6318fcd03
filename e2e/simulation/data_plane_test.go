package simulation

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A dataPlane is what data packets would find in the devices. It reads again only the switches that have changed.
type dataPlane struct {
	devices  *sim.Fabric
	switches []*planeSwitch
	byGUID   map[events.GUID]*planeSwitch
	ports    []events.PortID // of all switches
	homes    []*planeSwitch  // by LID, the switch of the host that has it. Each LFT is as long.

	gains   gains
	changed bool
	before  sim.Forwarding
}

type planeSwitch struct {
	sim.Forwarding
	guid      events.GUID
	index     int
	firstPort int            // in ports
	far       []*planeSwitch // by port
	trunks    []events.Port  // that lead to switches
	hosts     int
}

// gains are the traffic that may take a way which it did not take before.
type gains struct {
	lids      []events.LID
	allLIDs   bool
	multicast bool
}

func newDataPlane(devices *sim.Fabric, cabling *fabric.Topology) *dataPlane {
	p := &dataPlane{devices: devices, byGUID: map[events.GUID]*planeSwitch{}}
	for index, guid := range cabling.SwitchGUIDs() {
		ports := cabling.Nodes[guid].Ports
		s := &planeSwitch{guid: guid, index: index, firstPort: len(p.ports), far: make([]*planeSwitch, len(ports))}
		s.Links = make([]sim.Link, len(ports))
		p.switches, p.byGUID[guid] = append(p.switches, s), s
		for _, port := range ports {
			p.ports = append(p.ports, port.PortID)
		}
	}
	return p
}

// behind returns the switch that a port leads to, or nil. Any LFT entry may be passed.
func (s *planeSwitch) behind(port events.Port) *planeSwitch {
	if int(port) >= len(s.far) {
		return nil
	}
	return s.far[port]
}

// takeGains returns those since the last call, and whether anything has changed at all.
func (p *dataPlane) takeGains() (gained gains, changed bool) {
	p.update()
	gained, changed = p.gains, p.changed
	p.gains, p.changed = gains{lids: gained.lids[:0]}, false
	return gained, changed
}

func (p *dataPlane) update() {
	lids := len(p.homes)
	for _, guid := range p.devices.Changed.Take() {
		p.read(p.byGUID[guid])
	}
	if len(p.homes) > lids {
		for _, s := range p.switches {
			p.read(s)
		}
	}
}

func (p *dataPlane) read(s *planeSwitch) {
	s.Forwarding, p.before = p.before, s.Forwarding
	p.devices.Node(s.guid).ReadForwarding(&s.Forwarding, len(p.homes))
	if !slices.Equal(s.Links, p.before.Links) {
		p.relink(s)
		p.changed = true
	}
	if !slices.Equal(s.MFT, p.before.MFT) {
		p.gains.multicast, p.changed = true, true
	}
	for lid, port := range s.LFT {
		if lid >= len(p.before.LFT) || port != p.before.LFT[lid] {
			p.gain(events.LID(lid))
		}
	}
}

func (p *dataPlane) gain(lid events.LID) {
	if p.homes[lid] != nil {
		p.gains.lids, p.changed = append(p.gains.lids, lid), true
	}
}

func (p *dataPlane) relink(s *planeSwitch) {
	for port, was := range p.before.Links {
		if was == s.Links[port] {
			continue
		}
		for lid := range was.LIDs.All() {
			if p.homes[lid] == s {
				p.homes[lid] = nil
			}
		}
	}
	sent := s.hosts > 0
	s.trunks, s.hosts = s.trunks[:0], 0
	for number, link := range s.Links {
		port := events.Port(number)
		if link != p.before.Links[port] {
			p.plug(s, port)
		}
		if s.far[port] != nil {
			s.trunks = append(s.trunks, port)
		} else if link.LIDs.Valid() {
			s.hosts++
		}
	}
	p.gains.allLIDs = p.gains.allLIDs || !sent && s.hosts > 0
}

func (p *dataPlane) plug(s *planeSwitch, port events.Port) {
	s.far[port] = p.byGUID[s.Links[port].Peer.Node]
	if s.far[port] != nil {
		p.gains.multicast = true
		for lid, out := range s.LFT {
			if out == port {
				p.gain(events.LID(lid))
			}
		}
	}
	for lid := range s.Links[port].LIDs.All() {
		for len(p.homes) <= int(lid) {
			p.homes = append(p.homes, make([]*planeSwitch, events.LFTBlockSize)...)
		}
		p.homes[lid] = s
		p.gain(lid)
	}
}

// apartFrom says of each switch whether no link joins it to any of a topology.
func (p *dataPlane) apartFrom(topology *fabric.Topology) []bool {
	apart := slices.Repeat([]bool{true}, len(p.switches))
	var join func(s *planeSwitch)
	join = func(s *planeSwitch) {
		if s != nil && apart[s.index] {
			apart[s.index] = false
			for _, far := range s.far {
				join(far)
			}
		}
	}
	for guid := range topology.Nodes {
		join(p.byGUID[guid])
	}
	return apart
}

// delivers says whether a packet from one host comes to another. Each is given by the switch port that it is on.
func (p *dataPlane) delivers(from, to events.PortID) bool {
	at, home := p.byGUID[from.Node], p.byGUID[to.Node]
	lids := home.Links[to.Port].LIDs
	if !at.Links[from.Port].LIDs.Valid() || !lids.Valid() {
		return false
	}
	for hops := 0; at != nil && hops < len(p.switches); hops++ {
		if at == home && at.LFT[lids.LID] == to.Port {
			return true
		}
		at = at.behind(at.LFT[lids.LID])
	}
	return false
}
