package history

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Focus is the pairs that matter to someone: those between some hosts and their peers, either way.
// The nil Focus has every pair.
type Focus struct {
	roles     map[events.GUID]role
	addresses map[netip.Addr]role // on Ethernet
	rest      role                // of the nodes that are not listed

	Job events.Name // if given, only its flows count on Ethernet
}

type role uint8

const (
	asHost role = 1 << iota
	asPeer
)

// NewFocus finds the hosts of two lists of names, and returns the names that fit none. Without peers the hosts
// talk among themselves, as a job's do, and a single one talks to anyone.
func NewFocus(t *fabric.Topology, devices ethernet.Directory, hosts, peers []string) (focus *Focus, unknown []string) {
	focus = &Focus{roles: map[events.GUID]role{}, addresses: map[netip.Addr]role{}}
	directory, own := t.Directory(), asHost
	switch {
	case len(peers) > 0:
	case len(hosts) == 1:
		focus.rest, own = asPeer, asHost|asPeer
	default:
		own = asHost | asPeer
	}
	assign := func(names []string, r role) {
		for _, name := range names {
			nodes := slices.DeleteFunc(directory.Matching(name), func(n *fabric.Node) bool { return !n.IsHost() })
			_, addresses, _ := devices.Find(name)
			for _, address := range addresses {
				focus.addresses[address] |= r
			}
			if len(addresses)+len(nodes) == 0 {
				unknown = append(unknown, name)
			}
			for _, node := range nodes {
				focus.roles[node.GUID] |= r
			}
		}
	}
	assign(hosts, own)
	assign(peers, asPeer)
	return focus, unknown
}

// Empty says whether no pair can be in focus.
func (f *Focus) Empty() bool {
	all := f.rest
	for _, r := range f.roles {
		all |= r
	}
	for _, r := range f.addresses {
		all |= r
	}
	return all != asHost|asPeer
}

func (f *Focus) roleOf(node events.GUID) role {
	if f == nil {
		return asHost | asPeer
	}
	if r, listed := f.roles[node]; listed {
		return r
	}
	return f.rest
}

func (f *Focus) roleAt(address netip.Addr) role {
	if f == nil {
		return asHost | asPeer
	}
	return cmp.Or(f.addresses[address], f.rest)
}

func (f *Focus) hasFlow(job events.Name, pair events.Pair) bool {
	if f != nil && f.Job != "" {
		return job == f.Job
	}
	return f.roleAt(pair.From).talksTo(f.roleAt(pair.To))
}

func (r role) talksTo(other role) bool {
	return r&asHost != 0 && other&asPeer != 0 || r&asPeer != 0 && other&asHost != 0
}

// concerns says whether a harm may reach a pair in focus. For cables and routes only the paths can tell.
func (f *Focus) concerns(cause Cause) bool {
	switch cause.Kind {
	case HostAway, HostUnknown:
		return f.roleOf(cause.At.Node) != 0
	case FlowBroken:
		return f.roleAt(cause.Flow.From).talksTo(f.roleAt(cause.Flow.To))
	}
	return true
}
