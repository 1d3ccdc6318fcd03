package simulation

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// pathSLs are those that hosts are told to use.
func pathSLs(w *world, graph *fabric.Graph) verify.PathSLs {
	sls := w.bridge.State.SLsIn(graph)
	if sls != nil {
		return verify.PathSLsOf(graph, sls)
	}
	return nil
}

// requireSound is requireTrue, and that the states are those of the log.
func requireSound(w *world) {
	requireTrue(w)
	requireReplayable(w)
}

// requireRested holds at rest while no device misbehaves.
func requireRested(w *world) {
	requireOneMaster(w)
	requireComplete(w)
	requireTrue(w)
	w.tally.rests++
}

// requireTrue holds at rest: the log says what the devices hold, and in that all pairs connect.
func requireTrue(w *world) {
	state := w.bridge.State
	if !w.router.State().Converged() || !state.Converged() {
		w.fail("it waits for %s", state.Status().Waiting)
	}
	topology, lfts := w.devices.Traffic()
	for guid, node := range state.Topology.Nodes {
		diff := lfts[guid].Diff(state.LFTs[guid])
		if len(diff) > 0 {
			w.t.Fatalf("%s holds another LFT than the log says: %v", node.Name(), diff)
		}
		for port := range node.Addressed() {
			sl := w.devices.Port(port.PortID).MasterSMSL()
			if state.Routing.Lanes > 1 && sl != state.SL(port.PortID, state.Topology.Origin) {
				w.t.Fatalf("%s would reach the manager on SL %d", node.Name(), sl)
			}
		}
		for _, port := range node.Ports {
			real := topology.Port(port.PortID)
			if port.Cabled() && (port.State != events.Active || real.Peer != port.Peer || real.LID != port.LID) {
				w.t.Fatalf("%s is %+v, but the log says %+v", topology.PortName(port.PortID), real, port)
			}
		}
	}
	graph := fabric.NewGraph(state.Topology, fabric.HeldLID)
	found := verify.Check(graph, graph.Routes(state.LFTs), pathSLs(w, graph))
	// LFTs that were found in place may lack paths to switches, as OpenSM's do.
	if found.Unreachable > 0 || found.CreditLoop || found.Unmanageable > 0 && !state.Routing.Found {
		w.t.Fatalf("the LFTs are not sound: %+v", found)
	}
	if !state.QoS.InForce.On() && !w.devices.Carries(state.Topology, state.Routing.Lanes) {
		w.t.Fatalf("the switches do not keep %d SLs apart", state.Routing.Lanes)
	}
	w.require(restInvariants)
}

func requireWholeCables(w *world, known *fabric.Topology) {
	for _, node := range known.Nodes {
		for _, port := range node.Ports {
			far := known.Port(port.Peer)
			if port.Cabled() && (far == nil || far.Peer != port.PortID) {
				w.fail("only one port has the cable at %s", known.PortName(port.PortID))
			}
		}
	}
}

// requireComplete holds at rest while no device misbehaves: the log has every cable that is in reach.
func requireComplete(w *world) {
	requireWholeCables(w, w.bridge.State.LastKnown())
	for cable, inReach := range w.leader().wire.port.Reachable(w.wired) {
		port := w.bridge.State.Topology.Port(cable[0])
		if inReach != (port != nil && port.Peer == cable[1]) {
			w.fail("%s is in reach: %t, but the log says otherwise", w.cabling.CableName(cable), inReach)
		}
	}
}
