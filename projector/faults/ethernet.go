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
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An ethernetFabric is what the checks of Ethernet look at. None of them reads the flows, which may be very many.
type ethernetFabric struct {
	*ethernet.Inventory
	state    *projector.State
	troubles projector.EthernetTroubles
	now      time.Time
}

func onEthernet(f *Fabric) []Fault {
	if f.State == nil || f.State.Ethernet == nil || f.State.Ethernet.Empty() {
		return nil
	}
	e := ethernetFabric{projector.EthernetInventory(f.State), f.State, f.State.Troubles.Ethernet, f.Now}
	outages := ethernetOutages(e)
	return slices.Concat(outages, e.flappingLinks(), e.unevenUplinks(), e.unmeasuredSwitches(),
		e.unheardBridges(outages), e.sharedLinks())
}

func atDevices[Name fmt.Stringer](names ...Name) (places []Place) {
	for _, name := range names {
		places = append(places, Place{Ethernet: name.String()})
	}
	return places
}

// cableFault returns a warning about a cable between switches. It hurts the hosts whose traffic goes up through it.
func (e ethernetFabric) cableFault(kind Kind, cable ethernet.Cable, what string) Fault {
	if e.Device(cable[0].Switch).Tier > e.Device(cable[1].Switch).Tier {
		cable[0], cable[1] = cable[1], cable[0]
	}
	lower, upper := e.Device(cable[0].Switch), e.Device(cable[1].Switch)
	return Fault{
		Kind: kind, Severity: Warning, Places: atDevices(cable[:]...), Summary: cable.String() + " " + what,
		Hosts: append(e.HostsBelow(lower), upper.Hosts()...),
	}
}

// hostLinkFault returns a warning about the link to which some rails are attached.
func hostLinkFault(kind Kind, rails []ethernet.Rail, what string) Fault {
	at := rails[0].At
	fault := Fault{Kind: kind, Severity: Warning, Places: atDevices(at), TakeOut: true}
	for _, rail := range rails {
		fault.Hosts = append(fault.Hosts, rail.Host.String())
	}
	fault.Hosts = slices.Compact(fault.Hosts)
	fault.Summary = fmt.Sprintf("%v, which leads to %d hosts, %s", at, len(fault.Hosts), what)
	if len(fault.Hosts) == 1 {
		fault.Places = append(atDevices(rails[0].Host), fault.Places...)
		fault.Summary = fmt.Sprintf("%v (%v) - %v %s", rails[0].Host, rails[0].Address, at, what)
	}
	return fault
}

// railsOfLinks returns the rails that are attached to some links.
func (e ethernetFabric) railsOfLinks(wanted func(ethernet.Rail) bool) map[events.LinkEnd][]ethernet.Rail {
	byLink := map[events.LinkEnd][]ethernet.Rail{}
	for _, rail := range e.Rails {
		if rail.At.Switch != "" && wanted(rail) {
			byLink[rail.At] = append(byLink[rail.At], rail)
		}
	}
	return byLink
}

func (e ethernetFabric) flappingLinks() (found []Fault) {
	add := func(fault Fault, series projector.Series, up bool) {
		fault.Summary += english.Plural(series.Count, "time", "times")
		fault.Since, fault.Advice = &series.Since, "Replace the cable."
		if !up {
			fault.Summary += "; it is down now"
		}
		found = append(found, fault)
	}
	for _, cable := range e.Cables {
		for _, end := range cable.Cable {
			if series, flaps := projector.FlappingLink(e.state, end, e.now); flaps {
				add(e.cableFault(LinkFlapping, cable.Cable, "has failed "), series, cable.Up)
				break
			}
		}
	}
	flaps := func(rail ethernet.Rail) bool {
		_, flaps := projector.FlappingLink(e.state, rail.At, e.now)
		return flaps
	}
	for end, rails := range e.railsOfLinks(flaps) {
		series, _ := projector.FlappingLink(e.state, end, e.now)
		add(hostLinkFault(LinkFlapping, rails, "has failed "), series, rails[0].Up)
	}
	return found
}

func (e ethernetFabric) unevenUplinks() (found []Fault) {
	t := tiers{Graph: e.Graph}
	for _, device := range e.Switches {
		t.hosts, t.levels = append(t.hosts, len(device.Rails)), append(t.levels, int32(device.Tier-1))
	}
	groups := t.groups()
	if isGrid(groups) {
		return nil
	}
	name := func(s fabric.Switch) string { return e.Switches[s].Name.String() }
	for _, short := range t.shortfalls(groups) {
		device, above := &e.Switches[short.Switch], someOf(short.lacksTo, name)
		fault := short.fault(device.Name.String(), above)
		fault.Places, fault.Hosts = atDevices(device.Name), e.HostsBelow(device)
		fault.Variant, fault.Since = fmt.Sprint(short.lacks, above), new(e.troubles[device.Name].Cabled)
		found = append(found, fault)
	}
	return found
}

