package drawing

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
)

// A Layout says where each switch is. It never changes.
type Layout struct {
	network
	index  map[ID]fabric.Switch
	height float64

	boxes  []box // by switch
	units  []unit
	unitOf []int  // by switch
	named  []bool // by switch: its name is always shown

	join     func(a, b box) (path string, always bool) // a cable's way, and whether a sound one is drawn
	hostDrop float64                                   // from a unit down to its hosts

	cables, labels []Shape
}

// A unit is what cables are drawn between: one switch, or a folded group with a small box for each.
type unit struct {
	box
	members []fabric.Switch
	folded  bool
}

func newLayout(n network) *Layout {
	count := len(n.ids)
	l := &Layout{network: n, index: map[ID]fabric.Switch{}}
	l.boxes, l.unitOf, l.named = make([]box, count), make([]int, count), make([]bool, count)
	for s, id := range n.ids {
		l.index[id] = fabric.Switch(s)
	}
	return l
}

func (l *Layout) add(u unit) {
	for _, s := range u.members {
		l.unitOf[s] = len(l.units)
	}
	l.units = append(l.units, u)
}

func (l *Layout) addSwitch(s fabric.Switch, at box) {
	l.boxes[s] = at
	l.add(unit{box: at, members: []fabric.Switch{s}})
}

// A bundle is the cables between two units, the lower index first.
type bundle [2]int

func (l *Layout) bundleOf(a, b fabric.Switch) bundle {
	return bundle{min(l.unitOf[a], l.unitOf[b]), max(l.unitOf[a], l.unitOf[b])}
}

func sortedBundles[V any](bundles map[bundle]V) []bundle {
	return slices.SortedFunc(maps.Keys(bundles), func(a, b bundle) int { return slices.Compare(a[:], b[:]) })
}

// drawCables makes them the fainter the more there are, so that they stay behind what is marked.
func (l *Layout) drawCables(mostDensity int) {
	bundles := map[bundle]bool{}
	for s, v := range l.Switches {
		for _, link := range v.Links {
			if b := l.bundleOf(fabric.Switch(s), link.To); b[0] != b[1] {
				bundles[b] = true
			}
		}
	}
	var paths []string
	for _, b := range sortedBundles(bundles) {
		if path, always := l.join(l.units[b[0]].box, l.units[b[1]].box); always {
			paths = append(paths, path)
		}
	}
	density := min(mostDensity, int(math.Log(float64(len(paths)+1))/math.Log(7)))
	l.cables = []Shape{{Class: fmt.Sprintf("cables density%d", density), Path: strings.Join(paths, "")}}
}

// byName puts leaf9 before leaf10.
func (l *Layout) byName(a, b fabric.Switch) int {
	return cmp.Or(slurm.CompareNames(l.names[a], l.names[b]), cmp.Compare(a, b))
}

func (l *Layout) hostsOn(switches []fabric.Switch) (hosts int) {
	for _, s := range switches {
		hosts += l.hosts[s]
	}
	return hosts
}

func (l *Layout) title(u unit) string {
	title := l.names[u.members[0]]
	if u.folded {
		last := u.members[len(u.members)-1]
		title = fmt.Sprintf("%s, %s to %s", english.Plural(len(u.members), "switch", "switches"), title, l.names[last])
	}
	if hosts := l.hostsOn(u.members); hosts > 0 {
		title += ", " + english.Plural(hosts, "host", "hosts")
	}
	return title
}

// A Member is a switch of a folded group.
type Member struct {
	ID    ID     `json:"id"`
	Name  string `json:"name"`
	Hosts int    `json:"hosts"`
	Mark  Mark   `json:"mark,omitzero"` // its own, or else the worst of its cables'
}

// Group returns the switches that are folded together with one, or none if that one is not folded.
func (l *Layout) Group(id ID, o *Overlay) (members []Member) {
	s, found := l.index[id]
	if !found || !l.units[l.unitOf[s]].folded {
		return nil
	}
	marks := o.bySwitch()
	for _, s := range l.units[l.unitOf[s]].members {
		members = append(members, Member{l.ids[s], l.names[s], l.hosts[s], marks[l.ids[s]]})
	}
	return members
}
