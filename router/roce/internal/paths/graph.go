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

// mostCachedSpans bounds their memory, at 40 bytes each.
const mostCachedSpans = 1 << 23

type switchInfo struct {
	name     events.Name
	facts    *ethernet.Switch // nil once it is forgotten
	links    map[events.Name]Link
	live     []cable // by name
	lastWays []cable // of its latest span
	transit  bool    // a path may lead through it
	changed  int     // the generation in which its answers last may have
}

type cable struct {
	link Link
	to   Switch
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

	places       map[netip.Addr]place
	destinations map[Switch]*destination
	uplinks      map[*Span][]Link // by which a leaf's bridge was seen to send ports, once it has been asked
}

func (g *graph) rewire(state *ethernet.State) {
	g.wiring = state.Wiring()
	g.generation++
	g.places, g.destinations, g.uplinks = map[netip.Addr]place{}, map[Switch]*destination{}, map[*Span][]Link{}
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
		sw.live = append(sw.live, cable{link, g.links[link].to})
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
		end := events.LinkEnd{Switch: sw.name, Link: name}
		g.links = append(g.links, linkInfo{LinkEnd: end, from: from, to: noSwitch})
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

func (g *graph) span(from, to Switch) *Span {
	if g.destinations[to] == nil {
		if len(g.destinations)*len(g.switches) > mostCachedSpans {
			clear(g.destinations)
		}
		g.destinations[to] = newDestination(g, to)
	}
	return g.destinations[to].from(g, from)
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
func (g *graph) lookUp(sw Switch, table []events.Exit, ways []cable, ports []events.UDPPort, exits []Link) bool {
	lists := false
	for i := range exits {
		exits[i] = unmeasured
	}
	for _, exit := range table {
		link := g.link(sw, exit.Link)
		if ways != nil && !slices.ContainsFunc(ways, func(way cable) bool { return way.link == link }) {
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

// forced says whether the wiring alone tells the next switch, for one beyond the first that cannot be asked. A bridge
// has routes that a table does not, so without it only the step to the last leaf is taken for granted.
func (g *graph) forced(span *Span) bool {
	facts := g.switches[span.sw].facts
	elsewhere := func(way cable) bool { return way.to != span.ways[0].to }
	if facts == nil || slices.ContainsFunc(span.ways, elsewhere) {
		return false
	}
	return !facts.Bridged || span.ways[0].to == span.to.leaf
}
