package simulation

import (
	"flag"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

var tracing = flag.Bool("trace", false, "print each failure, event and SMP; for one seed or story at a time")

var epoch = time.Unix(1e9, 0)

func (w *world) trace(format string, args ...any) {
	if *tracing {
		fmt.Printf("%9.4f %s\n", w.now.Sub(epoch).Seconds(), fmt.Sprintf(format, args...))
	}
}

func (w *world) traceMAD(way string, p *mad.Packet) {
	if !*tracing {
		return
	}
	to := fmt.Sprint("LID ", p.Peer.LID)
	if p.Class() == mad.SubnDirectedRoute && !p.Lost {
		to = nameAt(w, p.DRPath())
	}
	w.trace("%s %d %s: method %#x, attribute %#x/%#x, status %#x, lost %t, %x", way, p.TID(), to, p.Method(),
		p.Attribute(), uint32(p.Modifier()), uint16(p.Status()), p.Lost, p.Data()[:])
}

// nameAt goes by the cabling that the world began with.
func nameAt(w *world, path mad.DRPath) string {
	node := w.cabling.Nodes[w.cabling.Origin.Node]
	for _, port := range path {
		if int(port) >= len(node.Ports) || !node.Ports[port].Cabled() {
			return fmt.Sprint(path)
		}
		node = w.cabling.Nodes[node.Ports[port].Peer.Node]
	}
	return node.Name()
}
