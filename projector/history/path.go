package history

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Path is the way that packets took from one port to another.
type Path struct {
	Pair
	FromLID   events.LID `json:"from_lid"`
	ToLID     events.LID `json:"to_lid"`
	SL        events.SL  `json:"level"`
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
}

// Paths traces both ways between each port of one list and each of another.
func Paths(s *projector.State, ones, others []NamedPort) []Path {
	frame, whole, paths := FrameOf(s), s.WithUnknown(), []Path{}
	keyring := s.PKeys()
	pkeys := func(id NamedPort) projector.PKeyTable {
		return keyring.Keys(whole.Topology.Nodes[id.PortID.Node].Kind, whole.Topology.Port(id.PortID))
	}
	trace := func(from, to NamedPort) Path {
		path := frame.Trace(Pair{from, to})
		path.SL = whole.SL(from.PortID, to.PortID)
		if path.Arrives && pkeys(from).KeyTo(pkeys(to)) == 0 {
			path.Arrives, path.Forbidden = false, true
			path.Broke = "the partitions forbid it: the ports share none in which either is a full member"
		}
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
			path.Hops = append(path.Hops, Hop{node.GUID, node.Name(), node.Ports[0].LID, hop.In, hop.Out})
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
