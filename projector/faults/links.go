package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func flappingLinks(f *Fabric) (found []Fault) {
	s := f.State
	if s == nil {
		return nil
	}
	for _, cable := range projector.Flapping(s, f.Now) {
		if !joins(f.whole, cable) {
			continue
		}
		series := s.Troubles.Flaps[cable]
		fault := f.cableFault(LinkFlapping, cable, "keeps failing")
		if series.Count > 0 {
			fault = f.cableFault(LinkFlapping, cable, "has failed "+english.Plural(series.Count, "time", "times"))
			fault.Since = &series.Since
		}
		fault.Advice = "Replace the cable, and then run `fabricctl release` on its port."
		if s.Quarantined[cable].Seq != 0 {
			fault.Summary += ", and is quarantined"
		}
		if !joins(f.Topology, cable) {
			fault.Summary += "; it is down now"
		}
		found = append(found, fault)
	}
	return found
}

func joins(t *fabric.Topology, cable fabric.Cable) bool {
	port := t.Port(cable[0])
	return port != nil && port.Peer == cable[1]
}

func linksWithErrors(f *Fabric) (found []Fault) {
	if f.State == nil {
		return dumpedErrors(f)
	}
	for cable, errors := range f.State.Troubles.Errors {
		if joins(f.Topology, cable) && !errors.Over(f.Now) {
			fault := errorFault(f, cable, errors.Counts)
			fault.Since = &errors.Since
			addQuarantine(f, &fault, cable)
			found = append(found, fault)
		}
	}
	return found
}

// addQuarantine says whether routes avoid a cable between switches that keeps making errors, or why not.
func addQuarantine(f *Fabric, fault *Fault, cable fabric.Cable) {
	s := f.State
	decides := s.Config.Flaps.Failures > 0 && !s.Config.Observe && s.Master == 0
	drained := projector.IsDrained(s, cable[0]) || projector.IsDrained(s, cable[1])
	switch {
	case s.Quarantined[cable].Seq != 0:
		fault.Summary += ", and is quarantined"
		fault.Advice = "Clean and reseat the cable, or replace it. `fabricctl release` lets traffic back at once."
	case decides && !drained && !fault.TakeOut && s.Troubles.Errors[cable].Persist(f.Now):
		if spent, most := projector.ErrorBudget(s); spent >= most {
			fault.Summary += fmt.Sprintf(", and stays in use, since the budget of %d quarantines is spent", most)
		} else {
			fault.Summary += ", and stays in use, since routes cannot spare it"
		}
	}
}

// A dump's counters may be months old. This is the threshold of ibqueryerrors' sample file.
const dumpedErrorsAllowed = 10

func dumpedErrors(f *Fabric) (found []Fault) {
	if f.Dump == nil {
		return nil
	}
	byCable := map[fabric.Cable]map[events.Counter]uint64{}
	for _, counted := range f.Dump.Counters {
		port := f.Topology.Port(counted.PortID)
		if port == nil || !port.Cabled() {
			continue
		}
		cable, trunk := fabric.CableAt(port), f.isSwitch(port.Node) && f.isSwitch(port.Peer.Node)
		for counter, count := range counted.Rises {
			reboots := counter == events.LinkDowns && !trunk
			if count <= dumpedErrorsAllowed || reboots {
				continue
			}
			if byCable[cable] == nil {
				byCable[cable] = map[events.Counter]uint64{}
			}
			byCable[cable][counter] += uint64(count)
		}
	}
	for cable, counts := range byCable {
		fault := errorFault(f, cable, counts)
		fault.Summary += " since its counters were reset"
		fault.Advice = "Reset the counters. If they rise again, clean and reseat the cable, or replace it."
		found = append(found, fault)
	}
	return found
}

func errorFault(f *Fabric, cable fabric.Cable, counts map[events.Counter]uint64) Fault {
	var told []string
	var total uint64
	for _, counter := range slices.Sorted(maps.Keys(counts)) {
		name := fabric.Printable(strings.ReplaceAll(string(counter), "_", " "))
		if counts[counter] == 1 {
			name = strings.TrimSuffix(strings.Replace(name, "ies", "y", 1), "s")
		}
		told, total = append(told, humanize.Comma(int64(counts[counter]))+" "+name), total+counts[counter]
	}
	fault := f.cableFault(LinkErrors, cable, "has counted "+english.WordSeries(told, "and"))
	fault.Variant = fmt.Sprint(len(fmt.Sprint(total))) // whoever accepted hundreds did not accept thousands
	fault.Advice = "Clean and reseat the cable, or replace it."
	if f.isSwitch(cable[0].Node) && f.isSwitch(cable[1].Node) {
		fault.Advice = "Drain the cable. Clean and reseat it, or replace it."
	}
	return fault
}
