package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A switch's links need not be seen to fall together, so it explains those that fell this long before it left.
const together = 30 * time.Second

// An outage is one cause, and all that was lost by it.
type outage struct {
	switches []events.GUID   // that left or are out of reach, if any
	ports    []events.PortID // that lost their cables, or whose cables are out of reach; one of each cable
	since    time.Time
}

// A tally gives each lost cable to one outage: first to switches that left, then to parts that are out of reach, then
// to hosts. What remains failed by itself.
type tally struct {
	*Fabric
	lost      *projector.Losses
	explained map[events.PortID]bool
}

// outages returns what was lost. A loss to a duplicate GUID has that kind, and is left for withDuplicateGUIDs.
func outages(f *Fabric) []Fault {
	if f.State == nil {
		return dumpedStrangers(f)
	}
	t := tally{f, &f.State.Troubles.Lost, map[events.PortID]bool{}}
	left := t.switchesThatLeft()
	var found []Fault
	for _, part := range t.partsOutOfReach() {
		if cause := left[t.behind(part)]; cause != nil {
			cause.switches, cause.ports = append(cause.switches, part.switches...), append(cause.ports, part.ports...)
		} else {
			found = append(found, t.partFault(part))
		}
	}
	for _, o := range left {
		found = append(found, t.switchFault(*o))
	}
	return slices.Concat(found, t.hostFaults(), t.trunkFaults(), t.strangers())
}

func (t tally) take(o *outage, port events.PortStatus) {
	o.ports = append(o.ports, port.PortID)
	t.explained[port.PortID] = true
	if t.whole.Port(port.Peer) != nil && t.whole.Port(port.Peer).Peer == port.PortID {
		t.explained[port.Peer] = true
	}
}

// takeCables gives an outage the cables of its switches, but for those that had been lost well before.
func (t tally) takeCables(o *outage) {
	for _, guid := range o.switches {
		for _, port := range t.whole.Nodes[guid].Ports {
			cable, lost := t.lost.Cables[port.PortID]
			earlier := lost && o.since.Sub(cable.Since) > together && t.leftOut(port.Peer) == nil
			if port.Cabled() && !earlier {
				t.take(o, port)
			}
		}
	}
}

// leftOut returns a port if it has a link whose far end the manager cannot use.
func (t tally) leftOut(id events.PortID) *events.PortStatus {
	port := t.State.Topology.Port(id)
	if port == nil || port.State != events.Unresponsive || port.Loopback {
		return nil
	}
	return port
}

func (t tally) switchesThatLeft() map[events.GUID]*outage {
	left := map[events.GUID]*outage{}
	for guid, node := range t.lost.Nodes {
		if t.isSwitch(guid) && !node.Forgotten && t.Topology.Nodes[guid] == nil {
			left[guid] = &outage{switches: []events.GUID{guid}, since: node.Since}
			t.takeCables(left[guid])
		}
	}
	return left
}

// partsOutOfReach keeps those that an operator gave up apart from the others, so that they stay as they were accepted.
func (t tally) partsOutOfReach() (parts []outage) {
	givenUp := map[events.GUID]bool{} // has every switch that is out of reach
	for guid, node := range t.State.Unknown.Nodes {
		if node.IsSwitch() {
			givenUp[guid] = t.State.Accepted.Forget[guid]
		}
	}
	for guid, node := range t.lost.Nodes {
		if node.Forgotten && t.isSwitch(guid) {
			givenUp[guid] = true
		}
	}
	seen := map[events.GUID]bool{}
	for _, first := range slices.Sorted(maps.Keys(givenUp)) {
		if seen[first] {
			continue
		}
		part := outage{switches: []events.GUID{first}, since: t.State.Troubles.Onsets.First}
		seen[first] = true
		for i := 0; i < len(part.switches); i++ {
			for _, port := range t.whole.Nodes[part.switches[i]].Ports {
				same, outOfReach := givenUp[port.Peer.Node]
				if outOfReach && same == givenUp[first] && !seen[port.Peer.Node] {
					part.switches, seen[port.Peer.Node] = append(part.switches, port.Peer.Node), true
				}
			}
		}
		if border := t.border(part); len(border) > 0 {
			part.since = t.lost.Cables[border[0]].Since
		}
		t.takeCables(&part)
		parts = append(parts, part)
	}
	return parts
}

// border returns a part's ports that led to other switches or to the manager, the last to be lost first.
func (t tally) border(part outage) (ports []events.PortID) {
	inside := map[events.GUID]bool{}
	for _, guid := range part.switches {
		inside[guid] = true
	}
	for _, guid := range part.switches {
		for _, port := range t.whole.Nodes[guid].Ports {
			_, lost := t.lost.Cables[port.PortID]
			if lost && !inside[port.Peer.Node] && (t.isSwitch(port.Peer.Node) || port.Peer == t.whole.Origin) {
				ports = append(ports, port.PortID)
			}
		}
	}
	slices.SortFunc(ports, func(a, b events.PortID) int {
		return cmp.Or(t.lost.Cables[b].Since.Compare(t.lost.Cables[a].Since), a.Compare(b))
	})
	return ports
}

