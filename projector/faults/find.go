package faults

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
)

// A Fabric is what the checks look at.
type Fabric struct {
	Topology *fabric.Topology
	State    *projector.State // nil for a file
	Now      time.Time        // by which a cable that has been steady for long enough is sound again
	Dump     *formats.Dump    // nil for a log
	Plan     []events.PlannedCable

	whole *fabric.Topology // with all that was lost put back
}

// Live returns the fabric of a log, at a time when no later event had come.
func Live(s *projector.State, now time.Time) *Fabric {
	return &Fabric{Topology: s.LastKnown(), State: s, Now: now, Plan: s.Config.Cabling}
}

// Dumped returns the fabric of a file.
func Dumped(dump *formats.Dump) *Fabric { return &Fabric{Topology: dump.Topology, Dump: dump} }

// A check returns faults in any order. It may leave out their ID, Names and Since, and may repeat Hosts. A Since that
// it gives is part of the ID, so it must not move while the fault lasts.
type check func(*Fabric) []Fault

var checks = []check{
	func(f *Fabric) []Fault { return withDuplicateGUIDs(f, outages(f)) },
	unsafeRoutes,
	flappingLinks,
	linksWithErrors,
	slowLinks,
	loopbacks,
	congestedLinks,
	unevenUplinks,
	duplicateNames,
	mixedFirmware,
	replacements,
}

// Find returns the faults of a fabric, the worst first. Those that were accepted are among them.
func Find(f *Fabric) []Fault {
	f.whole = f.Topology
	if f.State != nil {
		f.whole = f.State.Troubles.Lost.Restored(f.Topology)
	}
	found := []Fault{}
	for _, check := range checks {
		found = append(found, check(f)...)
	}
	found = append(withPlan(f, found), onEthernet(f)...)
	for i := range found {
		f.complete(&found[i])
	}
	found = withoutEchoesOfFlaps(found)
	slices.SortFunc(found, worstFirst)
	return found
}

func (f *Fabric) complete(fault *Fault) {
	fault.identify()
	fault.Places = append([]Place{}, fault.Places...)
	fault.Hosts = append([]string{}, slices.Compact(slices.Sorted(slices.Values(fault.Hosts)))...)
	if fault.Names == nil {
		fault.Names = []string{}
		for _, place := range fault.Places {
			fault.Names = append(fault.Names, f.placeName(place))
		}
	}
	if f.State == nil {
		return
	}
	if fault.Since == nil {
		fault.Since = new(f.changed(fault.Places))
	}
	if acceptance, accepted := f.State.Accepted.ByFault[fault.ID]; accepted {
		fault.Accepted = &acceptance
	}
}

// changed returns since when some places have all been as they are.
func (f *Fabric) changed(places []Place) time.Time {
	onsets := &f.State.Troubles.Onsets
	latest := onsets.First
	for _, place := range places {
		id := place.PortID
		latest = slices.MaxFunc([]time.Time{latest, onsets.Of(id), onsets.Unresponsive[id]}, time.Time.Compare)
	}
	return latest
}

// withoutEchoesOfFlaps folds into a flapping cable's fault that it is down just now, or has errors. One that is
// accepted hides nothing.
func withoutEchoesOfFlaps(found []Fault) []Fault {
	ends := func(fault Fault) (places [2]Place) { // an Ethernet link to several hosts has only one
		copy(places[:], fault.Places)
		return places
	}
	flapping := map[[2]Place]*Fault{}
	for i, fault := range found {
		if fault.Kind == LinkFlapping && fault.Accepted == nil {
			a, b := ends(fault)[0], ends(fault)[1]
			flapping[[2]Place{a, b}], flapping[[2]Place{b, a}] = &found[i], &found[i]
		}
	}
	explained := map[string]bool{}
	for _, fault := range found {
		follows := fault.Kind == LinkDown || fault.Kind == HostDown || fault.Kind == LinkErrors
		if !follows || len(fault.Places) > 2 || fault.Accepted != nil {
			continue
		}
		if cause := flapping[ends(fault)]; cause != nil {
			explained[fault.ID] = true
			if fault.Severity == Critical {
				cause.Severity = Critical
			}
		}
	}
	return slices.DeleteFunc(found, func(fault Fault) bool { return explained[fault.ID] })
}

// name is that of a port, or with port 0 of a node. Nobody can find a node by the factory's name, so that has its GUID.
func (f *Fabric) name(id events.PortID) string {
	switch node := f.whole.Nodes[id.Node]; {
	case node == nil || !node.HasDefaultName():
		return f.givenName(id)
	case id.Port == 0:
		return id.Node.String()
	}
	return fabric.PlaceName(id.Node.String(), id.Port, f.whole.PortLabel(id))
}

func (f *Fabric) cableName(cable fabric.Cable) string {
	return f.name(cable[0]) + " - " + f.name(cable[1])
}

func (f *Fabric) placeName(place Place) string {
	if place.Ethernet != "" {
		return place.Ethernet
	}
	return f.givenName(place.PortID)
}

func (f *Fabric) givenName(id events.PortID) string {
	if id.Port == 0 {
		return f.whole.Name(id.Node)
	}
	return f.whole.PortName(id)
}

// some names the first few places, and counts the rest.
func (f *Fabric) some(places []events.PortID) string { return someOf(places, f.name) }

func someOf[P any](places []P, name func(P) string) string {
	const most = 3
	var names []string
	for _, id := range places[:min(most, len(places))] {
		names = append(names, name(id))
	}
	if len(places) > most {
		names = append(names, fmt.Sprintf("%d more", len(places)-most))
	}
	return english.WordSeries(names, "and")
}

// hostsAt names the hosts among the nodes of some ports. An adapter whose host has not named it goes by its GUID.
func (f *Fabric) hostsAt(ports ...events.PortID) (hosts []string) {
	for _, id := range ports {
		if node := f.whole.Nodes[id.Node]; node != nil && node.IsHost() {
			hosts = append(hosts, hostName(node))
		}
	}
	return hosts
}

func hostName(adapter *fabric.Node) string {
	return cmp.Or(slurm.NodeName(adapter), adapter.GUID.String())
}

// hostsOn names the hosts that are cabled to a switch now.
func (f *Fabric) hostsOn(guid events.GUID) (hosts []string) {
	if node := f.Topology.Nodes[guid]; node != nil {
		for _, port := range node.Ports {
			hosts = append(hosts, f.hostsAt(port.Peer)...)
		}
	}
	return hosts
}

// cableFault returns a warning about a cable. It hurts its own host, or else those on its two switches.
func (f *Fabric) cableFault(kind Kind, cable fabric.Cable, what string) Fault {
	if !f.isSwitch(cable[1].Node) { // people look for the host first
		cable[0], cable[1] = cable[1], cable[0]
	}
	fault := Fault{Kind: kind, Severity: Warning, Places: At(cable[:]...), Hosts: f.hostsAt(cable[:]...)}
	fault.Summary, fault.TakeOut = f.cableName(cable)+" "+what, len(fault.Hosts) > 0
	if f.isSwitch(cable[0].Node) {
		fault.Hosts = append(f.hostsOn(cable[0].Node), f.hostsOn(cable[1].Node)...)
	}
	return fault
}

func (f *Fabric) isSwitch(guid events.GUID) bool {
	node := f.whole.Nodes[guid]
	return node != nil && node.IsSwitch()
}
