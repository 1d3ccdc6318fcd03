package discovery

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Observation returns how what a sweep read differs from the log. The caller adds the master and the keys.
func (d *Discoverer) Observation(s *Sweep, trigger events.Trigger) *events.Observation {
	s.prune()
	d.Training.compareWithLog()
	if trigger == events.OnSweep && s.onTrap {
		trigger = events.OnTrap
	}
	logged, origin := d.State.Topology, d.Subnet.Origin
	seen := &events.Observation{Trigger: trigger, Origin: origin.ID(), Prefix: d.otherPrefix(), PKeys: s.pkeys}
	if origin.State() == events.Down && (trigger == events.OnStart || len(logged.Nodes) > 1) {
		d.Logger.Warn(projector.OwnPortDown, "port", origin.Name())
	}
	seen.JoinFlaps = trigger == events.OnStart
	recount := trigger == events.OnStart || d.reachChanged(s) || len(d.State.Accepted.Forget) > 0
	if recount {
		logged = d.State.LastKnown()
	}
	for _, guid := range slices.Sorted(maps.Keys(s.touched)) {
		n := s.touched[guid]
		if d.Subnet.Nodes[guid] != n {
			continue
		}
		d.Subnet.Reread[guid] = n
		d.compare(n, logged, seen)
		if runs := s.lfts[guid]; len(runs) > 0 {
			seen.Tables = append(seen.Tables, events.TableChange{Switch: guid, Runs: runs})
		}
		seen.Branches = append(seen.Branches, s.mfts[guid]...)
	}
	if recount {
		addUnreached(seen, s, logged, d.State)
	}
	return seen
}

// Preview returns what the first observation will say, while the sweep that is to make it waits for the log.
func (d *Discoverer) Preview() (*events.Observation, error) {
	s := newSweep(d)
	maps.Copy(s.touched, d.Subnet.Nodes)
	for _, n := range d.Subnet.Switches {
		s.queue.of(n).needsTables = true
	}
	_, err := s.readTables()
	if err != nil {
		return nil, err
	}
	known := d.prefixKnown // the real observation must compare the prefix too
	seen := d.Observation(s, events.OnStart)
	d.prefixKnown = known
	return seen, nil
}

func (d *Discoverer) compare(n *subnet.Node, logged *fabric.Topology, seen *events.Observation) {
	if was := logged.Nodes[n.GUID]; was == nil || was.Node != n.Node {
		seen.Nodes = append(seen.Nodes, n.Node)
	}
	for p := range n.AllPorts {
		status := p.Status()
		before := events.PortStatus{PortID: status.PortID}
		if was := logged.Port(status.PortID); was != nil {
			before = *was
		}
		// Init and Armed are one state in the log, which must still learn that a restart has reset the VL tables.
		restarted := status.State == events.Waiting && p.Info.State == mad.Init && d.State.VLs[status.PortID] != nil
		if status == before && !restarted {
			continue
		}
		seen.Ports = append(seen.Ports, status)
		if status.State == events.Unresponsive && status.Duplicate == 0 && !status.Loopback {
			d.Logger.Warn("a link is up, but its far end does not answer or obey", "port", p.Name())
		}
	}
}

// reachChanged says whether a sweep may have lost a node, or reached one that was unknown.
func (d *Discoverer) reachChanged(s *Sweep) bool {
	for guid := range s.touched {
		lost := d.Subnet.Nodes[guid] == nil && d.State.Topology.Nodes[guid] != nil
		if lost || d.State.Unknown.Nodes[guid] != nil {
			return true
		}
	}
	return false
}

// otherPrefix returns the subnet prefix that most running ports have, if the log has another, so that a takeover
// changes no GID. It waits for the first such port, since an SM often starts before its own link does.
func (d *Discoverer) otherPrefix() events.Prefix {
	if d.prefixKnown || d.State.Config.Prefix != 0 {
		return 0
	}
	ports := map[events.Prefix]int{}
	for _, p := range d.Subnet.ByLID {
		if p.Info.State == mad.Active && p.Info.GIDPrefix != 0 {
			ports[p.Info.GIDPrefix]++
		}
	}
	d.prefixKnown = len(ports) > 0
	ours := subnet.Prefix(d.State)
	most := subnet.Majority(ports, ours)
	if most == ours {
		return 0
	}
	return most
}

// loggedNode returns a node as the log last had it, or nil.
func loggedNode(state *projector.State, guid events.GUID) *fabric.Node {
	return cmp.Or(state.Topology.Nodes[guid], state.Unknown.Nodes[guid])
}

func leavesOutDuplicate(state *projector.State) bool {
	for id := range state.Troubles.Onsets.Unresponsive {
		if port := state.Topology.Port(id); port != nil && port.Duplicate != 0 {
			return true
		}
	}
	return false
}

func changesLog(seen *events.Observation, state *projector.State) bool {
	return len(seen.Gone)+len(seen.Nodes)+len(seen.Ports)+len(seen.Tables)+len(seen.Branches) > 0 ||
		seen.Master != state.Master || seen.Prefix != 0 || seen.Unknown != nil || len(seen.PKeys) > 0
}