// unmeasuredSwitches leaves out those that have no choice of links, as the spines of two tiers often have none.
func (e ethernetFabric) unmeasuredSwitches() (found []Fault) {
	isChoice := func(group events.NextHopGroup) bool { return len(group.Links) > 1 }
	for i, device := range e.Switches {
		troubles := e.troubles[device.Name]
		why, advice := "its bridge does not answer", "Start `fabricctl roce switch` there."
		since := troubles.Unresponsive
		if device.Blind != "" {
			why, since, advice = fabric.Printable(device.Blind), troubles.Blind, "Set that on the switch."
		}
		if since.IsZero() || device.Isolated() || !slices.ContainsFunc(device.Groups, isChoice) {
			continue
		}
		found = append(found, Fault{
			Kind: SwitchUnmeasured, Severity: Warning, Places: atDevices(device.Name), Since: &since,
			Summary: fmt.Sprintf("%v cannot be measured: %s", device.Name, why), Hosts: e.HostsBelow(&e.Switches[i]),
			Advice: advice + " Until then the paths through it are left to chance.",
		})
	}
	return found
}

// unheardBridges has one fault for those that were last heard together, without the hosts that are cut off.
func (e ethernetFabric) unheardBridges(outages []Fault) (found []Fault) {
	hosts := maps.Clone(e.state.Ethernet.Hosts)
	maps.DeleteFunc(hosts, func(_ events.Name, host ethernet.Host) bool { return host.Unheard.IsZero() })
	for _, outage := range outages {
		for _, name := range outage.Hosts {
			if outage.Kind == HostDown || outage.Kind == SwitchDown {
				delete(hosts, events.Name(name))
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(hosts), func(a, b events.Name) int {
		return cmp.Or(hosts[a].Unheard.Compare(hosts[b].Unheard), cmp.Compare(a, b))
	})
	for len(names) > 0 {
		since, n := hosts[names[0]].Unheard.UTC(), 1
		for n < len(names) && hosts[names[n]].Unheard.Sub(since) <= together {
			n++
		}
		group := slices.Sorted(slices.Values(names[:n]))
		fault := Fault{Kind: BridgeUnheard, Severity: Warning, Places: atDevices(group...), Since: &since}
		for _, name := range group {
			fault.Hosts = append(fault.Hosts, name.String())
		}
		fault.Summary = "no bridge is heard from " + someOf(group, events.Name.String) + ", so nothing is steered there"
		fault.Advice = "Start `fabricctl roce host` there. For a host that is retired, run `fabricctl roce forget`."
		fault.identity = []Place{} // they may return one by one
		found, names = append(found, fault), names[n:]
	}
	return found
}

// sharedLinks finds the switches that have moved a connection onto a link that another uses, while a link of the same
// ECMP group is idle. Neither can be given another port while it is open.
func (e ethernetFabric) sharedLinks() (found []Fault) {
	rerouted := e.state.Ethernet.OffPlan.Rerouted
	if len(rerouted) == 0 {
		return nil
	}
	loads := e.state.Ethernet.Wiring().Loads()
	for i, device := range e.Switches {
		var shared []events.LinkEnd
		var idle events.LinkEnd
		since := e.troubles[device.Name].Cabled
		for _, cable := range device.Cables {
			near, far := cable.Cable[0], cable.Cable[1]
			changes := []time.Time{since, e.troubles[near.Switch].Changed, e.troubles[far.Switch].Changed}
			since = slices.MaxFunc(changes, time.Time.Compare)
			if rerouted[near] == 0 || loads[near] < 2 {
				continue
			}
			isIdle := func(other ethernet.CableState) bool {
				return loads[other.Cable[0]] == 0 && e.isAlternative(cable, other)
			}
			if at := slices.IndexFunc(device.Cables, isIdle); at >= 0 {
				shared, idle = append(shared, near), cmp.Or(idle, device.Cables[at].Cable[0])
			}
		}
		if shared == nil {
			continue
		}
		found = append(found, Fault{
			Kind: LinkShared, Severity: Warning, Places: atDevices(shared...), identity: atDevices(device.Name),
			Summary: fmt.Sprintf("connections that were rerouted share %s, while %v is idle",
				someOf(shared, events.LinkEnd.String), idle),
			Hosts: e.HostsBelow(&e.Switches[i]), Since: &since,
			Advice: "An open connection keeps its port. `fabricctl roce flows` shows whose they are: " +
				"restart that job, or let it run slower.",
		})
	}
	return found
}

// isAlternative says whether another cable of a switch works and leads where one does: to the same switch, or up to
// one that has lost no cable itself.
func (e ethernetFabric) isAlternative(cable, other ethernet.CableState) bool {
	own, far := e.Device(cable.Cable[0].Switch), e.Device(cable.Cable[1].Switch)
	otherFar := e.Device(other.Cable[1].Switch)
	if !other.Up || far == otherFar {
		return other.Up
	}
	isDown := func(c ethernet.CableState) bool { return !c.Up }
	return far.Tier > own.Tier && otherFar.Tier > own.Tier && !slices.ContainsFunc(otherFar.Cables, isDown)
}
