package faults

import (
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// linkTraining is how long a link may take to come back after an enable or a reset.
const linkTraining = time.Minute

// explainByPorts rewrites the fault of lost cables, if their ports' states are the cause. It says whether they are.
func (t tally) explainByPorts(fault *Fault, o outage, what string) bool {
	s := t.State
	var request projector.PortRequest
	var written events.PortID
	for _, id := range o.ports {
		cable, lost := t.lost.Cables[id]
		if !lost || s.Topology.Port(id) == nil && s.Topology.Port(cable.Peer) == nil {
			continue
		}
		ends := []events.PortID{id, cable.Peer}
		at := slices.IndexFunc(ends, func(end events.PortID) bool {
			port := s.Topology.Port(end)
			return port != nil && (port.Disabled || s.Maintenance.Ports[end].Done)
		})
		if at < 0 {
			return false
		}
		if written.Node == 0 || request.Action == events.DisablePort { // the worst stands for all
			written, request = ends[at], s.Maintenance.Ports[ends[at]]
		}
	}
	if written.Node == 0 {
		return false
	}
	name := t.name(written)
	fault.Advice = fmt.Sprintf("When the work is done, run `fabricctl port enable %v`.", written)
	switch {
	case request.Seq == 0:
		fault.Summary = fmt.Sprintf("%s is down, since somebody else disabled %s", what, name)
		fault.Advice = fmt.Sprintf("Find out why. `fabricctl port enable %v` enables it.", written)
	case request.Action == events.DisablePort:
		fault.Severity = Info
		fault.Summary = fmt.Sprintf("%s is down, since %s was disabled by event %d", what, name, request.Seq)
	default:
		const format = "%s has no link since the %s of %s by event %d"
		fault.Summary = fmt.Sprintf(format, what, request.Action, name, request.Seq)
		fault.Advice = "If it does not come up, reseat the cable, or replace it."
		if t.Now.Sub(request.Time) < linkTraining {
			fault.Severity = Info
		}
	}
	return true
}

// replacements finds the nodes that came in the place of others, and the replacements that wait for their new node.
func replacements(f *Fabric) (found []Fault) {
	if f.State == nil {
		return nil
	}
	for guid, successor := range f.State.Troubles.Lost.Successors {
		if f.Topology.Nodes[guid] == nil {
			continue
		}
		place, old := events.PortID{Node: guid}, successor.Old.GUID
		const format = "%s (%v) has come in the place of %s (%v)"
		found = append(found, Fault{
			Kind: NodeReplaced, Severity: Info, Places: At(place), Hosts: f.hostsAt(place), Since: &successor.Since,
			Summary: fmt.Sprintf(format, f.givenName(place), guid, f.Topology.NameOf(successor.Old), old),
			Advice: fmt.Sprintf("To give it the old one's LID, routes, partitions and history, run "+
				"`fabricctl replace %v %v`. If it is not to have them, accept this fault.", old, guid),
		})
	}
	for _, r := range f.State.Maintenance.Replacements {
		if r.Done != 0 {
			continue
		}
		place := events.PortID{Node: r.Old}
		fault := Fault{Kind: ReplacementWaiting, Severity: Info, Places: At(place), Hosts: f.hostsAt(place)}
		fault.Since, fault.Summary = &r.Asked, fmt.Sprintf("%s is to be replaced by %v", f.name(place), r.New)
		fault.Advice = fmt.Sprintf("Swap them, or run `fabricctl replace --cancel %v %v`.", r.Old, r.New)
		found = append(found, fault)
	}
	return found
}
