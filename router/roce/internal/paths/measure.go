package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// A measurement follows one port wherever the switches send it.
type measurement struct {
	task
	n          *Network
	span       *Span
	generation int
	port       events.UDPPort
	done       func()

	at      Switch
	in      events.Name
	links   []Link
	ends    []events.LinkEnd
	unknown events.Unplanned
}

// Measure finds where a port leads, and makes that the flow's Course. If a switch does not answer, what was last
// measured of the same port stands, unless one of its links is down.
func (n *Network) Measure(f *Flow, port events.UDPPort, urgent bool, done func()) {
	m := &measurement{n: n, generation: n.graph.generation, port: port, done: done}
	m.span, m.unknown = n.prepare(f)
	m.task, m.at, m.in = task{walk: m, flow: f, urgent: urgent}, f.from.leaf, f.from.link
	n.start(&m.task)
}

func (m *measurement) next(q *probe.Question) Switch {
	if len(m.ends) >= ethernet.MostHops+1 {
		m.unknown = events.NoPath
	}
	if m.unknown != "" || m.port == 0 || m.at == m.flow.to.leaf {
		return noSwitch
	}
	*q = probe.Question{Pair: m.flow.Pair, In: m.in, Ports: append(q.Ports[:0], m.port)}
	return m.at
}

func (m *measurement) hear(exits []Link) {
	switch link := exits[0]; link {
	case unmeasured:
		m.unknown = events.NoSample
	case NoLink:
		m.ends, m.unknown = append(m.ends, events.LinkEnd{Switch: m.n.graph.switches[m.at].name}), events.NoPath
	default:
		info := m.n.graph.links[link]
		m.ends, m.at, m.in = append(m.ends, info.LinkEnd), info.to, info.in
		if info.to == noSwitch {
			m.unknown = events.NoPath
		} else {
			m.links = append(m.links, link)
		}
	}
}

func (m *measurement) unanswered(why events.Unplanned) {
	g, at := &m.n.graph, m.span.find(m.at)
	if at < 0 {
		m.unknown = events.NoPath
		return
	}
	var ways []edge
	if at > 0 {
		ways = m.span.ways(at)
	}
	table, lacking := g.table(m.at, m.flow.Pair)
	exit := []Link{unmeasured}
	switch {
	case g.lookUp(m.at, table, ways, m.question.Ports, exit) && (exit[0] != unmeasured || len(ways) != 1):
		m.hear(exit)
	case g.forced(m.span, at):
		m.hear([]Link{m.n.loads.lightest(ways)})
		if len(ways) > 1 {
			m.ends[len(m.ends)-1].Link = events.AnyLink
		}
	case lacking == events.StaleSample:
		m.unknown = lacking
	default:
		m.unknown = why
	}
}

func (m *measurement) finish() {
	f := m.flow
	down := func(link Link) bool { return m.n.graph.links[link].to == noSwitch }
	stands := f.Course.Port == m.port && f.Uplink() != NoLink && !slices.ContainsFunc(f.links, down)
	if m.unknown == events.NoAnswer && stands {
		f.generation, f.doubted = m.generation, true
	} else {
		course := events.Course{Port: m.port, Path: events.PathOf(m.ends...), Unknown: m.unknown}
		m.n.settle(f, course, m.links, m.generation)
	}
	m.done()
}

// A fair hash misses a link in this many ports for each link with a chance of e^-16.
const portsPerUplink = 16

// An uplinkCheck finds which of a leaf's links its route to another leaf has.
type uplinkCheck struct {
	task
	span *Span
	in   events.Name
	sent bool
}

// CheckUplinks has a flow's first leaf asked what Offers needs to know, unless that was done for the same leaves.
func (n *Network) CheckUplinks(f *Flow) {
	span, _ := n.Span(f)
	if span == nil || len(span.edges) == 0 || span.uplinks != nil || !n.graph.takesQuestions(f.from.leaf) {
		return
	}
	span.uplinks = []Link{}
	check := &uplinkCheck{span: span, in: f.from.link}
	check.task = task{walk: check, flow: &Flow{Pair: f.Pair}}
	n.start(&check.task)
}

func (c *uplinkCheck) next(q *probe.Question) Switch {
	if c.sent {
		return noSwitch
	}
	ports := portsFrom(events.FirstUDPPort, min(portsPerUplink*len(c.span.ways(0)), probe.MostPorts))
	*q, c.sent = probe.Question{Pair: c.flow.Pair, In: c.in, Ports: ports}, true
	return c.span.nodes[0].sw
}

func (c *uplinkCheck) hear(exits []Link) {
	c.span.uplinks = slices.Clone(slices.Compact(slices.Sorted(slices.Values(exits))))
}

func (c *uplinkCheck) unanswered(events.Unplanned) { c.span.uplinks = nil }
func (c *uplinkCheck) finish()                     {}

// Offers appends the links by which a flow's first leaf is known to send some port. They may not lead to its last.
func (n *Network) Offers(links []Link, f *Flow, span *Span) []Link {
	if n.graph.takesQuestions(f.from.leaf) {
		return append(links, span.uplinks...)
	}
	table, _ := n.graph.table(f.from.leaf, f.Pair)
	for _, exit := range table {
		if len(exit.Ports) > 0 {
			links = append(links, n.graph.link(f.from.leaf, exit.Link))
		}
	}
	return links
}
