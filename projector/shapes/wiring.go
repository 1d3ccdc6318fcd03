// Package shapes builds regular and awkward fabrics for tests, benchmarks and the simulator.
//
// Cables are 4x QDR and waiting, no port has a LID, and the origin is the first host's port. Each node has
// as many ports as cables, numbered in the order of cabling: on a leaf, hosts come before uplinks.
// Sizes are the caller's constants, so one that no device could have is a panic.
package shapes

import (
	"fmt"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	switchGUIDs events.GUID = 0x0002c902_00000000
	hostGUIDs   events.GUID = 0x0002c903_00000000
	guidStride  events.GUID = 16 // leaves room for the GUIDs of a host's ports

	vendor = 0x2c9
	width  = 4
	speed  = "QDR"
)

// FromCables builds a fabric from pairs such as "host1:leaf". A name that starts with "host" is a host's.
func FromCables(cables ...string) *fabric.Topology {
	w := newWiring()
	for _, cable := range cables {
		a, b, ok := strings.Cut(cable, ":")
		if !ok {
			panic(fmt.Sprintf("shapes: cable %q is not NAME:NAME", cable))
		}
		w.join(a, b)
	}
	return w.Topology
}

// wiring is a fabric under construction. A node exists from its first cable on.
type wiring struct {
	*fabric.Topology
	named map[string]*fabric.Node
	hosts int
}

func newWiring() *wiring {
	return &wiring{Topology: fabric.NewTopology(), named: map[string]*fabric.Node{}}
}

func (w *wiring) join(a, b string) { w.Connect(w.addPort(a), w.addPort(b), width, speed) }

// populate gives each of the switches this many new hosts.
func (w *wiring) populate(switches []string, hosts int) {
	for _, name := range switches {
		for range hosts {
			w.join(fmt.Sprintf("host%05d", w.hosts), name)
			w.hosts++
		}
	}
}

func (w *wiring) addPort(name string) events.PortID {
	node := w.node(name)
	if node.PortCount+1 == events.NoRoute || !node.IsSwitch() && events.GUID(node.PortCount+1) == guidStride {
		panic(fmt.Sprintf("shapes: %s has too many cables", name))
	}
	node.PortCount++
	port := &w.Put(node.Node).Ports[node.PortCount]
	if !node.IsSwitch() {
		port.GUID = node.GUID + events.GUID(port.Port)
		if w.Origin == (events.PortID{}) {
			w.Origin = port.PortID
		}
	}
	return port.PortID
}

func (w *wiring) node(name string) *fabric.Node {
	if node := w.named[name]; node != nil {
		return node
	}
	kind := events.Switch
	if strings.HasPrefix(name, "host") {
		kind = events.Host
	}
	guid := nthGUID(kind, len(w.named))
	node := w.Put(events.Node{GUID: guid, Kind: kind, Description: name, System: guid, Vendor: vendor})
	if node.IsSwitch() {
		node.Ports[0].GUID, node.Ports[0].State = guid, events.Active
	}
	w.named[name] = node
	return node
}

func nthGUID(kind events.NodeKind, n int) events.GUID {
	if kind == events.Switch {
		return switchGUIDs + guidStride*events.GUID(n+1)
	}
	return hostGUIDs + guidStride*events.GUID(n+1)
}

// numbered returns prefix0, prefix1 and so on.
func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}
