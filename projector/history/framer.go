package history

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A framer makes frames of a state as that is folded. It reads only the nodes that the events touched, and its frames
// share the state's LFTs.
type framer struct {
	state  *projector.State
	latest Frame
	own    projector.OwnLFTs

	all     bool                 // any node may differ from the latest frame's
	touched map[events.GUID]bool // or these may: an event named them, or a wave is to give them a LID or a link
	slow    map[events.PortID]Cause
}

func newFramer(state *projector.State) *framer {
	return &framer{
		state: state, latest: Frame{Topology: fabric.NewTopology(), layout: newLayout()}, own: projector.OwnLFTs{},
		all: true, touched: map[events.GUID]bool{}, slow: map[events.PortID]Cause{},
	}
}

// These waves change no port, or only those that await a LID or are waiting to be activated.
var foreseenSteps = []events.Step{
	events.Address, events.Activate, events.WriteLFTs, events.SetVLs, events.PauseMulticast, events.TrimMulticast,
}

// expect must see each event before the state folds it.
func (f *framer) expect(event events.Event) {
	if f.latest.LFTs != nil {
		f.own.Prepare(f.state, event)
	}
	switch body := event.Body.(type) {
	case *events.Config:
		f.all = true
	case *events.Observation:
		for _, guid := range observedNodes(body) {
			f.touched[guid] = true
		}
		f.touchUnknown()
	case *events.Plan:
		for _, given := range body.LIDs {
			f.touched[given.Node] = true
		}
	case *events.Applied:
		f.all = f.all || f.state.Plan.Live && !slices.Contains(foreseenSteps, f.state.Plan.Step())
	}
}

func (f *framer) touchUnknown() {
	for guid := range f.state.Unknown.Nodes {
		f.touched[guid] = true
	}
}

// next returns a frame of the state as it is.
func (f *framer) next() Frame {
	s, before := f.state, f.latest
	frame := Frame{LFTs: maps.Clone(s.LFTs), observed: s.LastObservation(), lacksLFTs: lacksLFTs(s)}
	frame.Topology = &fabric.Topology{Nodes: before.Topology.Nodes, Origin: s.Topology.Origin}
	frame.Topology.Aliases, frame.unknown.Nodes = s.Topology.Aliases, projector.Remembered(s)
	known, lastKnown := s.Topology.Joined(frame.unknown.Nodes), s.LastKnown()
	f.touchUnknown()
	if f.all {
		for _, guid := range changedNodes(before.Topology, known) {
			f.touched[guid] = true
		}
	}
	var changed []events.GUID
	for guid := range f.touched {
		kept, node := before.Topology.Nodes[guid], known.Nodes[guid]
		if node != nil {
			node = copyUnlessSame(kept, node)
		}
		f.noteSlow(lastKnown, kept, node)
		if !awaitsWave(s, node) {
			delete(f.touched, guid)
		}
		if node == kept {
			continue
		}
		if changed == nil {
			frame.Topology.Nodes = maps.Clone(frame.Topology.Nodes)
		}
		changed, frame.Topology.Nodes[guid] = append(changed, guid), node
		if node == nil {
			delete(frame.Topology.Nodes, guid)
		}
	}
	frame.layout = before.layoutFor(frame, changed)
	f.latest, f.all, f.own = frame, false, projector.OwnLFTs{}
	return frame
}

// awaitsWave says whether a wave may change a node, which can be nil, though no later event names it.
func awaitsWave(s *projector.State, node *fabric.Node) bool {
	if node == nil {
		return false
	}
	for port := range node.Addressed() {
		if given := s.LIDs[port.PortID].LID; given != 0 && given != port.LID {
			return true
		}
	}
	return slices.ContainsFunc(node.Ports, func(port events.PortStatus) bool { return port.State == events.Waiting })
}

// noteSlow judges again the cables that a node had and has. Either may be nil.
func (f *framer) noteSlow(t *fabric.Topology, was, is *fabric.Node) {
	judge := func(id events.PortID) {
		delete(f.slow, id)
		port := t.Port(id)
		if port == nil || !port.Cabled() || id.Compare(port.Peer) > 0 {
			return
		}
		if _, short := f.state.Health.Shortfall(f.state.Topology, port); short {
			f.slow[id] = Cause{Kind: SlowCable, At: id, Peer: port.Peer}
		}
	}
	for _, node := range slices.Compact([]*fabric.Node{was, is}) {
		for i := 0; node != nil && i < len(node.Ports); i++ {
			judge(node.Ports[i].PortID)
			if !f.all { // else the far end has its own turn
				judge(node.Ports[i].Peer)
			}
		}
	}
}

// slowCables returns those of the latest frame.
func (f *framer) slowCables() []Cause { return slices.Collect(maps.Values(f.slow)) }
