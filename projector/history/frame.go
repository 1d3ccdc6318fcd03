// Package history answers questions about a fabric's past: where packets went, what changed, why, and who was
// hurt. It reads what the log recorded and routes nothing, so an old incident always reads the same.
package history

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Imported is the source of a log that was made from files, and that no manager wrote.
const Imported events.Source = "import"

// A Frame is what the devices held at one moment. It never changes.
type Frame struct {
	Topology *fabric.Topology
	LFTs     fabric.LFTs

	observed  events.Seq // the latest observation
	lacksLFTs bool       // the switches had LFTs, but the log does not know them

	unknown projector.Unknown // the part of Topology that is only as it was last known
	layout  *layout           // if a Recorder made the frame
}

// Next returns a frame of a state. It shares with f, which may be the zero Frame, what is still the same.
func (f Frame) Next(s *projector.State) Frame {
	next := Frame{Topology: fabric.NewTopology(), LFTs: fabric.LFTs{}}
	next.observed, next.lacksLFTs = s.LastObservation(), lacksLFTs(s)
	next.Topology.Origin, next.Topology.Aliases = s.Topology.Origin, s.Topology.Aliases
	unknown := &fabric.Topology{Nodes: projector.Remembered(s)}
	next.unknown.Nodes = unknown.Clone().Nodes // the fold changes their ports when they come back in sight
	for guid, node := range s.Topology.Joined(next.unknown.Nodes).Nodes {
		var kept *fabric.Node
		if f.Topology != nil {
			kept = f.Topology.Nodes[guid]
		}
		next.Topology.Nodes[guid] = copyUnlessSame(kept, node)
	}
	for guid, lft := range s.LFTs {
		next.LFTs[guid] = f.LFTs[guid]
		if !slices.Equal(lft, f.LFTs[guid]) {
			next.LFTs[guid] = slices.Clone(lft)
		}
	}
	return next
}

// copyUnlessSame returns a frame's node, which may be nil, if it is still as a state has it, and else a copy.
func copyUnlessSame(kept, node *fabric.Node) *fabric.Node {
	if kept != nil && kept.Node == node.Node && kept.Alias == node.Alias && slices.Equal(kept.Ports, node.Ports) {
		return kept
	}
	return &fabric.Node{Node: node.Node, Ports: node.Ports, Alias: node.Alias}
}

// FrameOf returns a frame that copies nothing, and lasts only while the state stays as it is.
func FrameOf(s *projector.State) Frame {
	return Frame{s.LastKnown(), s.LFTs, s.LastObservation(), lacksLFTs(s), s.Unknown, nil}
}

func lacksLFTs(s *projector.State) bool {
	if s.Config.Source != Imported {
		return false
	}
	for _, lft := range s.LFTs {
		if slices.ContainsFunc(lft, func(port events.Port) bool { return port != events.NoRoute }) {
			return false
		}
	}
	return true
}

// attached says whether a host's port has a LID, and a link to a switch that carries data.
func (f Frame) attached(host events.PortID) bool {
	port := f.Topology.Port(host)
	far := f.Topology.ActivePeer(port)
	return far != nil && port.LID.Valid() && f.Topology.Nodes[far.Node].IsSwitch()
}
