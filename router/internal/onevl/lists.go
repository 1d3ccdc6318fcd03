package onevl

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/paths"
)

type guidSet map[events.GUID]bool

func setOf(guids []events.GUID) guidSet {
	set := guidSet{}
	for _, guid := range guids {
		set[guid] = true
	}
	return set
}

func (set guidSet) names(host fabric.Host) bool { return set[host.Node] || set[host.GUID] }

// givenRoots returns the switches that the configuration names, directly or by one of their hosts.
func givenRoots(g *fabric.Graph, config events.Config) []fabric.Switch {
	var roots []fabric.Switch
	given := setOf(config.Roots)
	for s, v := range g.Switches {
		if given[v.GUID] || slices.ContainsFunc(v.Hosts, given.names) {
			roots = append(roots, fabric.Switch(s))
		}
	}
	return roots
}

// Lineup returns the servers in order, the compute hosts first, and how many those are.
// Without a list of them, every server is one that is not listed for I/O.
func Lineup(g *fabric.Graph, config events.Config) (hosts []fabric.Host, compute int) {
	computes, serves := setOf(config.Compute), setOf(config.IO)
	all := paths.Lineup(g)
	hosts = all[:0]
	var others []fabric.Host
	for _, host := range all {
		if computes.names(host) || len(computes) == 0 && !serves.names(host) {
			hosts = append(hosts, host)
		} else {
			others = append(others, host)
		}
	}
	return append(hosts, others...), len(hosts)
}
