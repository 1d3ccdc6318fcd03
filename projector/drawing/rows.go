package drawing

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	margin     = 96 // at the left, for what each row has
	rowWidth   = width - margin - 8
	mostInARow = 40 // switches, or groups once the row is folded
)

// rows places a tree: the leaves lowest, a pod's together, and each other switch above the middle of those below it.
type rows struct {
	*Layout
	levels []int32
}

func arrangeRows(n network) *Layout {
	r := rows{newLayout(n), levelsOf(n)}
	r.join, r.hostDrop = joinRows, 34
	var byLevel [][]fabric.Switch
	for s, level := range r.levels {
		for int(level) >= len(byLevel) {
			byLevel = append(byLevel, nil)
		}
		byLevel[level] = append(byLevel[level], fabric.Switch(s))
	}
	// Upper rows depend on where the lower ones are, so each is placed at y 0 and then moved down.
	ends := make([]int, len(byLevel)+1) // of each row's units
	for level, row := range byLevel {
		r.placeRow(row)
		ends[level+1] = len(r.units)
	}
	y, gap := 40.0, max(56, 190-30*float64(len(byLevel)))
	for level := len(byLevel) - 1; level >= 0; level-- {
		y = r.finishRow(r.units[ends[level]:ends[level+1]], y, len(byLevel[level])) + gap
	}
	y += r.hostDrop - gap
	r.countHosts(r.units[:ends[min(1, len(byLevel))]], y)
	r.height = y + 44
	r.drawCables(3)
	return r.Layout
}

// levelsOf counts hops from the leaves. Where those are cabled to each other there is no tree, and one switch serves.
func levelsOf(n network) []int32 {
	levels := fabric.Levels(n.Graph, n.hosts)
	among, all := 0, 0
	for s, v := range n.Switches {
		for _, link := range v.Links {
			if levels[s] == 0 {
				all++
			}
			if levels[s] == 0 && levels[link.To] == 0 {
				among++
			}
		}
	}
	if len(levels) > 2 && (2*among > all || all == 0) {
		levels = n.Distances(0)
	}
	if top := lastFullLevel(levels); top >= 2 && 2*among <= all {
		for s, level := range levels {
			levels[s] = min(level, 2*top-level)
		}
	}
	for s := range levels {
		levels[s] = max(0, levels[s])
	}
	return levels
}

// lastFullLevel finds the top of a tree. The few switches beyond it belong below it: they lead to leaves with no hosts.
func lastFullLevel(levels []int32) (top int32) {
	counts := map[int32]int{}
	for _, level := range levels {
		counts[level]++
	}
	for counts[top+1] > 0 && (top < 2 || 16*counts[top+1] > counts[top]) {
		top++
	}
	return top
}

func joinRows(a, b box) (path string, always bool) {
	if a.y > b.y {
		a, b = b, a
	}
	if b.y-a.y < 50 { // in one row
		return arc(a.top(), b.top()), true
	}
	return straight(a.bottom(), b.top()), true
}

// siblings parts a row into the leaves that share switches above them, or the others that share some below.
func (r rows) siblings(row []fabric.Switch) (groups [][]fabric.Switch) {
	slices.SortFunc(row, r.byName)
	seen := map[fabric.Switch]bool{}
	for _, first := range row {
		if seen[first] {
			continue
		}
		level, shared := r.levels[first], max(r.levels[first]-1, 1-r.levels[first])
		seen[first] = true
		queue := []fabric.Switch{first}
		for i := 0; i < len(queue); i++ {
			wanted := level + shared - r.levels[queue[i]]
			for _, link := range r.Switches[queue[i]].Links {
				if r.levels[link.To] == wanted && !seen[link.To] {
					seen[link.To], queue = true, append(queue, link.To)
				}
			}
		}
		group := slices.DeleteFunc(queue, func(s fabric.Switch) bool { return r.levels[s] != level })
		slices.SortFunc(group, r.byName)
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b []fabric.Switch) int { return cmp.Compare(r.middleBelow(a), r.middleBelow(b)) })
	return groups
}

// middleBelow is coarse, so that groups which lead to nearly the same units stay in the order of their names.
func (r rows) middleBelow(group []fabric.Switch) int {
	sum, count := 0.0, 0.0
	for _, s := range group {
		for _, link := range r.Switches[s].Links {
			if r.levels[link.To] < r.levels[s] {
				sum, count = sum+r.units[r.unitOf[link.To]].x, count+1
			}
		}
	}
	return int(math.Round(sum / max(1, count) / 10))
}