// behind returns the switch that took a part out of reach as it left, or 0.
func (t tally) behind(part outage) events.GUID {
	for _, id := range t.border(part) {
		cable := t.lost.Cables[id]
		node, left := t.lost.Nodes[cable.Peer.Node]
		if left && !node.Forgotten && part.since.Sub(cable.Since) <= together && node.Since.Equal(cable.Since) {
			return node.GUID
		}
	}
	return 0
}

func (t tally) switchFault(o outage) Fault {
	place := events.PortID{Node: o.switches[0]}
	fault := t.cutOff(o, SwitchDown, place)
	fault.Summary = t.name(place) + " is down"
	fault.Advice = "Check its power, and then its cables to other switches."
	t.explain(&fault, o, t.name(place))
	if more := len(o.switches) - 1; more > 0 {
		fault.Summary += ", and " + english.Plural(more, "switch behind it is", "switches behind it are")
		fault.Summary += " out of reach"
	}
	return fault
}

func (t tally) partFault(o outage) Fault {
	var nodes []events.PortID
	for _, guid := range o.switches {
		nodes = append(nodes, events.PortID{Node: guid})
	}
	what, verb := t.name(nodes[0]), "is"
	if len(nodes) > 1 {
		what, verb = what+" and "+english.Plural(len(nodes)-1, "more switch", "more switches"), "are"
	}
	fault := t.cutOff(o, Unreachable, nodes...)
	fault.Summary, fault.identity = fmt.Sprintf("%s %s out of reach", what, verb), At(nodes...)
	fault.Advice = "Check the cables that led there, and the power behind them."
	border := t.border(o)
	for i, id := range border {
		far := t.lost.Cables[id].Peer
		if i == 0 {
			fault.Summary += " since " + t.cableName(fabric.Cable{far, id}) + " went down"
		}
		if !t.explained[id] && t.State.Topology.Port(far) != nil {
			t.take(&o, *t.whole.Port(id))
		}
		if t.explained[id] && t.State.Topology.Port(far) != nil {
			fault.Places = append(fault.Places, At(far, id)...)
		}
	}
	if i := slices.IndexFunc(border, t.facesLeftOut); i >= 0 {
		what = t.whole.Name(border[i].Node)
	}
	t.explain(&fault, o, what)
	return fault
}

func (t tally) facesLeftOut(id events.PortID) bool { return t.leftOut(t.lost.Cables[id].Peer) != nil }

// cutOff returns the fault of an outage of switches, with their hosts.
func (t tally) cutOff(o outage, kind Kind, places ...events.PortID) Fault {
	fault := Fault{Kind: kind, Severity: Critical, Places: At(places...), Since: &o.since, TakeOut: true}
	for _, guid := range o.switches {
		if t.State.Unknown.Nodes[guid] != nil {
			fault.Forget = append(fault.Forget, guid)
		}
	}
	for _, id := range o.ports {
		far := t.whole.Port(id).Peer
		if t.isSwitch(far.Node) {
			continue
		}
		fault.Away = append(fault.Away, far)
		if t.State.Unknown.Nodes[far.Node] != nil && t.State.Topology.Nodes[far.Node] == nil {
			fault.Forget = append(fault.Forget, far.Node)
		}
	}
	fault.Hosts = t.hostsAt(fault.Away...)
	// If most of the fabric is out of reach, then it is the manager that is cut off, and the rest may well be running.
	if len(fault.Forget) > len(t.State.Topology.Nodes) || t.ownCable(o) {
		fault.Hosts = t.reachedHosts()
	}
	return fault
}

func (t tally) ownCable(o outage) bool {
	origin := t.whole.Port(t.whole.Origin)
	return t.State.CutOff() && slices.Contains(o.ports, origin.Peer)
}

func (t tally) reachedHosts() (hosts []string) {
	for _, node := range t.State.Topology.Nodes {
		if node.IsHost() {
			hosts = append(hosts, hostName(node))
		}
	}
	return hosts
}

// explain looks at the ports that led to what was lost, which may show that it is not simply down.
func (t tally) explain(fault *Fault, o outage, what string) {
	if t.explainByPorts(fault, o, what) {
		return
	}
	lost, planned := 0, 0
	for _, id := range o.ports {
		cable, found := t.lost.Cables[id]
		if !found {
			continue
		}
		if t.State.Topology.Port(cable.Peer) != nil || len(o.switches) == 0 || cable.Planned {
			lost++
		}
		if cable.Planned {
			planned++
		}
		port := cmp.Or(t.leftOut(cable.Peer), t.leftOut(id))
		switch {
		case port != nil && port.Duplicate != 0:
			fault.Kind, fault.Variant = DuplicateGUID, port.Duplicate.String()
			return
		case port != nil:
			fault.Kind, fault.Summary = Unresponsive, what+" has a link, but does not answer or obey"
			fault.Advice = "Restart it. If that does not help, check its MKey."
		}
	}
	switch {
	case t.ownCable(o):
		fault.Summary, fault.Advice = projector.OwnPortDown, "Check the manager's cable, and the switch behind it."
	case lost > 0 && planned == lost:
		fault.Severity, fault.Summary = Info, fault.Summary+", and was drained first"
		fault.Advice = "Undrain it when it is back."
	}
}

