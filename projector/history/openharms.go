package history

import (
	"maps"
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A finalState is the fabric as an incident left it.
type finalState struct {
	frame     Frame
	standing  []Cause // slow cables, and hosts out of sight
	congested []Cause
	flows     map[events.Pair]bool // on Ethernet: whether any flow of the pair is broken
}

func unknownHosts(frame Frame) (hosts []Cause) {
	for _, node := range frame.unknown.Nodes {
		for port := range node.Addressed() {
			if node.IsHost() {
				hosts = append(hosts, Cause{Kind: HostUnknown, At: port.PortID, Peer: port.Peer})
			}
		}
	}
	return hosts
}

// OpenHarms follows the harms that outlast their incidents, by ID.
type OpenHarms map[events.Seq][]Harm

// Close takes a closed incident, and returns the IDs whose harms it has begun or ended. Some may have none left
// that last, and the caller may delete those.
func (l OpenHarms) Close(r *Record) (changed []events.Seq) {
	found, held := r.causes(), map[Cause]bool{}
	for id, harms := range l {
		for i := range harms {
			harm := &harms[i]
			accepted := r.givenUp.covers(harm.Cause)
			if harm.Until == 0 && (accepted != 0 || r.ends(*harm, found)) {
				harm.Accepted = accepted
				harm.Until, harm.EndedBy, harm.Ended = r.Last, r.ID, r.Ended
				changed = append(changed, id)
			}
			held[harm.Cause] = held[harm.Cause] || harm.Until == 0
		}
	}
	harms := slices.Clone(r.transient)
	dropped := sync.OnceValue(func() map[Cause]int { return r.drops.in(r.Frames[0]) })
	for _, cause := range slices.SortedFunc(maps.Keys(found), Cause.compare) {
		if !held[cause] || cause.Kind == NoRoute && found[cause].pairs > dropped()[cause] {
			harms = append(harms, Harm{Cause: cause, Name: found[cause].name, From: r.Last})
		}
	}
	if len(harms) > 0 {
		l[r.ID], changed = harms, append(changed, r.ID)
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// HarmsSoFar returns those of an incident that is open.
func (r *Record) HarmsSoFar() []Harm {
	harms := slices.Clone(r.transient)
	for _, harm := range r.transient {
		if harm.Kind == SlowCable || harm.Kind == Congested {
			harms = append(harms, Harm{Cause: harm.Cause, From: r.Last})
		}
	}
	return harms
}

type finding struct {
	name  string
	pairs int // with no route
}

// causes returns what is wrong as the incident closes. Of the hosts that are away it has only those that it took.
func (r *Record) causes() map[Cause]finding {
	found := map[Cause]finding{}
	for pair, broken := range r.left.flows {
		if broken {
			found[Cause{Kind: FlowBroken, Flow: pair}] = finding{name: r.Changes[0].Place()}
		}
	}
	for _, cause := range r.left.congested {
		found[cause] = finding{}
	}
	if r.left.frame.Topology == nil {
		return found
	}
	for _, cause := range r.left.standing {
		found[cause] = finding{}
	}
	before, after := r.Frames[0], r.left.frame
	for host, was := range before.layout.attachments {
		if was.Switch != fabric.NoSwitch && after.layout.attachments[host].Switch == fabric.NoSwitch {
			port := before.Topology.Port(before.layout.hostIDs[host])
			name := before.Topology.Name(port.Node)
			found[Cause{Kind: HostAway, At: port.PortID, Peer: port.Peer}] = finding{name: name}
		}
	}
	for cause, pairs := range r.drops.in(after) {
		found[cause] = finding{pairs: pairs}
	}
	maps.DeleteFunc(found, func(cause Cause, _ finding) bool { return r.givenUp.covers(cause) != 0 })
	return found
}

// ends says whether an earlier incident's harm is over after this one.
func (r *Record) ends(harm Harm, found map[Cause]finding) bool {
	if harm.Kind == FlowBroken { // when its job has ended, the link decides
		broken, exists := r.left.flows[harm.Flow]
		returned := func(c Change) bool { return c.What == CameUp && c.Place() == harm.Name }
		return exists && !broken || !exists && r.Ethernet && slices.ContainsFunc(r.Changes, returned)
	}
	after := r.left.frame
	if after.Topology == nil {
		return false
	}
	if harm.Kind != HostAway {
		_, still := found[harm.Cause]
		return !still
	}
	socket := after.Topology.Port(harm.Peer) // a new adapter there, under the old name, is the same host
	replaced := socket != nil && after.attached(socket.Peer) && after.Topology.Name(socket.Peer.Node) == harm.Name
	return after.attached(harm.At) || replaced
}
