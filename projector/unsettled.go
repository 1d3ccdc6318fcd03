package projector

import (
	"iter"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Unsettled is the nodes on which an Address or an Activate wave may have work, so that one host's return need not
// read every port. On any other node each port has its LID and MasterSMLID, has been told to register, and is not
// waiting to be activated. The zero value is all nodes.
type Unsettled struct {
	Listed bool // only these are
	GUIDs  map[events.GUID]bool
}

// In yields those that a topology has, in no order.
func (u *Unsettled) In(t *fabric.Topology) iter.Seq[*fabric.Node] {
	if !u.Listed {
		return maps.Values(t.Nodes)
	}
	return func(yield func(*fabric.Node) bool) {
		for guid := range u.GUIDs {
			if node := t.Nodes[guid]; node != nil && !yield(node) {
				return
			}
		}
	}
}

func (u *Unsettled) add(guid events.GUID) {
	if !u.Listed {
		return
	}
	if u.GUIDs == nil {
		u.GUIDs = map[events.GUID]bool{}
	}
	u.GUIDs[guid] = true
}

// observe takes an observation that the topology does not have yet.
func (u *Unsettled) observe(t *fabric.Topology, seen *events.Observation, raised Reasons) {
	moved := seen.Origin != (events.PortID{}) && seen.Origin != t.Origin
	if moved || seen.Trigger == events.OnStart || seen.Prefix != 0 || seen.Unknown != nil || raised.Has(OtherMaster) {
		*u = Unsettled{}
	}
	for _, node := range seen.Nodes {
		u.add(node.GUID)
	}
	for _, port := range seen.Ports {
		u.add(port.Node)
	}
}

// assign takes in a plan's LIDs. The manager's own is every port's MasterSMLID.
func (u *Unsettled) assign(t *fabric.Topology, assignments []events.Assignment) {
	for _, given := range assignments {
		if given.PortID == t.Origin {
			*u = Unsettled{}
		}
		u.add(given.Node)
	}
}

// acknowledge follows the fold of a wave that every port took. One that began before the latest settings may have
// passed ports over.
func (u *Unsettled) acknowledge(s *State, step events.Step) {
	addressed := step == events.Address && max(s.LastConfig(), s.Clients.Regrouped) <= s.Plan.Basis
	if !addressed && (step != events.Activate || !u.Listed) {
		return
	}
	rest := Unsettled{Listed: true}
	for node := range u.In(s.Topology) {
		if !isSettled(s, node) {
			rest.add(node.GUID)
		}
	}
	*u = rest
}

func isSettled(s *State, node *fabric.Node) bool {
	smLID := s.LIDs[s.Topology.Origin].LID
	for port := range node.Addressed() {
		addressed := port.LID != 0 && fabric.HeldLID(port) == s.DecidedLID(port) && port.Manager == smLID
		if !addressed || !s.Clients.Told[port.PortID] {
			return false
		}
	}
	return !slices.ContainsFunc(node.Ports, func(port events.PortStatus) bool { return port.State == events.Waiting })
}
