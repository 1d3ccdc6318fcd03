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
	generation int
	port       events.UDPPort
	done       func()

	at      Switch
	span    *Span // from there; nil once the port has left the shortest paths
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
		if m.span != nil && m.span.find(link) >= 0 {
			m.span = m.span.after(m.span.ways[m.span.find(link)])
		} else {
			m.span = nil
		}
		if info.to == noSwitch {
			m.unknown = events.NoPath
		} else {
			m.links = append(m.links, link)
		}
	}
}

func (m *measurement) unanswered(why events.Unplanned) {
	if m.span == nil {
		m.unknown = events.NoPath
		return
	}
	g, inner := &m.n.graph, len(m.ends) > 0
	var ways []cable
	if inner {
		ways = m.span.ways
	}
	table, lacking := g.table(m.at, m.flow.Pair)
	exit := []Link{unmeasured}
	switch {
	case g.lookUp(m.at, table, ways, m.question.Ports, exit) && (exit[0] != unmeasured || len(ways) != 1):
		m.hear(exit)
	case inner && g.forced(m.span):
		m.hear([]Link{m.n.loads.lightest(ways)})
		if len(ways) > 1 {
			m.ends[len(m.ends)-1].Link = events.AnyLink
		}
	default:
		m.unknown = whyUnmeasured(why, lacking)
	}
}

// whyUnmeasured chooses between why a switch gave no answer, and why it has no table.
func whyUnmeasured(answer, table events.Unplanned) events.Unplanned {
	if table == events.StaleSample {
		return table
	}
	return answer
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
	uplinks map[*Span][]Link
	span    *Span
	in      events.Name
	sent    bool
}

// CheckUplinks has a flow's first leaf asked what Offers needs to know, unless that was done for the same leaves.
func (n *Network) CheckUplinks(f *Flow) {
	span, _ := n.Span(f)
	if span == nil || len(span.ways) == 0 || n.graph.uplinks[span] != nil || !n.Asks(f) {
		return
	}
	n.graph.uplinks[span] = []Link{}
	check := &uplinkCheck{uplinks: n.graph.uplinks, span: span, in: f.from.link}
	check.task = task{walk: check, flow: &Flow{Pair: f.Pair}}
	n.start(&check.task)
}

func (c *uplinkCheck) next(q *probe.Question) Switch {
	if c.sent {
		return noSwitch
	}
	ports := appendPorts(nil, events.FirstUDPPort, min(portsPerUplink*len(c.span.ways), probe.MostPorts))
	*q, c.sent = probe.Question{Pair: c.flow.Pair, In: c.in, Ports: ports}, true
	return c.span.sw
}

func (c *uplinkCheck) hear(exits []Link) {
	seen := make([]Link, 0, len(c.span.ways))
	for _, way := range c.span.ways {
		if slices.Contains(exits, way.link) {
			seen = append(seen, way.link)
		}
	}
	c.uplinks[c.span] = seen
}

func (c *uplinkCheck) unanswered(events.Unplanned) { delete(c.uplinks, c.span) }
func (c *uplinkCheck) finish()                     {}

// Offers appends the links by which a flow's first leaf is known to send some port. They may not lead to its last.
func (n *Network) Offers(links []Link, f *Flow, span *Span) []Link {
	if n.Asks(f) {
		return append(links, n.graph.uplinks[span]...)
	}
	table, _ := n.graph.table(f.from.leaf, f.Pair)
	for _, exit := range table {
		if len(exit.Ports) > 0 {
			links = append(links, n.graph.link(f.from.leaf, exit.Link))
		}
	}
	return links
}
