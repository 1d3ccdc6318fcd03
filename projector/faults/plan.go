package faults

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/cabling"
)

var planFaults = map[cabling.Kind]Fault{
	cabling.Missing:   {Kind: CableMissing, Severity: Warning},
	cabling.Absent:    {Kind: CableMissing, Severity: Critical},
	cabling.Miswired:  {Kind: CableMiswired, Severity: Warning},
	cabling.Unplanned: {Kind: CableUnplanned, Severity: Warning},
	cabling.Unclear:   {Kind: PlanUnclear, Severity: Warning},
	cabling.Unnamed:   {Kind: PlanUnclear, Severity: Info},
}

// withPlan adds to the other faults how the fabric differs from its plan. Of two that have one cause, it keeps the one
// that says more.
func withPlan(f *Fabric, others []Fault) []Fault {
	if len(f.Plan) == 0 || len(f.Topology.Nodes) == 0 {
		return others
	}
	listed := map[Place]Kind{}
	for _, fault := range others {
		if fault.Kind == Unresponsive || fault.Kind == DuplicateGUID || fault.Kind == Loopback {
			for _, place := range fault.Places {
				listed[place] = fault.Kind
			}
		}
	}
	var found []Fault
	explained := explanations{map[Place]cabling.Kind{}, map[events.GUID]bool{}}
	for _, d := range cabling.Compare(f.Plan, f.whole) {
		explained.add(f, d)
		repeats := slices.ContainsFunc(At(d.Ports...), func(place Place) bool {
			if listed[place] == Loopback {
				return d.Kind == cabling.Unplanned && len(d.Ports) <= 2
			}
			return listed[place] != "" && (d.Kind == cabling.Missing || d.Kind == cabling.Absent)
		})
		if d.Kind == cabling.Pulled || repeats {
			continue
		}
		fault := planFaults[d.Kind]
		fault.Places, fault.Hosts = At(d.Ports...), append(f.hostsAt(d.Ports...), d.Absent...)
		fault.Summary, fault.Advice, fault.Variant = d.Summary, d.Advice, d.Subject
		found = append(found, fault)
	}
	return append(slices.DeleteFunc(others, explained.explains), found...)
}

// explanations are where the fabric differs from its plan.
type explanations struct {
	ports  map[Place]cabling.Kind
	trunks map[events.GUID]bool // the switches whose cables to other switches differ
}

func (e explanations) add(f *Fabric, d cabling.Difference) {
	if d.Kind == cabling.Unclear || d.Kind == cabling.Unnamed {
		return
	}
	for _, id := range d.Ports {
		e.ports[Place{PortID: id}] = d.Kind
		peer := f.whole.Port(id).Peer
		toHost := len(d.Absent) > 0 || len(f.hostsAt(peer)) > 0
		e.trunks[id.Node] = e.trunks[id.Node] || !toHost
	}
}

func (e explanations) explains(fault Fault) bool {
	everyPlace := func(kind cabling.Kind) bool {
		return !slices.ContainsFunc(fault.Places, func(place Place) bool { return e.ports[place] != kind })
	}
	switch fault.Kind {
	case LinkDown, HostDown:
		return everyPlace(cabling.Pulled)
	case Loopback:
		return everyPlace(cabling.Miswired)
	case UnevenUplinks:
		differs := func(id events.PortID) bool { return e.trunks[id.Node] } // as by cables that only its peers have
		return e.trunks[fault.Places[0].Node] || slices.ContainsFunc(fault.lacksTo, differs)
	}
	return false
}
