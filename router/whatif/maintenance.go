package whatif

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/policy"
)

// PreviewDrain is PreviewFor an event that drains a place. Unless forced, it fails if that would cut a pair off, even
// for one wave, or put traffic on a quarantined cable. It uses up the state.
func PreviewDrain(state *projector.State, body events.Body, place string, force bool) (Preview, error) {
	held := state.Quarantined.Cables()
	unused := policy.Unused(state, held)
	preview, err := PreviewOf(state, body)
	if err != nil || force {
		return preview, err
	}
	stillUnused := policy.Unused(state, held)
	for _, cable := range held {
		if slices.Contains(unused, cable) && !slices.Contains(stillUnused, cable) {
			return preview, fmt.Errorf("without %s, traffic would need the quarantined cable %s; "+
				"--force does that, and ends the quarantine", place, state.Topology.CableName(cable))
		}
	}
	if preview.Interrupted > 0 {
		return preview, fmt.Errorf("there is no safe order in which to move traffic off %s without stopping "+
			"%d pairs of hosts for a moment; --force does that", place, preview.Interrupted)
	}
	return preview, nil
}

// PreviewPorts is PreviewDrain for a change of ports. Unless forced, it also fails if a host or the manager needs
// their cables. It uses up the state.
func PreviewPorts(state *projector.State, asked *events.PortChange) (Preview, error) {
	if asked.Action == events.EnablePort {
		return PreviewOf(state, asked)
	}
	if !asked.Force {
		if err := requireNoneCutOff(state.Topology, asked); err != nil {
			return Preview{}, err
		}
	}
	preview, err := PreviewDrain(state, asked, asked.Place, asked.Force)
	if err != nil || asked.Force {
		return preview, err
	}
	if pairs := history.Carried(state, asked.Ports); pairs > 0 {
		const format = "%d pairs of hosts need %s, since their other cables are drained; --force goes on all the same"
		return preview, fmt.Errorf(format, pairs, asked.Place)
	}
	return preview, nil
}

func requireNoneCutOff(t *fabric.Topology, asked *events.PortChange) error {
	lost := policy.CutOff(t, asked.Ports)
	if len(lost) == 0 {
		return nil
	}
	kept := 0
	for id := range policy.InReach(t, asked.Ports) {
		if t.Nodes[id.Node].IsHost() {
			kept++
		}
	}
	hosts := english.Plural(len(lost), "host port", "host ports")
	if len(lost) > kept {
		return fmt.Errorf("that would isolate the manager from %s; --force goes on all the same", hosts)
	}
	return fmt.Errorf("that would isolate %s, such as %s; --force goes on all the same", hosts, t.PortName(lost[0]))
}

// PortsToWrite returns, for each cable at a place, the port whose state is to change.
func PortsToWrite(s *projector.State, known *fabric.Topology, place string, action events.PortAction) (
	[]events.PortID, error,
) {
	named, whole, err := history.PortsAt(s.Topology, known, place)
	if err != nil {
		return nil, err
	}
	if action == events.EnablePort {
		return portsToEnable(s, named, place)
	}
	if whole {
		named = slices.DeleteFunc(named, func(id events.PortID) bool { return projector.FarPort(s, id).Node == 0 })
	}
	var ports []events.PortID
	inReach := policy.InReach(s.Topology, slices.Concat(named, toBeDisabled(s)))
	for _, id := range named {
		far := projector.FarPort(s, id)
		if action == events.ResetPort && (isDisabled(s, id) || isDisabled(s, far)) {
			return nil, fmt.Errorf("%s is disabled: `fabricctl port enable` starts its link", known.PortName(id))
		}
		// Only a port that the manager reaches without the cable can be enabled again.
		ends := slices.DeleteFunc([]events.PortID{id, far}, func(end events.PortID) bool {
			return !inReach[events.PortID{Node: end.Node}] && end != s.Topology.Origin
		})
		if len(ends) == 2 && s.Maintenance.Ports[far].Seq != 0 {
			ends = ends[1:]
		}
		if len(ends) > 0 && !slices.Contains(ports, far) {
			ports = append(ports, ends[0])
		}
	}
	if len(ports) == 0 {
		return nil, fmt.Errorf("%s has no cable that the manager can reach", place)
	}
	return ports, nil
}

// toBeDisabled returns the ports that are disabled on request, or will be once routes have left them.
func toBeDisabled(s *projector.State) []events.PortID {
	requests := s.Maintenance.Ports
	return slices.DeleteFunc(requests.Sorted(), func(id events.PortID) bool {
		return requests[id].Action != events.DisablePort || requests[id].GivenUp()
	})
}

// isDisabled says whether a port is disabled, by anyone, or is to be.
func isDisabled(s *projector.State, id events.PortID) bool {
	port := s.Topology.Port(id)
	return port != nil && port.Disabled || s.Maintenance.Ports[id].Action == events.DisablePort
}

// portsToEnable lets a cable be named by either port. It also takes those whose reset has not been written.
func portsToEnable(s *projector.State, named []events.PortID, place string) (ports []events.PortID, err error) {
	for _, id := range named {
		ports = append(ports, id, projector.FarPort(s, id))
	}
	for id, request := range s.Maintenance.Ports {
		if slices.Contains(named, request.Peer) {
			ports = append(ports, id)
		}
	}
	ports = slices.DeleteFunc(ports, func(id events.PortID) bool {
		return !isDisabled(s, id) && s.Maintenance.Ports[id].Seq == 0
	})
	if len(ports) == 0 {
		return nil, fmt.Errorf("%s is not disabled: `fabricctl links --disabled` lists what is", place)
	}
	slices.SortFunc(ports, events.PortID.Compare)
	return slices.Compact(ports), nil
}
