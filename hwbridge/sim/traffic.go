package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// MaxFlows keeps the model quick, since the devices answer nothing while it runs.
const MaxFlows = 1 << 16

// A Flow is what one host's port would send to another, as a share of its own link.
type Flow struct {
	From, To events.PortID
	Share    float64
}

// traffic is what the hosts want to send. It shows only in the ports' counters.
type traffic struct {
	flows  []Flow
	intake map[*port]float64 // of slow receivers, as a share of their links

	writes Writes // when the ports were last given their flows
	cuts   int
}

// Hosts controls what the hosts send.
type Hosts struct{ f *Fabric }

// Send adds flows between ports that the topology has.
func (h Hosts) Send(flows ...Flow) error {
	return h.change(func(t *traffic) error {
		if len(t.flows)+len(flows) > MaxFlows {
			return fmt.Errorf("the model takes %d flows at most: `sim traffic off` ends them all", MaxFlows)
		}
		t.flows = append(t.flows, flows...)
		return nil
	})
}

// Slow makes a host's port take in no more than a share of its link.
func (h Hosts) Slow(host events.PortID, share float64) error {
	return h.change(func(t *traffic) error {
		if h.f.nodes[host.Node].IsSwitch() {
			return errors.New("only a host can be a slow receiver")
		}
		if t.intake == nil {
			t.intake = map[*port]float64{}
		}
		t.intake[h.f.port(host)] = share
		return nil
	})
}

// Stop ends all flows, and makes every host quick again.
func (h Hosts) Stop() error {
	return h.change(func(t *traffic) error {
		t.flows, t.intake = nil, nil
		return nil
	})
}

func (h Hosts) change(edit func(*traffic) error) error {
	h.f.mu.Lock()
	defer h.f.mu.Unlock()
	if err := edit(&h.f.traffic); err != nil {
		return err
	}
	h.f.traffic.settle(h.f)
	return nil
}

// Ports returns the hosts' ports that can send, in order.
func (h Hosts) Ports() (ports []events.PortID) {
	h.f.mu.Lock()
	defer h.f.mu.Unlock()
	for _, guid := range slices.Sorted(maps.Keys(h.f.nodes)) {
		n := h.f.nodes[guid]
		for i := range n.ports {
			if n.IsHost() && n.ports[i].carriesData() {
				ports = append(ports, n.ports[i].spec.PortID)
			}
		}
	}
	return ports
}

// Path returns the output ports that a flow takes now, or none if it would be dropped.
func (h Hosts) Path(from, to events.PortID) (outputs []events.PortID) {
	h.f.mu.Lock()
	defer h.f.mu.Unlock()
	for _, p := range dataPath(h.f.port(from), h.f.port(to)) {
		outputs = append(outputs, p.spec.PortID)
	}
	return outputs
}

func dataPath(from, to *port) (outputs []*port) {
	for out := from; out.carriesData() && len(outputs) < mad.MaxHops && from != to; {
		outputs = append(outputs, out)
		if out.peer == to {
			return outputs
		}
		next := out.peer.node
		if !next.IsSwitch() || int(lftEntry(next, to.info.LID)) >= len(next.ports) {
			break
		}
		out = &next.ports[lftEntry(next, to.info.LID)]
	}
	return nil
}

// follow lets the flows take any new routes.
func (t *traffic) follow(f *Fabric) {
	if len(t.flows) > 0 && (t.writes != f.writes || t.cuts != len(f.cuts)) {
		t.settle(f)
	}
}

// settle gives every port what it does once the flows have filled the buffers.
func (t *traffic) settle(f *Fabric) {
	t.writes, t.cuts = f.writes, len(f.cuts)
	now := f.time.now()
	for _, n := range f.nodes {
		for i := range n.ports {
			countTraffic(&n.ports[i], now)
			if counters := n.ports[i].counters.value; counters != nil {
				counters.flow = portFlow{}
			}
		}
	}
	var model creditModel
	links, intakes := map[*port]*link{}, map[*port]*link{}
	linkFor := func(among map[*port]*link, p *port, share float64) *link {
		if among[p] == nil {
			among[p] = model.addLink(share * float64(fabric.LinkRate(linkOf(p))) * 1e6 / 8)
		}
		return among[p]
	}
	for _, flow := range t.flows {
		var path []*link
		to := f.port(flow.To)
		for _, out := range dataPath(f.port(flow.From), to) {
			path = append(path, linkFor(links, out, 1))
		}
		if share, slow := t.intake[to]; slow && path != nil {
			path = append(path, linkFor(intakes, to, share))
		}
		if path != nil {
			model.addStream(path, flow.Share*path[0].rate)
		}
	}
	model.run()
	for p, l := range links {
		near, far := p.counters.edit(), p.peer.counters.edit()
		near.flow.xmit, near.flow.wait, far.flow.rcv = l.sent, l.waited, l.sent
		near.since, far.since = now, now
	}
}
