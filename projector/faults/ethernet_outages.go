package faults

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An ethernetTally gives each link that is down to one fault: first to switches, then to cables, then to hosts.
type ethernetTally struct {
	ethernetFabric
	found []*Fault
	cause map[events.LinkEnd]*Fault // by each end of a cable
	dead  map[events.Name]*Fault
}

func ethernetOutages(e ethernetFabric) (found []Fault) {
	t := ethernetTally{ethernetFabric: e, cause: map[events.LinkEnd]*Fault{}, dead: map[events.Name]*Fault{}}
	t.findSwitches()
	for _, cable := range e.Cables {
		if !cable.Up && t.cause[cable.Cable[0]] == nil {
			fault := e.cableFault(LinkDown, cable.Cable, "is down")
			fault.Since, fault.Advice = new(t.downSince(cable.Cable[:]...)), "Reseat the cable, or replace it."
			t.add(&fault, cable)
		}
	}
	t.addHostsCutOff()
	for _, fault := range t.found {
		found = append(found, *fault)
	}
	return append(found, t.hostFaults()...)
}

func (t *ethernetTally) add(fault *Fault, cables ...ethernet.CableState) {
	t.found = append(t.found, fault)
	for _, cable := range cables {
		t.cause[cable.Cable[0]], t.cause[cable.Cable[1]] = fault, fault
	}
}

// downSince returns when the first of some links was reported down.
func (t *ethernetTally) downSince(ends ...events.LinkEnd) (first time.Time) {
	for _, end := range ends {
		since := t.troubles[end.Switch].Down[end.Link]
		if first.IsZero() || !since.IsZero() && since.Before(first) {
			first = since
		}
	}
	return first
}

// findSwitches goes by the cables, since a switch that is down reports nothing: it has lost all, and several together.
// Of two that could explain the same cables, it takes the one that did not report them, or else the one with more.
func (t *ethernetTally) findSwitches() {
	var isolated []*ethernet.Device
	for i := range t.Switches {
		if t.Switches[i].Isolated() {
			isolated = append(isolated, &t.Switches[i])
		}
	}
	reported := func(d *ethernet.Device) int { return min(1, len(t.troubles[d.Name].Down)) }
	slices.SortStableFunc(isolated, func(a, b *ethernet.Device) int {
		return cmp.Or(reported(a)-reported(b), len(b.Cables)-len(a.Cables), b.Tier-a.Tier)
	})
	for _, device := range isolated {
		var since time.Time
		for _, cable := range device.Cables {
			since = slices.MaxFunc([]time.Time{since, t.downSince(cable.Cable[:]...)}, time.Time.Compare)
		}
		cables := slices.DeleteFunc(slices.Clone(device.Cables), func(cable ethernet.CableState) bool {
			return t.cause[cable.Cable[0]] != nil || since.Sub(t.downSince(cable.Cable[:]...)) > together
		})
		if len(cables) < 2 {
			continue
		}
		t.dead[device.Name] = &Fault{
			Kind: SwitchDown, Severity: Critical, Places: atDevices(device.Name), Since: &since, TakeOut: true,
			Summary: device.Name.String() + " is down",
			Advice:  "Check its power, and then its cables to other switches.",
		}
		t.add(t.dead[device.Name], cables...)
	}
}

// addHostsCutOff finds the parts that no working cable joins to the greatest one any more, and gives each to the
// latest fault on its border.
func (t *ethernetTally) addHostsCutOff() {
	if len(t.found) == 0 {
		return
	}
	built := t.Graph.Parts()
	parts := t.GraphOf(func(cable ethernet.CableState) bool { return cable.Up }).Parts()
	sizes, causes := map[fabric.Switch]int{}, map[fabric.Switch]*Fault{}
	for s, device := range t.Switches {
		if !device.Isolated() {
			sizes[parts[s]] += 1 + len(device.Rails)
		}
		for _, cable := range device.Cables {
			cause, latest := t.cause[cable.Cable[0]], causes[parts[s]]
			onBorder := parts[t.Index(cable.Cable[1].Switch)] != parts[s]
			if onBorder && (latest == nil || cause.Since.After(*latest.Since)) {
				causes[parts[s]] = cause
			}
		}
	}
	greatest := map[fabric.Switch]fabric.Switch{} // by the part as it was built
	for s, part := range parts {
		if other, found := greatest[built[s]]; !found || sizes[part] > sizes[other] {
			greatest[built[s]] = part
		}
	}
	for s, device := range t.Switches {
		cause := cmp.Or(t.dead[device.Name], causes[parts[s]])
		if cause == nil || len(device.Rails) == 0 || !device.Isolated() && parts[s] == greatest[built[s]] {
			continue
		}
		if !cause.TakeOut {
			cause.Severity, cause.TakeOut, cause.Hosts = Critical, true, nil
			cause.Summary += ", and was the last way to " + device.Name.String()
		}
		cause.Hosts = append(cause.Hosts, device.Hosts()...)
	}
}

// hostFaults has one for a host that has lost all its links, and otherwise one for each link. A link with no known
// host behind it is taken to be unused.
func (t *ethernetTally) hostFaults() (found []Fault) {
	down := t.railsOfLinks(func(rail ethernet.Rail) bool { return !rail.Up && t.dead[rail.At.Switch] == nil })
	if len(down) == 0 {
		return nil
	}
	links, reachable := map[events.Name][]events.LinkEnd{}, map[events.Name]bool{}
	for _, rail := range t.Rails {
		there := down[rail.At]
		alone := len(there) > 0 && there[0].Host == there[len(there)-1].Host
		reachable[rail.Host] = reachable[rail.Host] || rail.Up || len(there) > 0 && !alone
		if alone && !slices.Contains(links[rail.Host], rail.At) {
			links[rail.Host] = append(links[rail.Host], rail.At)
		}
	}
	for host, ends := range links {
		if !reachable[host] {
			found = append(found, t.hostFault(host, ends))
		}
	}
	for end, rails := range down {
		if reachable[rails[0].Host] {
			fault := hostLinkFault(LinkDown, rails, "is down")
			fault.Severity, fault.Since = Critical, new(t.downSince(end))
			fault.Advice = "Reseat the cable, or replace it."
			found = append(found, fault)
		}
	}
	return found
}

func (t *ethernetTally) hostFault(host events.Name, ends []events.LinkEnd) Fault {
	last := slices.MaxFunc(ends, func(a, b events.LinkEnd) int { return t.downSince(a).Compare(t.downSince(b)) })
	what := fmt.Sprintf("%v at %v", host, ends[0])
	if len(ends) > 1 {
		what += " and " + english.Plural(len(ends)-1, "more link", "more links")
	}
	return Fault{
		Kind: HostDown, Severity: Critical, Places: append(atDevices(host), atDevices(ends...)...),
		Summary: what + " is down", Hosts: []string{host.String()}, TakeOut: true, Since: new(t.downSince(last)),
		Advice: "Check that it runs, and then its cable. If it is retired, run `fabricctl roce forget` on it.",
	}
}
