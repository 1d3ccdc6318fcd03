package hwbridge

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// prune forgets the devices that can no longer be reached.
func (s *survey) prune() {
	var gone []*device
	for _, d := range s.view.switches {
		if !d.reached {
			gone = append(gone, d)
			for i := range d.ports {
				s.unlink(&d.ports[i])
			}
		}
	}
	for _, d := range s.touched {
		cabled := slices.ContainsFunc(d.ports, func(p port) bool { return p.peer != nil })
		if !d.isSwitch() && !cabled && d != s.view.origin.owner {
			gone = append(gone, d)
		}
	}
	for _, d := range gone {
		s.touch(d)
	}
	s.view.remove(gone)
}

// news returns how what the survey read differs from the log.
func (s *survey) news(trigger events.Trigger) *events.Observation {
	s.prune()
	logged := s.State.Topology
	seen := &events.Observation{Trigger: trigger, Origin: s.view.origin.end(), Prefix: s.otherPrefix()}
	if s.rival != nil {
		seen.Master = s.rival.guid
	} else if master := s.master(); s.Observe && master != nil {
		seen.Master = master.guid
	}
	if s.view.origin.state() == events.Down && (trigger == events.OnStart || len(logged.Nodes) > 1) {
		s.Logger.Warn(projector.OwnPortDown, "port", s.view.origin.name())
	}
	if trigger == events.OnStart {
		seen.Keys = s.keysToLog()
	}
	recount := trigger == events.OnStart || s.sightChanged()
	if recount {
		logged = s.State.LastKnown()
	}
	for _, d := range sortedDevices(s.touched) {
		if s.view.devices[d.GUID] == d {
			s.compare(d, logged, seen)
		}
	}
	if recount {
		s.reportUnreached(logged, seen)
	}
	return seen
}

// logged returns a node as the log last had it, or nil.
func (b *Bridge) logged(guid events.GUID) *fabric.Node {
	return cmp.Or(b.State.Topology.Nodes[guid], b.State.Unknown.Nodes[guid])
}

func (s *survey) compare(d *device, logged *fabric.Topology, seen *events.Observation) {
	if node := logged.Nodes[d.GUID]; node == nil || node.Node != d.Node {
		seen.Nodes = append(seen.Nodes, d.Node)
	}
	for i := range d.ports {
		status := d.ports[i].status()
		before := events.PortStatus{PortID: status.PortID}
		if port := logged.Port(status.PortID); port != nil {
			before = *port
		}
		if status == before {
			continue
		}
		seen.Ports = append(seen.Ports, status)
		if status.State == events.Unresponsive && status.Duplicate == 0 {
			s.Logger.Warn("a link is up, but its far end does not answer or obey", "port", d.ports[i].name())
		}
	}
	if runs := s.tables[d.GUID]; len(runs) > 0 {
		seen.Tables = append(seen.Tables, events.TableChange{Switch: d.GUID, Runs: runs})
	}
	seen.Branches = append(seen.Branches, s.branches[d.GUID]...)
}

// isNews says whether an observation tells the log anything.
func (b *Bridge) isNews(seen *events.Observation) bool {
	return len(seen.Gone)+len(seen.Nodes)+len(seen.Ports)+len(seen.Tables)+len(seen.Branches) > 0 ||
		seen.Master != b.State.Master || seen.Prefix != 0 || seen.Unknown != nil
}
