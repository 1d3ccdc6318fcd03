package history

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// hostPaths traces the paths between the host ports of one frame, in that frame and in later ones.
type hostPaths struct {
	hosts  []events.PortID
	frames []*framePaths // whose graphs number the switches alike
}

// framePaths traces the paths of one frame, to one host at a time.
type framePaths struct {
	layout
	frame       Frame
	routes      fabric.Routes
	deliversAll bool // that is known already
	destination attachment

	tracer *fabric.Tracer
	traced attachment // the tracer's destination
}

func traceHosts(frames ...Frame) (paths hostPaths) {
	layouts := layoutsOf(frames)
	var switches []events.GUID
	for _, l := range layouts {
		if len(l.hostIDs) > len(paths.hosts) {
			paths.hosts = l.hostIDs
		}
		if len(l.switchIDs) > len(switches) {
			switches = l.switchIDs
		}
	}
	for i, frame := range frames {
		f := &framePaths{layout: *layouts[i], frame: frame, routes: make(fabric.Routes, len(switches))}
		f.widen(switches, paths.hosts)
		for s, guid := range switches {
			f.routes[s] = frame.LFTs[guid]
		}
		f.tracer = fabric.NewTracer(&f.graph, f.routes)
		paths.frames = append(paths.frames, f)
	}
	return paths
}

// trace returns the tracer, set to the destination. Many destinations need none in most frames.
func (f *framePaths) trace() *fabric.Tracer {
	if f.traced != f.destination {
		f.traced = f.destination
		f.tracer.SetDestination(f.traced.lid, f.traced.Home)
	}
	return f.tracer
}

func (f *framePaths) switchOf(host int) fabric.Switch { return f.attachments[host].Switch }

// attached says whether a host and the destination are both on switches.
func (f *framePaths) attached(host int) bool {
	return f.switchOf(host) != fabric.NoSwitch && f.destination.Switch != fabric.NoSwitch
}

// delivers says whether a host's packets come to the destination. LFTs that the log lacks are taken to be sound.
func (f *framePaths) delivers(host int) bool {
	return f.attached(host) && (f.frame.lacksLFTs || f.deliversAll || f.trace().Arrives(f.switchOf(host)))
}

// samePath says whether two frames, which both deliver from a switch, do so by the same ports.
func (f *framePaths) samePath(other *framePaths, s fabric.Switch) bool {
	for s != fabric.NoSwitch {
		port, next := f.trace().Next(s)
		otherPort, otherNext := other.trace().Next(s)
		if port != otherPort || next != otherNext {
			return false
		}
		s = next
	}
	return true
}

func (f *framePaths) portID(s fabric.Switch, port events.Port) events.PortID {
	return events.PortID{Node: f.switchIDs[s], Port: port}
}

// dropped returns the two switches of some pairs, and whether the LFTs fail to deliver between them.
func (f *framePaths) dropped(pairs hostPairs) (Cause, bool) {
	if pairs.count == 0 || !f.attached(pairs.from) || f.delivers(pairs.from) {
		return Cause{}, false
	}
	return Cause{Kind: NoRoute, At: f.portID(f.switchOf(pairs.from), 0), Peer: f.portID(f.destination.Switch, 0)}, true
}

// drops counts the pairs in focus that the LFTs do not deliver, by their two switches.
func (f Frame) drops(focus *Focus) map[Cause]int {
	paths, dropped := traceHosts(f), map[Cause]int{}
	now := paths.frames[0]
	for pairs := range paths.pairs(focus, nil) {
		if cause, is := now.dropped(pairs); is {
			dropped[cause] += pairs.count
		}
	}
	return dropped
}

// crossing counts the pairs in focus whose packets arrive over a cable at any of some ports.
func (f Frame) crossing(focus *Focus, ports []events.PortID) (count int) {
	paths := traceHosts(f)
	now := paths.frames[0]
	var marked fabric.PortSet
	for _, port := range ports {
		if s := slices.Index(now.switchIDs, port.Node); s >= 0 {
			marked = marked.With(&now.graph, fabric.Switch(s), port.Port)
		}
	}
	ownCable := func(host int) bool {
		at := now.attachments[host]
		return at.Switch != fabric.NoSwitch && marked.Has(at.Switch, at.Port)
	}
	for pairs := range paths.pairs(focus, ownCable) {
		if !now.attached(pairs.from) {
			continue
		}
		crosses := ownCable(pairs.from) || ownCable(pairs.to)
		for s, port := range now.trace().Path(now.switchOf(pairs.from)) {
			crosses = crosses || marked.Has(s, port)
		}
		if crosses && now.delivers(pairs.from) {
			count += pairs.count
		}
	}
	return count
}

// Loads returns how many pairs of hosts leave by each port that leads to another switch, when all talk to all.
func (f Frame) Loads() map[events.PortID]int {
	paths := traceHosts(f)
	now := paths.frames[0]
	load := make([][events.NoRoute]int, len(now.graph.Switches))
	for pairs := range paths.pairs(nil, nil) {
		if !now.attached(pairs.from) {
			continue
		}
		for s, port := range now.trace().Path(now.switchOf(pairs.from)) {
			load[s][port] += pairs.count
		}
	}
	loads := map[events.PortID]int{}
	for s, vertex := range now.graph.Switches {
		for port, far := range vertex.Far {
			if far != fabric.NoSwitch {
				loads[events.PortID{Node: now.switchIDs[s], Port: events.Port(port)}] = load[s][port]
			}
		}
	}
	return loads
}

// Unrouted returns the host ports that cannot send to some others, or those that some cannot reach, if fewer.
func (f Frame) Unrouted() []events.PortID {
	paths := traceHosts(f)
	now, senders, receivers := paths.frames[0], map[fabric.Switch]bool{}, map[int]bool{}
	for pairs := range paths.pairs(nil, nil) {
		if pairs.count > 0 && now.attached(pairs.from) && !now.delivers(pairs.from) {
			senders[now.switchOf(pairs.from)], receivers[pairs.to] = true, true
		}
	}
	var from, to []events.PortID
	for host, id := range paths.hosts {
		if senders[now.switchOf(host)] {
			from = append(from, id)
		}
		if receivers[host] {
			to = append(to, id)
		}
	}
	if len(from) < len(to) {
		to = from
	}
	slices.SortFunc(to, events.PortID.Compare)
	return to
}
