package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// LinkHealth is what is known of cables that are going bad.
type LinkHealth struct {
	Failures map[fabric.Cable][]time.Time // of cables between switches: the latest that the flap policy counts
	Best     map[events.PortID]BestLink   // by a switch's port whose link is down, or slower than it was
}

// BestLink is the fastest link that a port has had to a peer.
type BestLink struct {
	Peer events.PortID
	Link events.LinkMode
}

func newLinkHealth() LinkHealth {
	return LinkHealth{map[fabric.Cable][]time.Time{}, map[events.PortID]BestLink{}}
}

// observe takes an observation that t does not have yet. It returns the cables between switches that went down or
// retrained by themselves. A switch that leaves or reboots explains the failures of its cables, and also those just
// before, since its links need not be seen to fall together.
func (h *LinkHealth) observe(
	t *fabric.Topology, seen *events.Observation, policy events.FlapPolicy, now time.Time,
) []fabric.Cable {
	h.rememberBest(t, seen)
	if policy.Failures <= 0 {
		clear(h.Failures)
		return nil
	}
	failed, restarted := failedCables(t, seen)
	for _, cable := range failed {
		times := append(h.Failures[cable], now)
		h.Failures[cable] = times[max(0, len(times)-policy.Failures):]
	}
	explained := func(cable fabric.Cable) bool { return restarted[cable[0].Node] || restarted[cable[1].Node] }
	maps.DeleteFunc(h.Failures, func(cable fabric.Cable, times []time.Time) bool {
		return explained(cable) || now.Sub(times[len(times)-1]) > policy.Within
	})
	return slices.DeleteFunc(failed, explained)
}

// failedCables returns the cables between switches that failed, and the switches that left, forgot their LID or lost
// every link.
func failedCables(t *fabric.Topology, seen *events.Observation) ([]fabric.Cable, map[events.GUID]bool) {
	var failed []fabric.Cable
	fell, restarted := map[events.PortID]bool{}, map[events.GUID]bool{}
	for _, guid := range seen.Gone {
		restarted[guid] = true
	}
	for _, now := range seen.Ports {
		was := t.Port(now.PortID)
		if was == nil || !t.Nodes[now.Node].IsSwitch() {
			continue
		}
		retrained := was.State == events.Active && now.State == events.Waiting
		switch {
		case now.Port == 0 && was.LID != 0 && now.LID == 0:
			restarted[now.Node] = true
		case was.Cabled() && (now.State == events.Down || retrained):
			peer := t.Nodes[was.Peer.Node]
			fell[now.PortID] = true
			if peer != nil && peer.IsSwitch() && !fell[was.Peer] {
				failed = append(failed, fabric.CableAt(was))
			}
		}
	}
	stillUp := func(port events.PortStatus) bool { return port.Cabled() && !fell[port.PortID] }
	for _, cable := range failed {
		for _, port := range cable {
			restarted[port.Node] = restarted[port.Node] || !slices.ContainsFunc(t.Nodes[port.Node].Ports, stillUp)
		}
	}
	return failed, restarted
}

// rememberBest keeps what an observation is about to make the topology forget.
func (h *LinkHealth) rememberBest(t *fabric.Topology, seen *events.Observation) {
	remember := func(port *events.PortStatus) {
		if port != nil && port.Cabled() && t.Nodes[port.Node].IsSwitch() {
			h.Best[port.PortID] = BestLink{port.Peer, h.bestSoFar(t, port.PortID, port.Peer)}
		}
	}
	for _, guid := range seen.Gone {
		if node := t.Nodes[guid]; node != nil {
			for i := range node.Ports {
				remember(&node.Ports[i])
			}
		}
	}
	for i := range seen.Ports {
		now := &seen.Ports[i]
		remember(t.Port(now.PortID))
		best := h.Best[now.PortID]
		if now.Cabled() && (now.Peer != best.Peer || fabric.RateOf(now) >= fabric.LinkRate(best.Link)) {
			delete(h.Best, now.PortID)
		}
	}
}

// Shortfall returns the link that a cabled port should have, if the one that it has is slower: the best that it has
// had to that peer, or that both support. The port may be the topology's own, or one of the next observation.
func (h *LinkHealth) Shortfall(t *fabric.Topology, port *events.PortStatus) (better events.LinkMode, slow bool) {
	better = faster(h.bestSoFar(t, port.PortID, port.Peer), port.Able)
	rate := fabric.RateOf(port)
	return better, port.Cabled() && rate > 0 && rate < fabric.LinkRate(better)
}

func (h *LinkHealth) bestSoFar(t *fabric.Topology, a, b events.PortID) (best events.LinkMode) {
	for _, ports := range [][2]events.PortID{{a, b}, {b, a}} {
		if former := h.Best[ports[0]]; former.Peer == ports[1] {
			best = faster(best, former.Link)
		}
		if port := t.Port(ports[0]); port != nil && port.Peer == ports[1] {
			best = faster(best, events.LinkMode{Width: port.Width, Speed: port.Speed})
		}
	}
	return best
}

func faster(a, b events.LinkMode) events.LinkMode {
	if fabric.LinkRate(b) > fabric.LinkRate(a) {
		return b
	}
	return a
}
