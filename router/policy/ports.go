package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// PortPlanner decides when ports change their state. It is ready for use when it is zero.
type PortPlanner struct {
	reviewed events.Seq // the plan after which the links that wait to go down were found to be needed
}

// Urgent returns the plan, if one is due, that disables ports again whose links came back with a switch's reboot.
// It goes before any other, which would activate them.
func (*PortPlanner) Urgent(s *projector.State) *events.Plan {
	if !s.AwaitsPlan() {
		return nil
	}
	return portPlan(s, unmet(s, func(r projector.PortRequest, port *events.PortStatus) bool {
		return r.Action == events.DisablePort && r.Done && port.State == events.Waiting
	}))
}

// Next returns the plan that is due once routes and multicast trees have left the drained cables, if any. Unless it
// was forced, a link stays up while a path crosses it or the manager needs it, as after a failure elsewhere.
func (p *PortPlanner) Next(s *projector.State) *events.Plan {
	if !s.AtRest() {
		return nil
	}
	writes := unmet(s, func(r projector.PortRequest, port *events.PortStatus) bool {
		return r.Action == events.EnablePort || r.Force || !port.Cabled()
	})
	if len(writes) > 0 || p.reviewed == s.Plan.Seq {
		return portPlan(s, ofOldestRequest(s, writes))
	}
	byRequest := map[events.Seq][]events.PortID{}
	waiting := unmet(s, func(projector.PortRequest, *events.PortStatus) bool { return true })
	for _, write := range waiting {
		seq := s.Maintenance.Ports[write.PortID].Seq
		byRequest[seq] = append(byRequest[seq], write.PortID)
	}
	for _, write := range waiting {
		ports := byRequest[s.Maintenance.Ports[write.PortID].Seq]
		if ports[0] == write.PortID && len(CutOff(s.Topology, ports)) == 0 && history.Carried(s, ports) == 0 {
			others := func(w events.PortWrite) bool { return !slices.Contains(ports, w.PortID) }
			return portPlan(s, slices.DeleteFunc(waiting, others))
		}
	}
	p.reviewed = s.Plan.Seq
	return nil
}

// ofOldestRequest keeps the writes of one command, since a later one may take away the way to their ports.
func ofOldestRequest(s *projector.State, writes []events.PortWrite) []events.PortWrite {
	oldest := s.Seq
	for _, write := range writes {
		oldest = min(oldest, s.Maintenance.Ports[write.PortID].Seq)
	}
	later := func(write events.PortWrite) bool { return s.Maintenance.Ports[write.PortID].Seq > oldest }
	return slices.DeleteFunc(writes, later)
}

// unmet returns the writes that ports have yet to take, of the requests that pass a test.
func unmet(s *projector.State, test func(projector.PortRequest, *events.PortStatus) bool) (writes []events.PortWrite) {
	if s.UnderWay() != nil {
		return nil
	}
	for _, id := range s.Maintenance.Ports.Sorted() {
		request, port := s.Maintenance.Ports[id], s.Topology.Port(id)
		if request.Unmet(port) && !request.GivenUp() && test(request, port) {
			writes = append(writes, events.PortWrite{PortID: id, Action: request.Action})
		}
	}
	return writes
}

func portPlan(s *projector.State, writes []events.PortWrite) *events.Plan {
	if len(writes) == 0 {
		return nil
	}
	action := strings.TrimSuffix(string(writes[0].Action), "e") + "ed"
	if writes[0].Action == events.ResetPort {
		action = "reset"
	}
	reason := fmt.Sprintf("%s is to be %s", s.Topology.PortName(writes[0].PortID), action)
	if len(writes) > 1 {
		reason += fmt.Sprintf(", and %d more", len(writes)-1)
	}
	return &events.Plan{Basis: s.Seq, Reason: reason, Waves: []events.Step{events.SetPorts}, Ports: writes}
}

// InReach returns the switches, by port 0, and the hosts' ports that SMPs reach without the cables in some ports.
func InReach(t *fabric.Topology, without []events.PortID) map[events.PortID]bool {
	reached := map[events.PortID]bool{t.Origin: true}
	for queue := []events.PortID{t.Origin}; len(queue) > 0 && t.Port(t.Origin) != nil; queue = queue[1:] {
		node := t.Nodes[queue[0].Node]
		for _, port := range node.Ports {
			far := t.Nodes[port.Peer.Node]
			forwards := node.IsSwitch() || port.PortID == t.Origin
			if far == nil || !forwards || slices.Contains(without, port.PortID) || slices.Contains(without, port.Peer) {
				continue
			}
			next := port.Peer
			if far.IsSwitch() {
				next.Port = 0
			}
			if !reached[next] {
				reached[next], queue = true, append(queue, next)
			}
		}
	}
	return reached
}

// CutOff returns, in order, the hosts' ports that the manager would not reach without the cables in some ports.
func CutOff(t *fabric.Topology, without []events.PortID) (hosts []events.PortID) {
	after := InReach(t, without)
	for id := range InReach(t, nil) {
		if !after[id] && t.Nodes[id.Node].IsHost() {
			hosts = append(hosts, id)
		}
	}
	slices.SortFunc(hosts, events.PortID.Compare)
	return hosts
}
