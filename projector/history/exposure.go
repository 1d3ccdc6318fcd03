package history

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// seats says whether a host's port has a LID and a link that carries data.
func (f Frame) seats(end events.PortID) bool {
	port := f.Topology.Port(end)
	far := across(f.Topology, port)
	return far != nil && port.LID.Valid() && f.Topology.Nodes[far.Node].IsSwitch()
}

// A bundle is the pairs from the hosts of one switch to the host at which a stage is aimed.
type bundle struct {
	from   fabric.Switch
	pairs  int
	marked bool // the senders' own cables are
}

// bundles yields the pairs in focus whose hosts are both on switches.
func (c *cast) bundles(st *stage, focus *Focus, marked map[fabric.Home]bool) iter.Seq[bundle] {
	type kind struct {
		from   fabric.Switch
		role   role
		marked bool
	}
	var kinds []kind
	sizes, kindOf := map[kind]int{}, make([]kind, len(c.hosts))
	for host, end := range c.hosts {
		k := kind{st.seats[host].Switch, focus.roleOf(end.Node), marked[st.seats[host].Home]}
		if sizes[k] == 0 && k.from != fabric.NoSwitch {
			kinds = append(kinds, k)
		}
		kindOf[host] = k
		sizes[k]++
	}
	return func(yield func(bundle) bool) {
		for to, target := range kindOf {
			if target.from == fabric.NoSwitch || target.role == 0 {
				continue
			}
			st.aim(to)
			for _, k := range kinds {
				pairs := sizes[k]
				if k == target {
					pairs--
				}
				if pairs > 0 && k.role.talksTo(target.role) && !yield(bundle{k.from, pairs, k.marked}) {
					return
				}
			}
		}
	}
}

// drops counts the pairs in focus that the LFTs do not deliver, by their two switches.
func (f Frame) drops(focus *Focus) map[Cause]int {
	c := newCast(f)
	st, switches := c.stage(f), make([]events.PortID, len(c.switches))
	for guid, s := range c.switches {
		switches[s].Node = guid
	}
	dropped := map[Cause]int{}
	for b := range c.bundles(st, focus, nil) {
		if !st.delivers(b.from) {
			dropped[Cause{Kind: NoRoute, At: switches[b.from], Peer: switches[st.target.Switch]}] += b.pairs
		}
	}
	return dropped
}

// crossing counts the pairs in focus whose packets arrive over a cable at any of some ports.
func (f Frame) crossing(focus *Focus, ports []events.PortID) (pairs int) {
	c, marked := newCast(f), map[fabric.Home]bool{}
	for _, end := range ports {
		if s, isSwitch := c.switches[end.Node]; isSwitch {
			marked[fabric.Home{Switch: s, Port: end.Port}] = true
		}
	}
	st := c.stage(f)
	for b := range c.bundles(st, focus, marked) {
		if !st.delivers(b.from) {
			continue
		}
		crosses := b.marked || marked[st.target.Home]
		for s := b.from; !crosses && !f.blind && s != fabric.NoSwitch; {
			port, next := st.hop(s)
			crosses, s = marked[fabric.Home{Switch: s, Port: port}], next
		}
		if crosses {
			pairs += b.pairs
		}
	}
	return pairs
}

// feels says whether a harm may concern a pair in focus. For cables and routes only the paths can tell.
func (f *Focus) feels(cause Cause) bool {
	switch cause.Kind {
	case HostAway, HostUnknown:
		return f.roleOf(cause.At.Node) != 0
	case FlowBroken:
		return f.roleAt(cause.Flow.From).talksTo(f.roleAt(cause.Flow.To))
	}
	return true
}
