package paths

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Switches and links keep their numbers when the wiring changes, so that loads need not be counted again.
type (
	// Switch numbers a switch.
	Switch int32
	// Link numbers one direction of a cable.
	Link int32
)

// What stands in place of a switch or a link.
const (
	noSwitch Switch = -1

	NoLink     Link = -1 // no route, or no demand for a link
	unmeasured Link = -2
)

// mostCachedEdges bounds the memory of spans, at 8 bytes each.
const mostCachedEdges = 1 << 24

type switchInfo struct {
	name    events.Name
	facts   *ethernet.Switch // nil once it is forgotten
	links   map[events.Name]Link
	live    []Link // by name
	transit bool   // a path may lead through it
	changed int    // the generation in which its answers last may have
}

type linkInfo struct {
	events.LinkEnd
	from, to Switch      // to is noSwitch unless the link carries traffic
	in       events.Name // its far end
}

// A place is where an address is attached.
type place struct {
	leaf Switch
	link events.Name
}

// A graph is the wiring in numbers.
type graph struct {
	wiring     *ethernet.Wiring
	generation int // rises whenever a path may have changed
	switches   []switchInfo
	numbers    map[events.Name]Switch
	links      []linkInfo

	places      map[netip.Addr]place
	distances   map[Switch][]uint8 // by last leaf, and then by switch
	spans       map[[2]Switch]*Span
	cachedEdges int
}

func (g *graph) rewire(state *ethernet.State) {
	g.wiring = state.Wiring()
	g.generation++
	g.places, g.distances = map[netip.Addr]place{}, map[Switch][]uint8{}
	g.spans, g.cachedEdges = map[[2]Switch]*Span{}, 0
	for _, name := range slices.Sorted(maps.Keys(state.Switches)) {
		if _, known := g.numbers[name]; !known {
			g.numbers[name] = Switch(len(g.switches))
			g.switches = append(g.switches, switchInfo{name: name, links: map[events.Name]Link{}})
		}
	}
	for i := range g.links {
		g.links[i].to = noSwitch
	}
	for i := range g.switches {
		g.refresh(Switch(i), state.Switches[g.switches[i].name])
	}
}

func (g *graph) refresh(number Switch, facts *ethernet.Switch) {
	sw := &g.switches[number]
	// A table gives networks only to the links of hosts, and no routing leads through a leaf.
	toHosts := func(link events.Link) bool { return len(link.Networks) > 0 }
	sw.transit = facts != nil && (facts.Bridged || !slices.ContainsFunc(facts.Links, toHosts))
	before := sw.live
	sw.live = nil
	for near, far := range g.wiring.Live(sw.name) {
		link := g.link(number, near.Link)
		g.links[link].to, g.links[link].in = g.numbers[far.Switch], far.Link
		sw.live = append(sw.live, link)
	}
	if sw.facts != facts || !slices.Equal(sw.live, before) {
		sw.facts, sw.changed = facts, g.generation
	}
}

func (g *graph) link(from Switch, name events.Name) Link {
	sw := &g.switches[from]
	link, known := sw.links[name]
	if !known {
		link = Link(len(g.links))
		sw.links[name] = link
		g.links = append(g.links, linkInfo{LinkEnd: events.LinkEnd{Switch: sw.name, Link: name}, from: from, to: noSwitch})
	}
	return link
}

func (g *graph) place(address netip.Addr) place {
	at, known := g.places[address]
	if known {
		return at
	}
	end, attached := g.wiring.Attachment(address)
	if !attached {
		return place{leaf: noSwitch}
	}
	if len(g.places) >= ethernet.MostConnections {
		clear(g.places)
	}
	at = place{g.numbers[end.Switch], end.Link}
	g.places[address] = at
	return at
}

// distancesTo returns for each switch one more than its hops to a leaf, or 0 if it has no path.
func (g *graph) distancesTo(leaf Switch) []uint8 {
	if known := g.distances[leaf]; known != nil {
		return known
	}
	distances := make([]uint8, len(g.switches))
	distances[leaf] = 1
	for queue := []Switch{leaf}; len(queue) > 0; queue = queue[1:] {
		near := queue[0]
		if near != leaf && !g.switches[near].transit || distances[near] >= ethernet.MostHops {
			continue
		}
		for _, link := range g.switches[near].live {
			if far := g.links[link].to; distances[far] == 0 {
				distances[far], queue = distances[near]+1, append(queue, far)
			}
		}
	}
	g.distances[leaf] = distances
	return distances
}

// span returns the shortest paths between two leaves. It has no edges if there is none.
func (g *graph) span(from, to Switch) *Span {
	span := g.spans[[2]Switch{from, to}]
	if span == nil {
		span = newSpan(g, from, to)
		g.cachedEdges += len(span.edges)
		if g.cachedEdges > mostCachedEdges {
			g.spans, g.cachedEdges = map[[2]Switch]*Span{}, 0
		}
		g.spans[[2]Switch{from, to}] = span
	}
	return span
}

// takesQuestions says whether a switch has a bridge that can tell where ports lead.
func (g *graph) takesQuestions(sw Switch) bool {
	facts := g.switches[sw].facts
	return facts != nil && facts.Answers() && facts.Blind == ""
}

// table returns what the log has of a switch's hash.
func (g *graph) table(sw Switch, pair events.Pair) ([]events.Exit, events.Unplanned) {
	facts := g.switches[sw].facts
	if facts == nil {
		return nil, events.NoSample
	}
	return g.wiring.Exits(facts, pair)
}

// lookUp fills in where a table sends some ports, of the ways that lead on, and says whether it lists any of those.
func (g *graph) lookUp(sw Switch, table []events.Exit, ways []edge, ports []events.UDPPort, exits []Link) (lists bool) {
	for i := range exits {
		exits[i] = unmeasured
	}
	for _, exit := range table {
		link := g.link(sw, exit.Link)
		if ways != nil && !slices.ContainsFunc(ways, func(way edge) bool { return way.link == link }) {
			continue
		}
		lists = true
		for i, port := range ports {
			if _, listed := slices.BinarySearch(exit.Ports, port); listed {
				exits[i] = link
			}
		}
	}
	return lists
}

// forced says whether the wiring alone tells the next switch, for one that cannot be asked. A bridge has routes that
// a table does not show, so without it only the step to the last leaf is taken for granted.
func (g *graph) forced(span *Span, at int32) bool {
	ways, facts := span.ways(at), g.switches[span.nodes[at].sw].facts
	elsewhere := func(way edge) bool { return way.to != ways[0].to }
	if at == 0 || facts == nil || slices.ContainsFunc(ways, elsewhere) {
		return false
	}
	return !facts.Bridged || ways[0].to == span.last()
}
