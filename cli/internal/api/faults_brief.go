package api

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
	"github.com/fabricctl/fabricctl/projector/history"
)

// BriefFaults lists the worst open faults, with their hosts as Slurm lists and a command for each.
var BriefFaults = query("faults.brief", briefFaults)

// BriefFaultsResult is the answer of BriefFaults.
type BriefFaultsResult struct {
	AsOf
	Faults    []BriefFault `json:"faults"`
	More      int          `json:"more"`      // that are left out
	TakeOut   HostSet      `json:"take_out"`  // cut off, or with the bad cable
	Suffering HostSet      `json:"suffering"` // the other hosts of faults that call for action
}

// A HostSet is some hosts as a Slurm list.
type HostSet struct {
	Count int    `json:"count"`
	List  string `json:"list"`
}

func hostSet(names []string) HostSet {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return HostSet{len(names), slurm.Hostlist(names)}
}

// A BriefFault is a fault whose size does not grow with the fabric.
type BriefFault struct {
	ID       string          `json:"id"`
	Kind     faults.Kind     `json:"kind"`
	Severity faults.Severity `json:"severity"`
	Summary  string          `json:"summary"`
	Since    *time.Time      `json:"since"`
	Advice   string          `json:"advice"`
	Hosts    HostSet         `json:"hosts"`
	Place    faults.Place    `json:"place,omitzero"` // the first
	Commands []string        `json:"commands,omitempty"`
}

func briefFaults(ctx context.Context, s *Service, r AtRequest) (BriefFaultsResult, error) {
	v, err := s.viewAt(ctx, r.At)
	if err != nil {
		return BriefFaultsResult{}, err
	}
	return v.brief, nil
}

func faultsInBrief(state *projector.State, open []faults.Fault) BriefFaultsResult {
	const most = 100
	result := BriefFaultsResult{AsOf: asOf(state), Faults: []BriefFault{}, More: max(0, len(open)-most)}
	for _, f := range open[:min(len(open), most)] {
		brief := BriefFault{ID: f.ID, Kind: f.Kind, Severity: f.Severity, Summary: f.Summary, Advice: f.Advice}
		brief.Hosts = hostSet(f.Hosts)
		if len(f.Places) > 0 {
			brief.Place = f.Places[0]
		}
		if state.Config.Source != history.Imported { // a file has no past, and nothing to command
			brief.Since, brief.Commands = f.Since, commandsFor(state, f)
		}
		result.Faults = append(result.Faults, brief)
	}
	named, unnamed := faults.ToTakeOut(open)
	out := slices.Sorted(slices.Values(append(named, unnamed...)))
	var others []string
	for _, f := range open {
		for _, host := range f.Hosts {
			if _, isOut := slices.BinarySearch(out, host); !isOut && f.Severity != faults.Info {
				others = append(others, host)
			}
		}
	}
	result.TakeOut, result.Suffering = hostSet(out), hostSet(others)
	return result
}

// commandsFor names a place by its GUID, which is unique and which no shell expands.
func commandsFor(state *projector.State, f faults.Fault) []string {
	accept := "fabricctl accept " + f.ID + " --why REASON"
	if len(f.Places) == 0 || strings.Contains(f.Places[0].Ethernet, `"`) { // a name that is not plain is quoted
		return []string{accept}
	}
	if f.Kind == faults.LinkShared {
		return []string{"fabricctl roce flows", accept}
	}
	first, place := f.Places[0].PortID, f.Places[0].String()
	port := state.Topology.Port(first)
	quarantined := false
	for cable := range state.Quarantined {
		quarantined = quarantined || slices.Contains(cable[:], first)
	}
	inUse := port != nil && port.Cabled() && state.Drained[first] == 0 && !f.TakeOut
	switch {
	case quarantined:
		return []string{"fabricctl release " + place, accept}
	case f.Kind == faults.Congestion:
		return []string{"fabricctl top " + place, accept}
	case inUse && slices.Contains([]faults.Kind{faults.LinkErrors, faults.LinkSlow, faults.LinkFlapping}, f.Kind):
		return []string{"fabricctl drain " + place + " --why " + string(f.Kind), accept}
	}
	return []string{"fabricctl history " + place, accept}
}
