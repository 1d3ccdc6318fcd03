package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// tiers is the switches' cabling as a tree: leaves are at level 0, and an uplink leads one level higher.
type tiers struct {
	*fabric.Graph
	hosts  []int
	levels []int32
}

// A sibling is one of the switches of a level that share the switches above them.
type sibling struct {
	fabric.Switch
	uplinks map[fabric.Switch]int
	total   int // of uplinks
	lateral int // cables to its own level
	bundle  int // the cables that it has to most of the switches above it, or 0 if that differs
}

// A shortfall is the cables that a switch lacks, which at least half of its peers have.
type shortfall struct {
	sibling
	usual   int // uplinks
	lacks   int
	lacksTo []fabric.Switch
}

// unevenUplinks counts lost cables as present, since those are faults already.
func unevenUplinks(f *Fabric) (found []Fault) {
	t := newTiers(f.whole)
	groups := t.groups()
	if isGrid(groups) {
		return nil
	}
	for _, short := range t.shortfalls(groups) {
		place := events.PortID{Node: t.Switches[short.Switch].GUID}
		var above []events.PortID
		for _, to := range short.lacksTo {
			above = append(above, events.PortID{Node: t.Switches[to].GUID})
		}
		fault := short.fault(f.name(place), f.some(above))
		fault.Places, fault.Hosts = At(place), f.hostsOn(place.Node)
		fault.Variant, fault.lacksTo = fmt.Sprint(short.lacks, above), above
		found = append(found, fault)
	}
	return append(found, t.missingSwitches(f, groups)...)
}

func (t tiers) shortfalls(groups [][]sibling) (found []shortfall) {
	for _, siblings := range groups {
		most := slices.MaxFunc(siblings, func(a, b sibling) int { return cmp.Compare(a.total, b.total) }).total
		for _, s := range siblings {
			if s.total == most && evenlySpread(s.uplinks) {
				continue
			}
			usual := usualOf(s.peersAmong(siblings))
			missing := t.missing(s, usual)
			short := shortfall{sibling: s, usual: usual.total, lacksTo: slices.Sorted(maps.Keys(missing))}
			for _, count := range missing {
				short.lacks += count
			}
			if short.lacks > 0 {
				found = append(found, short)
			}
		}
	}
	return found
}

// isGrid tells a torus or a mesh, in which switches with fewer hosts only look like spines. Many of its cables stay on
// one level, and no three of its switches lead to the same two.
func isGrid(groups [][]sibling) bool {
	lateralPorts, uplinks := 0, 0
	for _, s := range slices.Concat(groups...) {
		lateralPorts, uplinks = lateralPorts+s.lateral, uplinks+s.total
	}
	const byMistake, share = 2, 8
	if lateral := lateralPorts / 2; lateral <= byMistake || share*lateral < uplinks {
		return false
	}
	below := map[[2]fabric.Switch]int{}
	for _, s := range slices.Concat(groups...) {
		above := slices.Sorted(maps.Keys(s.uplinks))
		for i, first := range above {
			for _, second := range above[:i] {
				pair := [2]fabric.Switch{first, second}
				below[pair]++
				if below[pair] == 3 {
					return false
				}
			}
		}
	}
	return true
}

func newTiers(topology *fabric.Topology) tiers {
	g := fabric.NewGraph(topology, func(*events.PortStatus) fabric.Range { return fabric.Range{} })
	t := tiers{Graph: g, hosts: make([]int, len(g.Switches))}
	for s, v := range g.Switches {
		for _, port := range topology.Nodes[v.GUID].Ports {
			if far := topology.Nodes[port.Peer.Node]; far != nil && far.IsHost() {
				t.hosts[s]++
			}
		}
	}
	t.levels = fabric.TreeLevels(g, t.hosts)
	return t
}

