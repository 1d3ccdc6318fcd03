package faults

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A model is what a node is, as far as that limits its links.
type model struct {
	kind   events.NodeKind
	vendor uint32
	device uint16
	lane   fabric.Rate // the fastest, of a switch whose device ID is not in the dump
}

func modelOf(node *fabric.Node) model {
	m := model{kind: node.Kind, vendor: node.Vendor, device: node.Device}
	if node.IsSwitch() && node.Device == 0 {
		var last events.Speed
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Speed != last && port.Cabled() {
				m.lane, last = max(m.lane, laneRate(port.Speed)), port.Speed
			}
		}
	}
	return m
}

func laneRate(speed events.Speed) fabric.Rate {
	return fabric.LinkRate(events.LinkMode{Width: 1, Speed: speed})
}

// A link is a cable from a switch. Its peers are the other links between the same two models on its own switches, or
// in the whole fabric if those are too few. So an old adapter is not slow beside a new one.
type link struct {
	*events.PortStatus
	near, far *fabric.Node
}

func (l link) mode() events.LinkMode { return events.LinkMode{Width: l.Width, Speed: l.Speed} }

// linksOf yields those of a switch whose rate is known, but for loopbacks and what is inside it.
func linksOf(t *fabric.Topology, node *fabric.Node) iter.Seq[link] {
	return func(yield func(link) bool) {
		for i := range node.Ports {
			port := &node.Ports[i]
			if !node.IsSwitch() || !port.Cabled() || fabric.RateOf(port) == 0 {
				continue
			}
			far := t.Nodes[port.Peer.Node]
			if far != nil && far != node && !far.IsAggregationNode() && !yield(link{port, node, far}) {
				return
			}
		}
	}
}

// modes counts links by their width and speed.
type modes map[events.LinkMode]int

// classes has the modes of the links between each two models.
type classes struct {
	modes    map[[2]model]modes
	switches map[*fabric.Node]model
}

func (c classes) modelOf(node *fabric.Node) model {
	if !node.IsSwitch() || node.Device != 0 {
		return modelOf(node)
	}
	m, known := c.switches[node]
	if !known {
		m = modelOf(node)
		c.switches[node] = m
	}
	return m
}

// A run is a switch's neighbouring links of one class and one mode. Most switches have two.
type run struct {
	class modes
	links []link
}

func (c classes) runsOf(links []link) (runs []run) {
	for len(links) > 0 {
		first, n := links[0], 1
		key := [2]model{c.modelOf(first.near), c.modelOf(first.far)}
		for n < len(links) && links[n].mode() == first.mode() && c.modelOf(links[n].far) == key[1] {
			n++
		}
		if c.modes[key] == nil {
			c.modes[key] = modes{}
		}
		c.modes[key][first.mode()] += n
		runs, links = append(runs, run{c.modes[key], links[:n]}), links[n:]
	}
	return runs
}

func slowLinks(f *Fabric) (found []Fault) {
	var runs []run
	all := classes{map[[2]model]modes{}, map[*fabric.Node]model{}}
	for _, node := range f.Topology.Nodes {
		if node.IsSwitch() {
			runs = append(runs, all.runsOf(slices.AppendSeq(make([]link, 0, node.PortCount), linksOf(f.Topology, node)))...)
		}
	}
	for _, r := range runs {
		allAlike := len(r.class) == 1 && r.class[r.links[0].mode()] > 2*fewestPeers
		for _, l := range r.links {
			if l.far.IsSwitch() && l.Compare(l.Peer) > 0 {
				continue
			}
			why := slowerThanItWas(f, l)
			if why == "" && !allAlike {
				why = whySlow(f, l, r.class)
			}
			if why != "" {
				found = append(found, slowFault(f, l, why))
			}
		}
	}
	return found
}

func slowerThanItWas(f *Fabric, l link) (why string) {
	if f.State == nil {
		return ""
	}
	health := &f.State.Health
	if health.Best[l.PortID].Peer != l.Peer && health.Best[l.Peer].Peer != l.PortID {
		return ""
	}
	own := *l.PortStatus
	own.Able = events.LinkMode{}
	if best, slower := health.Shortfall(f.Topology, &own); slower {
		return "ran at " + modeName(best)
	}
	return ""
}

const fewestPeers = 2

// whySlow compares a link with its peers and with what its ports can do. It returns "" if the link is as fast as it is
// meant to be.
func whySlow(f *Fabric, l link, class modes) string {
	peers := peersOf(f, l)
	oneLane := l.Width == 1 && l.Speed != "XDR" // which nobody builds, however many of a switch's links are so
	if peers.above(0) < fewestPeers || oneLane {
		peers = maps.Clone(class)
		peers[l.mode()]--
	}
	rate := fabric.RateOf(l.PortStatus)
	faster, others := peers.above(rate), peers.above(0)-peers.above(rate)
	usual := peers.commonestAbove(rate)
	switch {
	case faster > 0 && oneLane && usual.Width > 1, faster >= 2*(others+1) && !l.isSplit(peers):
		return "its peers at " + modeName(usual)
	case fabric.LinkRate(l.Able) > rate && (faster > 0 || others < fewestPeers):
		return "could run at " + modeName(l.Able) // where all its peers are as slow, the cables were bought so
	}
	return ""
}

func peersOf(f *Fabric, l link) modes {
	peers := modes{}
	for _, ends := range [][2]*fabric.Node{{l.near, l.far}, {l.far, l.near}} {
		for other := range linksOf(f.Topology, ends[0]) {
			if modelOf(other.far) == modelOf(ends[1]) && other.PortID != l.PortID && other.PortID != l.Peer {
				peers[other.mode()]++
			}
		}
	}
	return peers
}

// isSplit says whether the link is a plane of XDR, or half of a splitter cable. The other half is in the next port.
// Its host may be off, if the switch has more such cables.
func (l link) isSplit(peers modes) bool {
	twin := (int(l.Port-1) ^ 1) + 1
	if l.Width != 2 || laneRate(l.Speed) < laneRate("HDR") || twin >= len(l.near.Ports) {
		return l.Width == 1 && l.Speed == "XDR"
	}
	other := l.near.Ports[twin]
	return other.Width == 2 || !other.Cabled() && peers[l.mode()] >= 2
}

func (m modes) above(rate fabric.Rate) (links int) {
	for mode, count := range m {
		if fabric.LinkRate(mode) > rate {
			links += count
		}
	}
	return links
}

func (m modes) commonestAbove(rate fabric.Rate) (usual events.LinkMode) {
	for mode, count := range m {
		order := cmp.Or(cmp.Compare(count, m[usual]), cmp.Compare(modeName(mode), modeName(usual)))
		if fabric.LinkRate(mode) > rate && order > 0 {
			usual = mode
		}
	}
	return usual
}

func modeName(mode events.LinkMode) string { return fmt.Sprintf("%dx%s", mode.Width, mode.Speed) }

func slowFault(f *Fabric, l link, why string) Fault {
	fault := f.cableFault(LinkSlow, fabric.CableAt(l.PortStatus), "runs at "+modeName(l.mode())+", but "+why)
	fault.Variant = modeName(l.mode())
	fault.Advice = "Reseat the cable, or replace it."
	if l.far.IsSwitch() {
		fault.Advice = "Drain the cable. Reseat it, or replace it."
	}
	if f.State != nil {
		fault.Since = new(f.changed(fault.Places))
	}
	return fault
}
