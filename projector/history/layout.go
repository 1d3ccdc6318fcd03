package history

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A layout is a frame's topology in dense form. Each is made from the one before, for the nodes that changed, and
// numbers switches and hosts as that one does. It never changes afterwards.
type layout struct {
	switchIDs   []events.GUID
	hostIDs     []events.PortID
	graph       fabric.Graph  // of the links that carry data; its vertices have only Far and Links
	attachments []attachment  // by host
	oneSided    []events.GUID // nodes with a link whose far end names another, or is absent
	asymmetric  bool          // such a link carries data

	numbers *numbers
}

// numbers are shared by the layouts that follow from one. Only the making of a layout uses them.
type numbers struct {
	switches map[events.GUID]fabric.Switch
	hosts    map[events.PortID]int
}

// An attachment is where a host's packets enter and leave the switches.
type attachment struct {
	fabric.Home
	lid     events.LID
	unknown bool
}

var detached = attachment{Home: fabric.Home{Switch: fabric.NoSwitch}}

func newLayout() *layout {
	return &layout{numbers: &numbers{map[events.GUID]fabric.Switch{}, map[events.PortID]int{}}}
}

// layoutsOf returns a layout for each frame, all numbered alike.
func layoutsOf(frames []Frame) (layouts []*layout) {
	foreign := func(f Frame) bool { return f.layout == nil || f.layout.numbers != frames[0].layout.numbers }
	recorded := !slices.ContainsFunc(frames, foreign)
	before := Frame{Topology: fabric.NewTopology(), layout: newLayout()}
	for _, frame := range frames {
		if !recorded {
			frame.layout = before.layoutFor(frame, changedNodes(before.Topology, frame.Topology))
		}
		layouts, before = append(layouts, frame.layout), frame
	}
	return layouts
}

// layoutFor returns the layout of the next frame, which differs from this one in some nodes.
func (f Frame) layoutFor(next Frame, changed []events.GUID) *layout {
	stale := map[events.GUID]bool{}
	for _, guid := range changed {
		stale[guid] = true
		was, is := f.Topology.Nodes[guid], next.Topology.Nodes[guid]
		same := was != nil && is != nil && was.Node == is.Node
		for _, node := range []*fabric.Node{was, is} {
			for i := 0; node != nil && i < len(node.Ports); i++ {
				if !same || was.Ports[i] != is.Ports[i] {
					stale[node.Ports[i].Peer.Node] = true
				}
			}
		}
	}
	for _, unknown := range []projector.Unknown{f.unknown, next.unknown} {
		for guid := range unknown.Nodes {
			stale[guid] = true
		}
	}
	if len(stale) == 0 {
		return f.layout
	}
	l := *f.layout
	l.graph.Switches, l.attachments = slices.Clone(l.graph.Switches), slices.Clone(l.attachments)
	l.oneSided, l.asymmetric = nil, false
	for _, guid := range f.layout.oneSided { // whose far ends do not lead back to them
		stale[guid] = true
	}
	for _, guid := range slices.Sorted(maps.Keys(stale)) {
		l.remove(f.Topology.Nodes[guid])
		l.add(next, next.Topology.Nodes[guid])
	}
	return &l
}

func (l *layout) remove(node *fabric.Node) {
	if node == nil {
		return
	}
	if node.IsSwitch() {
		l.graph.Switches[l.numbers.switches[node.GUID]] = fabric.Vertex{}
		return
	}
	for _, port := range node.Ports {
		if host, numbered := l.numbers.hosts[port.PortID]; numbered {
			l.attachments[host] = detached
		}
	}
}

func (l *layout) add(f Frame, node *fabric.Node) {
	if node == nil || node.IsAggregationNode() {
		return
	}
	var vertex fabric.Vertex
	if node.IsSwitch() {
		vertex.Far = slices.Repeat([]fabric.Switch{fabric.NoSwitch}, len(node.Ports))
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		if far := f.Topology.Port(port.Peer); port.Cabled() && (far == nil || far.Peer != port.PortID) {
			l.oneSided = append(l.oneSided, node.GUID)
		}
		far := f.Topology.ActivePeer(port)
		if far == nil || !f.Topology.Nodes[far.Node].IsSwitch() {
			continue
		}
		l.asymmetric = l.asymmetric || far.Peer != port.PortID
		to := l.numberSwitch(far.Node)
		if node.IsSwitch() {
			vertex.Far[i] = to
			vertex.Links = append(vertex.Links, fabric.Link{To: to, Port: port.Port, ToPort: far.Port})
		} else if port.LID.Valid() {
			host, home := l.numberHost(port.PortID), fabric.Home{Switch: to, Port: far.Port}
			l.attachments[host] = attachment{home, port.LID, f.unknown.Has(port.PortID)}
		}
	}
	if node.IsSwitch() {
		s := l.numberSwitch(node.GUID)
		l.graph.Switches[s] = vertex
	}
}

func (l *layout) numberSwitch(guid events.GUID) fabric.Switch {
	s, numbered := l.numbers.switches[guid]
	if !numbered {
		s = fabric.Switch(len(l.switchIDs))
		l.numbers.switches[guid] = s
		l.switchIDs, l.graph.Switches = append(l.switchIDs, guid), append(l.graph.Switches, fabric.Vertex{})
	}
	return s
}

func (l *layout) numberHost(id events.PortID) int {
	host, numbered := l.numbers.hosts[id]
	if !numbered {
		host = len(l.hostIDs)
		l.numbers.hosts[id] = host
		l.hostIDs, l.attachments = append(l.hostIDs, id), append(l.attachments, detached)
	}
	return host
}

// widen gives a copy of a layout the switches and hosts of a later one, as absent.
func (l *layout) widen(switches []events.GUID, hosts []events.PortID) {
	l.graph.Switches = append(slices.Clip(l.graph.Switches), make([]fabric.Vertex, len(switches)-len(l.switchIDs))...)
	absent := slices.Repeat([]attachment{detached}, len(hosts)-len(l.hostIDs))
	l.switchIDs, l.hostIDs, l.attachments = switches, hosts, append(slices.Clip(l.attachments), absent...)
}