// hostFaults has one for a host that has lost all its cables, and otherwise one for each cable.
func (t tally) hostFaults() (found []Fault) {
	lacking := map[string][]events.PortID{}
	for _, id := range slices.SortedFunc(maps.Keys(t.lost.Cables), events.PortID.Compare) {
		node, peer := t.whole.Nodes[id.Node], t.lost.Cables[id].Peer
		backToBack := id == t.whole.Origin && !t.isSwitch(peer.Node) // it is then the peer's fault
		if node != nil && !node.IsSwitch() && !t.explained[id] && !backToBack {
			lacking[hostName(node)] = append(lacking[hostName(node)], id)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	cabled := map[string]bool{}
	for _, node := range t.Topology.Nodes {
		concerned := lacking[fabric.HostName(node.Name())] != nil || node.PortCount > 1
		if concerned && node.IsHost() && slices.ContainsFunc(node.Ports, events.PortStatus.Cabled) {
			cabled[hostName(node)] = true
		}
	}
	for name, ports := range lacking {
		if !cabled[name] && t.whole.Nodes[ports[0].Node].IsHost() {
			found = append(found, t.hostFault(name, ports))
			continue
		}
		for _, id := range ports {
			found = append(found, t.linkFault(id))
		}
	}
	return found
}

func (t tally) hostFault(name string, ports []events.PortID) Fault {
	fault := Fault{Kind: HostDown, Severity: Critical, Hosts: []string{name}, TakeOut: true, Away: ports}
	var since time.Time
	for _, id := range ports {
		cable := t.lost.Cables[id]
		fault.Places = append(fault.Places, At(id, cable.Peer)...)
		since = slices.MaxFunc([]time.Time{since, cable.Since}, time.Time.Compare)
	}
	what := name + " at " + t.name(t.lost.Cables[ports[0]].Peer)
	if len(ports) > 1 {
		what += " and " + english.Plural(len(ports)-1, "more port", "more ports")
	}
	fault.Since, fault.Summary = &since, what+" is down"
	fault.Advice = "Check that it runs, and then its cable. If it is retired, accept this fault."
	t.explain(&fault, outage{ports: ports}, what)
	return fault
}

func (t tally) trunkFaults() (found []Fault) {
	for id, cable := range t.lost.Cables {
		if t.isSwitch(id.Node) && t.isSwitch(cable.Peer.Node) && id.Compare(cable.Peer) < 0 && !t.explained[id] {
			found = append(found, t.linkFault(id))
		}
	}
	return found
}

func (t tally) linkFault(id events.PortID) Fault {
	cable := t.lost.Cables[id]
	fault := t.cableFault(LinkDown, fabric.Cable{id, cable.Peer}, "is down")
	fault.Since, fault.Advice = &cable.Since, "Reseat the cable, or replace it."
	if fault.TakeOut {
		fault.Severity, fault.Away = Critical, []events.PortID{id}
	}
	t.explain(&fault, outage{ports: []events.PortID{id}}, t.cableName(fabric.Cable{id, cable.Peer}))
	return fault
}

// strangers are behind unresponsive ports that never had a cable. Those found together are likely one switch.
func (t tally) strangers() (found []Fault) {
	bySince := map[time.Time][]events.PortID{}
	for id, since := range t.State.Troubles.Onsets.Unresponsive {
		_, had := t.lost.Cables[id]
		if port := t.leftOut(id); port != nil && port.Duplicate == 0 && !had {
			bySince[since] = append(bySince[since], id)
		}
	}
	for since, ports := range bySince {
		fault := t.strangerFault(ports)
		fault.Since = &since
		found = append(found, fault)
	}
	return found
}

// dumpedStrangers finds the switches' ports that have a link, but no far end in a dump.
func dumpedStrangers(f *Fabric) []Fault {
	var ports []events.PortID
	for _, node := range f.Topology.Nodes {
		for _, port := range node.Ports {
			if node.IsSwitch() && port.State == events.Unresponsive && port.Duplicate == 0 && !port.Loopback {
				ports = append(ports, port.PortID)
			}
		}
	}
	if ports == nil {
		return nil
	}
	return []Fault{f.strangerFault(ports)}
}

func (f *Fabric) strangerFault(ports []events.PortID) Fault {
	slices.SortFunc(ports, events.PortID.Compare)
	return Fault{
		Kind: Unresponsive, Severity: Warning, Places: At(ports...),
		Summary: "what is behind " + f.some(ports) + " has a link, but does not answer or obey",
		Advice:  "Follow the cable, and restart that device. If that does not help, check its MKey.",
	}
}
