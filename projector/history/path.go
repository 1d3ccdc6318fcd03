package history

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A Path is the way that packets took from one port to another.
type Path struct {
	Pair
	FromLID   events.LID `json:"from_lid"`
	ToLID     events.LID `json:"to_lid"`
	SL        events.SL  `json:"level"`
	Class     string     `json:"class,omitzero"` // or the level of the QoS policy that gives it that SL
	VL        *events.VL `json:"vl,omitempty"`   // on which it leaves the first port, if the log has that port's map
	Hops      []Hop      `json:"hops"`
	Arrives   bool       `json:"arrives"`
	Forbidden bool       `json:"forbidden,omitzero"` // the LFTs lead there, but the partitions drop its packets
	Broke     string     `json:"broke,omitzero"`     // where and how, if it does not
	Unknown   bool       `json:"unknown,omitzero"`   // it is out of the manager's sight, and arrived when last seen
}

// A Hop is a switch on a path. Out is NoRoute if it has no entry.
type Hop struct {
	GUID events.GUID `json:"guid"`
	Name string      `json:"name"`
	LID  events.LID  `json:"lid"`
	In   events.Port `json:"in"`
	Out  events.Port `json:"out"`
	VL   *events.VL  `json:"vl,omitempty"` // at Out, if the log has that port's map
}

// Paths traces both ways between each port of one list and each of another. The query says what else a host would
// ask the SA.
func Paths(s *projector.State, ones, others []NamedPort, query qos.Query) []Path {
	frame, whole, paths := FrameOf(s), s.WithUnknown(), []Path{}
	policy := qos.InForce(s)
	trace := func(from, to NamedPort) Path {
		path := frame.Trace(Pair{from, to})
		addQoS(&path, whole, policy, query)
		if path.Arrives && s.Unknown.Has(from.PortID) {
			path.Arrives, path.Unknown = false, true
		}
		return path
	}
	for _, one := range ones {
		for _, other := range others {
			if one.PortID != other.PortID {
				paths = append(paths, trace(one, other), trace(other, one))
			}
		}
	}
	return paths
}

// addQoS gives a path its SL and VLs, and says if the partitions or the QoS forbid it.
func addQoS(path *Path, s *projector.State, policy *qos.Policy, q qos.Query) {
	path.SL = s.SL(path.From.PortID, path.To.PortID)
	if s.Topology.Port(path.From.PortID) == nil || s.Topology.Port(path.To.PortID) == nil {
		return
	}
	pkeys := s.PKeys()
	endPort := func(id events.PortID) qos.EndPort {
		node, port := s.Topology.Nodes[id.Node], s.Topology.Port(id)
		return qos.EndPort{Node: node, PortStatus: port, PKeys: pkeys.Keys(node.Kind, port)}
	}
	q.From, q.To = endPort(path.From.PortID), endPort(path.To.PortID)
	shared := q.From.PKeys.KeyTo(q.To.PKeys) != 0
	if !q.HasPKey { // Linux always names one
		q.PKey, _, _ = policy.Path(q)
		q.HasPKey = true
	}
	_, level, allowed := policy.Path(q)
	if len(s.SLs) == 0 {
		path.SL, path.Class = level.SL, fabric.Printable(level.Name)
	}
	vlAt := func(port events.PortID) *events.VL {
		if held := s.VLs[port]; held != nil {
			return new(held.SL2VL[path.SL])
		}
		return nil
	}
	path.VL = vlAt(path.From.PortID)
	for i, hop := range path.Hops {
		path.Hops[i].VL = vlAt(events.PortID{Node: hop.GUID, Port: hop.Out})
	}
	switch {
	case !path.Arrives || allowed && policy.Carries(path.SL):
		return
	case !shared:
		path.Broke = "the partitions forbid it: the ports share none in which either is a full member"
	case !allowed:
		path.Broke = "the partitions or the QoS policy forbid it with this PKey"
	default:
		path.Broke = fmt.Sprintf("the QoS forbids it: SL %d leads to no VL that has a weight", path.SL)
	}
	path.Arrives, path.Forbidden = false, true
}

// Addressed returns the ports with a LID that NODE or NODE:PORT stands for.
func Addressed(t *fabric.Topology, place string) (portIDs []NamedPort, err error) {
	nodes, number, err := t.Locate(place)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		ports := slices.Collect(node.Addressed())
		if number != 0 && !node.IsSwitch() {
			ports = []*events.PortStatus{&node.Ports[number]}
		} else if len(ports) == 0 && node.GUID == t.Origin.Node {
			ports = []*events.PortStatus{t.Port(t.Origin)}
		}
		i := slices.IndexFunc(ports, func(p *events.PortStatus) bool { return fabric.Answers(p, place) })
		if i >= 0 {
			ports = ports[i : i+1]
		}
		for _, port := range ports {
			portIDs = append(portIDs, named(t, port.PortID))
		}
	}
	if len(portIDs) == 0 {
		return nil, fmt.Errorf("%s has no cable", nodes[0].Name())
	}
	return portIDs, nil
}

// Trace follows the LFTs from one port to another. A frame has no SLs.
func (f Frame) Trace(pair Pair) Path {
	path := Path{Pair: pair, Hops: []Hop{}}
	path.Broke = f.walk(&path)
	path.Arrives = path.Broke == ""
	return path
}

// walk fills a path in, and returns why it ends early, if it does.
func (f Frame) walk(path *Path) string {
	t := f.Topology
	at, to := t.Port(path.From.PortID), t.Port(path.To.PortID)
	switch {
	case at == nil:
		return path.From.Name + " was not in the fabric"
	case to == nil:
		return path.To.Name + " was not in the fabric"
	case to.PortID == t.Origin && to.State == events.Down:
		return t.PortName(to.PortID) + " was down"
	}
	path.FromLID, path.ToLID = at.LID, to.LID
	if !to.LID.Valid() {
		return fmt.Sprintf("%v had no LID", path.To)
	}
	if f.lacksLFTs {
		return "no LFTs were imported for that time"
	}
	last, outcome := t.Forwarding(f.LFTs).Trace(at.PortID, to.LID, func(hop fabric.Hop) {
		if node := hop.Node; node.IsSwitch() {
			path.Hops = append(path.Hops, Hop{node.GUID, node.Name(), node.Ports[0].LID, hop.In, hop.Out, nil})
		}
	})
	switch {
	case outcome == fabric.Inactive:
		return t.PortName(last) + " " + idle(t.Port(last))
	case outcome == fabric.Looped:
		return "packets went in a circle, back to " + t.Name(last.Node)
	case outcome == fabric.NoEntry:
		return fmt.Sprintf("%s had no route to LID %d", t.Name(last.Node), to.LID)
	case last != to.PortID:
		return fmt.Sprintf("packets were delivered to %v", named(t, last))
	}
	return ""
}

func idle(port *events.PortStatus) string {
	switch port.State {
	case events.Down:
		return "was down"
	case events.Unresponsive:
		return "got no answer from its far end"
	}
	return "had a link that was not yet active"
}
