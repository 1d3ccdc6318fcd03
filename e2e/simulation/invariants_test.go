package simulation

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// requireSafe looks into the devices themselves. It holds after every write.
func (w *world) requireSafe() {
	w.requireSafeTrees()
	graph, tables := w.answerable()
	if found := verify.Check(graph, graph.Routes(tables), w.lanes(graph)); found.CreditLoop {
		w.t.Fatalf("after request %d there is a credit loop through %v:\n%s", w.sent, found.Loop, tail(w.said.String()))
	}
}

// answerable returns the traffic that the manager vouches for: all but the parts that nothing joins to what it sees.
func (w *world) answerable() (*fabric.Graph, fabric.LFTs) {
	topology, tables := w.devices.Traffic()
	graph := fabric.NewGraph(topology, fabric.HeldLID)
	parts, inSight := graph.Parts(), make([]bool, len(graph.Switches))
	for s, v := range graph.Switches {
		inSight[parts[s]] = inSight[parts[s]] || w.bridge.State.Topology.Nodes[v.GUID] != nil
	}
	for s, v := range graph.Switches {
		for i := range topology.Nodes[v.GUID].Ports {
			if port := &topology.Nodes[v.GUID].Ports[i]; port.Cabled() && !inSight[parts[s]] {
				far := topology.Port(port.Peer)
				far.Peer, far.State, port.Peer, port.State = events.PortID{}, events.Down, events.PortID{}, events.Down
			}
		}
	}
	return fabric.NewGraph(topology, fabric.HeldLID), tables
}

// lanes are those that hosts are told to use.
func (w *world) lanes(graph *fabric.Graph) verify.PathSLs {
	if levels := w.bridge.State.SLsIn(graph); levels != nil {
		return verify.PathSLsOf(graph, levels)
	}
	return nil
}

// requireSound holds at rest: the log says what the devices hold, and in that all pairs connect.
func (w *world) requireSound() {
	state := w.bridge.State
	if !state.Converged() {
		w.t.Fatalf("it waits for %s:\n%s", state.Status().Waiting, tail(w.said.String()))
	}
	topology, tables := w.devices.Traffic()
	for guid, node := range state.Topology.Nodes {
		if diff := tables[guid].Diff(state.LFTs[guid]); len(diff) > 0 {
			w.t.Fatalf("%s holds another table than the log says: %v", node.Name(), diff)
		}
		for port := range node.Addressed() {
			if level := w.devices.MasterSMSL(port.PortID); state.Routing.Lanes > 1 && level != state.SL(port.PortID, state.Topology.Origin) {
				w.t.Fatalf("%s would reach the manager on level %d", node.Name(), level)
			}
		}
		for _, port := range node.Ports {
			if real := topology.Port(port.PortID); port.Cabled() && (port.State != events.Active || real.Peer != port.Peer || real.LID != port.LID) {
				w.t.Fatalf("%s is %+v, but the log says %+v", topology.PortName(port.PortID), real, port)
			}
		}
	}
	graph := fabric.NewGraph(state.Topology, fabric.HeldLID)
	found := verify.Check(graph, graph.Routes(state.LFTs), w.lanes(graph))
	// Tables that were found in place may lack paths to switches, as OpenSM's do.
	if found.Unreachable > 0 || found.CreditLoop || found.Unmanageable > 0 && !state.Routing.Found {
		w.t.Fatalf("the tables are not sound: %+v", found)
	}
	if !w.devices.Carries(state.Topology, state.Routing.Lanes) {
		w.t.Fatalf("the switches do not keep %d levels apart", state.Routing.Lanes)
	}
	w.requireSoundTrees() // and with that, requireReplayable
	w.requireSoundPartitions()
}

// requireComplete holds at rest while no device misbehaves: the log has every cable that is in sight.
func (w *world) requireComplete() {
	known := w.bridge.State.LastKnown()
	for _, node := range known.Nodes {
		for _, port := range node.Ports {
			if far := known.Port(port.Peer); port.Cabled() && (far == nil || far.Peer != port.PortID) {
				w.t.Fatalf("only one end has the cable at %s:\n%s", known.PortName(port.PortID), tail(w.said.String()))
			}
		}
	}
	for cable, inSight := range w.devices.Reachable(w.cables()) {
		if port := w.bridge.State.Topology.Port(cable[0]); inSight != (port != nil && port.Peer == cable[1]) {
			w.t.Fatalf("%s is in sight: %t, but the log says otherwise:\n%s", w.cabling.CableName(cable), inSight, tail(w.said.String()))
		}
	}
}

func (w *world) cables() (cables []fabric.Cable) {
	for _, node := range w.cabling.Sorted() {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() && fabric.CableAt(port)[0] == port.PortID {
				cables = append(cables, fabric.CableAt(port))
			}
		}
	}
	return cables
}
