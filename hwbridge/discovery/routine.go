package discovery

import (
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// A routine is the switches that a light sweep reads in full as it is their turn, or for a name. They come last, and
// give way to a repair, since a slow switch may take half a minute.
type routine struct {
	s     *Sweep
	due   []*subnet.Node
	began time.Time
}

// lacksDescription says whether a switch is due out of turn, since its NodeDescription or a host's was lost. A node
// that never gives one is soon left to its turns.
func lacksDescription(n *subnet.Node) bool {
	lost := func(n *subnet.Node) bool { return 0 < n.DescriptionTimeouts && n.DescriptionTimeouts <= maxTimeouts }
	for p := range n.AllPorts {
		if p.Peer != nil && !p.Peer.Node.IsSwitch() && lost(p.Peer.Node) {
			return true
		}
	}
	return lost(n)
}

// start reads the ports of those switches, and leaves their LFTs and MFTs to readTables.
func (r *routine) start() {
	s := r.s
	for _, n := range r.due {
		p := s.queue.of(n)
		if !n.Reached || p.done == Heavy {
			continue
		}
		p.routineTables, p.timedOut = true, false
		s.readDescription(n, n.Path)
		s.readPort0(n, func() { r.readPorts(n) })
	}
	r.due, r.began = nil, s.d.Now()
}

// readPorts queues only a window of them at a time, so that it can stop.
func (r *routine) readPorts(n *subnet.Node) {
	s, unread := r.s, n.Ports[1:]
	var next func()
	next = func() {
		if len(unread) == 0 || r.givesWay() {
			return
		}
		p := &unread[0]
		unread = unread[1:]
		s.getPortInfo(p, n.Path, s.fromSwitch(n, func(data *mad.Data) {
			s.followPort(p, mad.DecodePortInfo(data), Heavy)
			next()
		}))
	}
	for range s.mads.Window {
		next()
	}
}

// givesWay allows the routine the time of one try, so that a storm of traps does not keep it from sound switches.
func (r *routine) givesWay() bool {
	d := r.s.d
	waiting := r.s.urgent || d.Traps.Pending() || d.State.Plan.Live || d.State.MFTPlan.Live
	return waiting && d.Now().Sub(r.began) > madclient.Timeout
}

// skipsTables says whether the rest of a switch's LFT and MFT is left for its next turn.
func (r *routine) skipsTables(n *subnet.Node) bool {
	return !r.s.queue.of(n).needsTables && r.givesWay()
}