func (r rows) placeRow(row []fabric.Switch) {
	groups := r.siblings(row)
	if len(row) > mostInARow {
		r.placeFolded(resized(groups))
		return
	}
	const betweenGroups = 0.4 // of a switch's room
	if len(groups) > len(row)/2 {
		groups = [][]fabric.Switch{slices.Concat(groups...)}
	}
	step := rowWidth / (float64(len(row)) + betweenGroups*float64(len(groups)-1))
	longest := 0.0
	for _, s := range row {
		longest = max(longest, textWidth(r.names[s]))
	}
	size := box{w: min(step-8, max(72, longest+18)), h: 28}
	if size.w < min(longest+8, 104) { // names then stand upright
		size = box{w: min(24, step-4), h: min(longest, 104) + 14}
	}
	x := margin + step/2
	for _, group := range groups {
		for _, s := range group {
			size.x, x = x, x+step
			r.addSwitch(s, size)
		}
		x += betweenGroups * step
	}
}

// resized splits the groups that are too large to open, and joins neighbours where there are too many to draw.
func resized(groups [][]fabric.Switch) (result [][]fabric.Switch) {
	parts := func(count int) int { return (count + mostInARow - 1) / mostInARow }
	for _, group := range groups {
		size := (len(group) + parts(len(group)) - 1) / parts(len(group))
		result = slices.AppendSeq(result, slices.Chunk(group, size))
	}
	groups, result = result, nil
	for some := range slices.Chunk(groups, parts(len(groups))) {
		result = append(result, slices.Concat(some...))
	}
	return result
}

func (r rows) placeFolded(groups [][]fabric.Switch) {
	const padding, between, widest, tallest = 3, 4, 15, 64
	columnsOf := func(group []fabric.Switch, high int) int { return (len(group) + high - 1) / high }
	high, pitch, used := 0, 0.0, 0.0
	for try := 2; try <= 32; try++ {
		columns := 0
		for _, group := range groups {
			columns += columnsOf(group, try)
		}
		room := rowWidth - float64(len(groups))*(2*padding+between)
		if fits := min(widest, room/float64(columns), tallest/float64(try)); fits > pitch {
			high, pitch, used = try, fits, fits*float64(columns)
		}
	}
	spare := (rowWidth - used) / float64(len(groups))
	left := float64(margin)
	for _, group := range groups {
		columns := columnsOf(group, high)
		cells := box{w: pitch * float64(columns), h: pitch * float64(high)}
		cells.x, left = left+(cells.w+spare)/2, left+cells.w+spare
		for i, s := range group {
			at := point{cells.x - cells.w/2 + pitch*(float64(i%columns)+0.5), pitch*(float64(i/columns)+0.5) - cells.h/2}
			r.boxes[s] = box{at, 0.72 * pitch, 0.72 * pitch}
		}
		r.add(unit{cells.grown(padding), group, true})
	}
}

// finishRow moves a row to its place, names what is in it, and returns where it ends.
func (r rows) finishRow(units []unit, top float64, switches int) (bottom float64) {
	y := top + units[0].h/2
	for i := range units {
		u := &units[i]
		u.y = y
		for _, s := range u.members {
			r.boxes[s].y += y
		}
		if s := u.members[0]; !u.folded {
			name := text("name", shorten(r.names[s], max(u.w, u.h)-8), u.point)
			name.Upright, r.named[s] = u.h > u.w, true
			r.labels = append(r.labels, name)
		}
	}
	r.labels = append(r.labels, text("caption", counted(switches, "switch", "switches"), point{0, y}))
	return top + units[0].h
}

func (r rows) countHosts(leaves []unit, y float64) {
	hosts, stems, crowded := 0, "", false
	for _, u := range leaves {
		crowded = crowded || textWidth(strconv.Itoa(r.hostsOn(u.members)))+8 > rowWidth/float64(len(leaves))
	}
	for _, u := range leaves {
		if count := r.hostsOn(u.members); count > 0 && !crowded {
			r.labels = append(r.labels, text("count", strconv.Itoa(count), point{u.x, u.bottom().y + 20}))
			stems += straight(u.bottom(), point{u.x, u.bottom().y + 11})
		}
	}
	for _, count := range r.hosts {
		hosts += count
	}
	caption := text("caption", counted(hosts-r.extraRails, "host", "hosts"), point{0, y - r.hostDrop + 20})
	r.labels = append(r.labels, Shape{Class: "cables density0", Path: stems}, caption)
}

func counted(n int, one, many string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, one, many)
}
