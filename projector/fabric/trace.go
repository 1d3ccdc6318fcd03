package fabric

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A Hop is a switch that a packet comes to, or the host that sends it. In is 0 at the sender, and Out is the LFT's
// entry as it stands.
type Hop struct {
	Node    *Node
	In, Out events.Port
}

// Exit returns the external port by which the packet is to leave, or nil.
func (h Hop) Exit() *events.PortStatus {
	if h.Out == 0 || int(h.Out) >= len(h.Node.Ports) {
		return nil
	}
	return &h.Node.Ports[h.Out]
}

// Outcome is how a packet's path ends.
type Outcome uint8

// The outcomes, and the port that Trace returns with each.
const (
	Delivered Outcome = iota // to this end port, which need not have the LID
	NoEntry                  // in the LFT of the switch that it entered by this port
	Inactive                 // is the link at this output port
	Looped                   // back to the switch that has this port
)

// Forwarding is where Trace reads the nodes and their LFTs.
type Forwarding struct {
	Node  func(events.GUID) *Node // nil if there is none
	Entry func(events.GUID, events.LID) events.Port
}

// Trace follows one packet through the LFTs, from a port that exists, and calls visit at each hop.
func (f Forwarding) Trace(from events.PortID, dlid events.LID, visit func(Hop)) (events.PortID, Outcome) {
	hop := Hop{Node: f.Node(from.Node), Out: from.Port}
	passed := make([]*Node, 0, 16)
	for at := from; ; {
		if hop.Out == 0 { // all but the sending host choose by their LFT
			if !hop.Node.IsSwitch() {
				return at, Delivered
			}
			if slices.Contains(passed, hop.Node) {
				return at, Looped
			}
			passed, hop.Out = append(passed, hop.Node), f.Entry(at.Node, dlid)
		}
		visit(hop)
		if hop.Out == 0 {
			return events.PortID{Node: at.Node}, Delivered
		}
		exit := hop.Exit()
		if exit == nil {
			return at, NoEntry
		}
		at = exit.Peer
		next := f.Node(at.Node)
		if next == nil || int(at.Port) >= len(next.Ports) || !carriesData(exit, &next.Ports[at.Port]) {
			return exit.PortID, Inactive
		}
		hop = Hop{Node: next, In: at.Port}
	}
}

// A Tracer follows the packets of all switches of a graph to one LID at a time, and traces each switch once.
type Tracer struct {
	graph   *Graph
	routes  Routes
	dlid    events.LID
	home    Home
	results []traceResult // by switch
}

type traceResult uint8

const (
	untraced traceResult = iota
	dropped
	arrived
)

// NewTracer takes an LFT for each switch of the graph. They may be of any length.
func NewTracer(g *Graph, routes Routes) *Tracer {
	return &Tracer{graph: g, routes: routes, results: make([]traceResult, len(g.Switches))}
}

// SetDestination names the LID to follow, and the port at which its packets should leave the switches.
func (t *Tracer) SetDestination(dlid events.LID, home Home) {
	t.dlid, t.home = dlid, home
	clear(t.results)
}

// Next returns a switch's entry for the destination, and the switch that it leads to, or NoSwitch.
func (t *Tracer) Next(s Switch) (events.Port, Switch) {
	port := t.routes[s].Port(t.dlid)
	return port, t.graph.Next(s, port)
}

// Arrives says whether packets from a switch, which may be NoSwitch, come to the destination.
func (t *Tracer) Arrives(s Switch) bool {
	if s == NoSwitch {
		return false
	}
	if t.results[s] == untraced {
		t.results[s] = dropped // which is what a forwarding loop finds when it comes back here
		port, next := t.Next(s)
		if t.home == (Home{s, port}) || t.Arrives(next) {
			t.results[s] = arrived
		}
	}
	return t.results[s] == arrived
}

// Path yields the switches and output ports from a switch to the destination, or nothing if packets do not arrive.
func (t *Tracer) Path(from Switch) iter.Seq2[Switch, events.Port] {
	return func(yield func(Switch, events.Port) bool) {
		for s := from; t.Arrives(s); {
			port, next := t.Next(s)
			if !yield(s, port) || t.home.Switch == s {
				return
			}
			s = next
		}
	}
}
