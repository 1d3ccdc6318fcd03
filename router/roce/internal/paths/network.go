// Package paths finds source ports whose paths are lightly loaded at every stage, across any number of tiers. It has
// no clock and no I/O: its user carries the questions to the switches, and their answers back.
package paths

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Network is the wiring, the load on it, and the questions that are under way.
type Network struct {
	graph  graph
	loads  loads
	prices prices
	Questions
}

// New returns the network of a state, with no flows.
func New(state *ethernet.State) *Network {
	n := &Network{graph: graph{numbers: map[events.Name]Switch{}}, loads: loads{jobs: map[events.Name]*jobLoads{}}}
	n.Questions.graph, n.prices.loads = &n.graph, &n.loads
	n.Rewire(state)
	return n
}

// Rewire takes up what switches have reported. Flows stay where they were counted until they are measured again.
func (n *Network) Rewire(state *ethernet.State) {
	n.graph.rewire(state)
	n.loads.cover(len(n.graph.links))
	n.Questions.rewired()
}

// Generation rises whenever flows may have become Stale.
func (n *Network) Generation() int { return n.graph.generation }

// Jobs returns how many have flows.
func (n *Network) Jobs() int { return len(n.loads.jobs) }

// End returns a link's name.
func (n *Network) End(link Link) events.LinkEnd { return n.graph.links[link].LinkEnd }

// Live yields a switch's links that carry traffic, by name, and the switches to which they lead.
func (n *Network) Live(sw Switch) iter.Seq2[Link, Switch] {
	return func(yield func(Link, Switch) bool) {
		for _, out := range n.graph.switches[sw].live {
			if !yield(out.link, out.to) {
				return
			}
		}
	}
}

// A Flow is load on the links of its Course. It has one task at a time: another cancels it, and it is then never done.
// A flow that has not joined a job can be measured, and is no load.
type Flow struct {
	events.Pair
	Course events.Course

	from, to place
	kin
	links      []Link  // of its course, or during a search, of the best path that it may yet get
	room       [4]Link // for those, on up to three tiers
	generation int     // of the graph, when its course was measured
	doubted    bool    // a switch did not answer then, and its course is an older one
	task       *task
}

func (f *Flow) ends() leafPair { return leafPair{f.from.leaf, f.to.leaf} }

// Busy says whether the flow has a task.
func (f *Flow) Busy() bool { return f.task != nil }

// Uplink returns the first link of a flow whose whole path is known, or else NoLink.
func (f *Flow) Uplink() Link {
	if len(f.links) == 0 || f.Course.Unknown != "" {
		return NoLink
	}
	return f.links[0]
}

// Join adds a flow to a job.
func (n *Network) Join(job events.Name, f *Flow) {
	f.from, f.to = n.graph.place(f.From), n.graph.place(f.To)
	f.links = f.room[:0]
	n.loads.join(job, f)
}

// Leave takes it away for good.
func (n *Network) Leave(f *Flow) {
	n.cancel(f)
	n.loads.leave(f)
}

// Lift stops counting a flow, which keeps its Course.
func (n *Network) Lift(f *Flow) {
	n.cancel(f)
	n.loads.put(f, nil)
}

// Restore counts a flow on a course that was measured before.
func (n *Network) Restore(f *Flow, course events.Course) {
	n.Lift(f)
	f.Course = course
	var links []Link
	ends := slices.Collect(course.Path.Links())
	for i, end := range ends {
		sw, known := n.graph.numbers[end.Switch]
		if !known || end.Link == "" {
			break
		}
		if end.Link != events.AnyLink {
			links = append(links, n.graph.link(sw, end.Link))
			continue
		}
		next := f.to.leaf
		if i+1 < len(ends) {
			next = n.graph.numbers[ends[i+1].Switch]
		}
		var cables []cable
		for link, far := range n.Live(sw) {
			if far == next {
				cables = append(cables, cable{link, far})
			}
		}
		if len(cables) > 0 {
			links = append(links, n.loads.lightest(cables))
		}
	}
	n.loads.put(f, links)
}

// Inherit gives a flow the course of another of its pair, which is no longer counted.
func (n *Network) Inherit(heir, from *Flow) {
	n.loads.put(heir, from.links)
	heir.Course, heir.generation, heir.doubted = from.Course, from.generation, from.doubted
	n.Lift(from)
}

// Stale says whether a flow's port may now lead elsewhere than its Course has it.
func (n *Network) Stale(f *Flow) bool {
	g := &n.graph
	if f.generation == g.generation {
		return false
	}
	if f.Course.Unknown != "" || f.doubted || f.from != g.place(f.From) || f.to != g.place(f.To) || !n.located(f) {
		return true
	}
	changed := func(link Link) bool { return g.switches[g.links[link].from].changed > f.generation }
	return g.switches[f.to.leaf].changed > f.generation || slices.ContainsFunc(f.links, changed)
}

func (n *Network) located(f *Flow) bool { return f.from.leaf != noSwitch && f.to.leaf != noSwitch }

// Asks says whether a flow's first leaf takes questions, and so is not known from a table.
func (n *Network) Asks(f *Flow) bool { return n.graph.takesQuestions(f.from.leaf) }

// Span returns the shortest paths of a flow, and its two leaves. It is nil unless those are known, and differ.
func (n *Network) Span(f *Flow) (*Span, [2]Switch) {
	leaves := [2]Switch{f.from.leaf, f.to.leaf}
	if !n.located(f) || f.from.leaf == f.to.leaf {
		return nil, leaves
	}
	return n.graph.span(f.from.leaf, f.to.leaf), leaves
}

// prepare readies a flow for a task. It returns its span, or nil and why it has none, if that is a flaw.
func (n *Network) prepare(f *Flow) (*Span, events.Unplanned) {
	n.cancel(f)
	from, to := n.graph.place(f.From), n.graph.place(f.To)
	if job := f.job; job != nil && (from != f.from || to != f.to) {
		n.loads.leave(f)
		n.Join(job.name, f)
	}
	f.from, f.to = from, to
	if !n.located(f) {
		return nil, events.NoLeaf
	}
	span, _ := n.Span(f)
	return span, ""
}

// settle gives a flow what was measured, from a generation on.
func (n *Network) settle(f *Flow, course events.Course, links []Link, generation int) {
	n.loads.put(f, links)
	f.Course, f.generation, f.doubted = course, generation, false
}

// ViaCore says whether a flow goes above the spines.
func (f *Flow) ViaCore() bool { return len(f.links) > 2 }

// Improve moves a flow to a path with a less busy bottleneck, if a port can be found for one. Across two tiers it
// keeps its uplink, and so can only take another of some parallel cables.
func (n *Network) Improve(f *Flow, seed events.UDPPort, moved func()) {
	span, _ := n.Span(f)
	uplink := f.Uplink()
	if span == nil || uplink == NoLink || len(span.allowed(uplink)) == 0 {
		return
	}
	if f.ViaCore() {
		uplink = NoLink
	} else if int(span.paths) == len(span.ways) {
		return
	}
	course, links, generation := f.Course, slices.Clone(f.links), f.generation
	n.loads.put(f, nil)
	if n.prices.bottleneck(span, span.allowed(uplink)) >= n.loads.peak(links) {
		n.loads.put(f, links)
		return
	}
	n.Search(f, Wish{Uplink: uplink, From: seed}, func(found events.Course) {
		if found.Port != 0 && n.loads.peak(f.links) <= n.loads.peak(links) { // of which only the first includes f
			moved()
		} else {
			n.settle(f, course, links, generation)
		}
	})
}