func (t tiers) groups() (groups [][]sibling) {
	grouped, crossed := make([]bool, len(t.Switches)), make([]bool, len(t.Switches))
	for first := range fabric.Switch(len(t.Switches)) {
		if grouped[first] || t.levels[first] == fabric.Unreached {
			continue
		}
		grouped[first] = true
		group := []sibling{t.sibling(first)}
		for i := 0; i < len(group); i++ {
			for above := range group[i].uplinks {
				if crossed[above] {
					continue
				}
				crossed[above] = true
				for _, link := range t.Switches[above].Links {
					if t.levels[link.To] == t.levels[first] && !grouped[link.To] {
						group, grouped[link.To] = append(group, t.sibling(link.To)), true
					}
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func (t tiers) sibling(s fabric.Switch) sibling {
	one := sibling{Switch: s, uplinks: map[fabric.Switch]int{}}
	for _, link := range t.Switches[s].Links {
		switch {
		case t.levels[link.To] > t.levels[s]:
			one.uplinks[link.To]++
			one.total++
		case t.levels[link.To] == t.levels[s] && link.To != s:
			one.lateral++
		}
	}
	with := map[int]int{}
	for _, count := range one.uplinks {
		with[count]++
		if 2*with[count] > len(one.uplinks) {
			one.bundle = count
		}
	}
	return one
}

// peersAmong returns the siblings, with itself, that lead to at least half of the switches above it. Those of another
// plane do not. If several have its bundles, they are a design of their own, as the leaves of storage often are.
func (s sibling) peersAmong(siblings []sibling) []sibling {
	peers := slices.DeleteFunc(slices.Clone(siblings), func(other sibling) bool {
		shared := 0
		for above := range s.uplinks {
			shared += min(1, other.uplinks[above])
		}
		return 2*shared < len(s.uplinks)
	})
	var alike []sibling
	whole := 0
	for _, other := range peers {
		if other.bundle == s.bundle && len(other.uplinks) > 1 {
			alike = append(alike, other)
			if other.total == other.bundle*len(other.uplinks) {
				whole++
			}
		}
	}
	if whole > 1 && len(s.uplinks) > 1 {
		return alike
	}
	return peers
}

// A norm is what at least half of some siblings have.
type norm struct {
	uplinks         map[fabric.Switch]int
	total, sideways int // uplinks, and those with lateral cables
	members         []sibling
}

func usualOf(siblings []sibling) norm {
	median := func(counts []int) int { // of all siblings, with 0 for those that are not listed
		slices.Sort(counts)
		if at := len(counts) - (len(siblings)+1)/2; at >= 0 {
			return counts[at]
		}
		return 0
	}
	var totals, sideways []int
	counts := map[fabric.Switch][]int{}
	for _, s := range siblings {
		totals, sideways = append(totals, s.total), append(sideways, s.total+s.lateral)
		for above, count := range s.uplinks {
			counts[above] = append(counts[above], count)
		}
	}
	usual := norm{map[fabric.Switch]int{}, median(totals), median(sideways), siblings}
	sum := 0
	for above := range counts {
		usual.uplinks[above] = median(counts[above])
		sum += usual.uplinks[above]
	}
	// Most may lack some cable, each another one. One that has them all then shows the design.
	if usual.complete() > 0 {
		usual.total, usual.sideways = max(usual.total, sum), max(usual.sideways, sum)
	}
	return usual
}

// complete counts the members that have just the usual uplinks, and no cable to their own level.
func (usual norm) complete() (members int) {
	wanted := maps.Clone(usual.uplinks)
	maps.DeleteFunc(wanted, func(_ fabric.Switch, count int) bool { return count == 0 })
	for _, s := range usual.members {
		if s.lateral == 0 && len(wanted) > 1 && maps.Equal(s.uplinks, wanted) {
			members++
		}
	}
	return members
}

// missing returns how many cables a switch lacks to each one above it, unless it seems to be built that way.
func (t tiers) missing(s sibling, usual norm) map[fabric.Switch]int {
	missing, elsewhere, sum := map[fabric.Switch]int{}, false, 0
	for above, count := range usual.uplinks {
		sum += count
		if s.uplinks[above] < count {
			missing[above] = count - s.uplinks[above]
		}
		elsewhere = elsewhere || count == 0 && s.uplinks[above] > 0
	}
	// In a torus a cable to the same level is as good as an uplink. Among the leaves of a tree it is a mistake.
	inTree := t.levels[s.Switch] == 0 && usual.complete() >= max(2, (len(usual.members)+1)/2)
	short := s.total < usual.total && (inTree || s.total+s.lateral < usual.sideways && s.lateral < usual.total)
	lopsided := s.total == usual.total && sum == usual.total && s.lateral == 0 && !elsewhere && !evenlySpread(s.uplinks)
	if short && !t.thinByDesign(s, usual) || lopsided && evenlySpread(usual.uplinks) {
		return missing
	}
	return nil
}

// thinByDesign says whether a switch has thinner bundles to all the usual ones above it, by more cables than fail so
// evenly by chance; or is a leaf with at most half the usual uplinks, for at most half the hosts.
func (t tiers) thinByDesign(s sibling, usual norm) bool {
	const byChance = 2
	thinner := evenlySpread(s.uplinks) && len(s.uplinks) > 1 && usual.total-s.total > byChance
	for above, count := range usual.uplinks {
		thinner = thinner && (count == 0 || s.uplinks[above] > 0 && s.uplinks[above] < count)
	}
	if thinner {
		return true
	}
	most := 0
	for _, other := range usual.members {
		most = max(most, t.hosts[other.Switch])
	}
	return 2*s.total <= usual.total && most > 0 && 2*t.hosts[s.Switch] <= most
}

func evenlySpread(uplinks map[fabric.Switch]int) bool {
	counts := slices.DeleteFunc(slices.Collect(maps.Values(uplinks)), func(count int) bool { return count == 0 })
	return len(counts) == 0 || slices.Min(counts) == slices.Max(counts)
}

func (s shortfall) fault(name, above string) Fault {
	has := fmt.Sprintf("has %s where its peers have %d", english.Plural(s.total, "uplink", "uplinks"), s.usual)
	if s.total == s.usual {
		has = "has its uplinks spread otherwise than its peers"
	}
	return Fault{
		Kind: UnevenUplinks, Severity: Warning,
		Summary: fmt.Sprintf("%s %s, and lacks %d to %s", name, has, s.lacks, above),
		Advice:  "Look for cables that are dead, unplugged or in the wrong port.",
	}
}
