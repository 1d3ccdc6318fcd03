// Package ftree is the fat-tree engine. It recognises trees, however damaged or irregular, and orders their switches
// so that one VL serves every path that climbs and then descends, and reaches hosts on upper switches too.
package ftree

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/onevl"
)

// Engine is the fat-tree engine.
var Engine = fatTree{onevl.New(events.FatTree, orders)}

type fatTree struct{ onevl.Engine }

// HostOrder returns the servers' ports in the order for which the routes are spread, compute hosts first.
func (fatTree) HostOrder(g *fabric.Graph, config events.Config) []events.PortID {
	hosts, _ := onevl.Lineup(g, config)
	ports := make([]events.PortID, len(hosts))
	for i, host := range hosts {
		ports[i] = host.PortID
	}
	return ports
}
