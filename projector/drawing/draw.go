package drawing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// So that a large failure neither fills the drawing with names nor makes it large.
const mostNamed, mostLabels, mostSigns, mostStrokes = 4, 16, 40, 600

// A pen makes one drawing.
type pen struct {
	*Layout
	*Overlay
	shapes []Shape
	above  []Shape // signs and names, which go over all else
	taken  []box   // by those names
	told   map[Stop]bool
	counts map[Mark]int // of switches and cables
}

// Draw returns the fabric, in which only what the overlay names has a colour.
func (l *Layout) Draw(o *Overlay) Drawing {
	p := &pen{Layout: l, Overlay: o, shapes: slices.Clone(l.cables), told: map[Stop]bool{}}
	p.counts = map[Mark]int{}
	for _, mark := range o.Switches {
		p.counts[mark]++
	}
	for _, cable := range o.Cables {
		p.counts[cable.Mark]++
	}
	p.drawLoads()
	p.drawUsed()
	for _, u := range l.units {
		if u.folded {
			p.drawGroup(u)
		}
	}
	p.drawPath("before", o.Before)
	p.drawPath("after", o.After)
	p.drawMarkedCables()
	for s := range fabric.Switch(len(l.ids)) {
		p.drawSwitch(s)
	}
	return Drawing{width, int(l.height), slices.Concat(p.shapes, l.labels, p.above)}
}

func (p *pen) stroke(class string, paths ...string) {
	if path := strings.Join(paths, ""); path != "" {
		p.shapes = append(p.shapes, Shape{Class: class, Path: path})
	}
}

// drawLoads shows the busiest link of each bundle, in four widths.
func (p *pen) drawLoads() {
	const blocked = 10 // percent
	worst := map[bundle]Load{}
	for _, load := range p.Loads {
		from, first := p.index[load.From]
		if to, second := p.index[load.To]; first && second {
			b := p.bundleOf(from, to)
			worst[b] = Load{Xmit: max(worst[b].Xmit, load.Xmit), Wait: max(worst[b].Wait, load.Wait)}
		}
	}
	var widths [4][]string
	var waiting []string
	for _, b := range sortedBundles(worst) {
		path, _ := p.join(p.units[b[0]].box, p.units[b[1]].box)
		if load := worst[b]; load.Wait >= blocked {
			waiting = append(waiting, path)
		} else if quarter := min(3, load.Xmit/25); load.Xmit > 0 {
			widths[quarter] = append(widths[quarter], path)
		}
	}
	for quarter, paths := range widths {
		p.stroke(fmt.Sprintf("load load%d", quarter), paths...)
	}
	p.stroke("load blocked", waiting...)
}

func (p *pen) drawUsed() {
	used := map[bundle]bool{}
	for _, ends := range p.Used {
		from, first := p.index[ends[0]]
		if to, second := p.index[ends[1]]; first && second {
			used[p.bundleOf(from, to)] = true
		}
	}
	var paths []string
	for _, b := range sortedBundles(used) {
		path, _ := p.join(p.units[b[0]].box, p.units[b[1]].box)
		paths = append(paths, path)
	}
	p.stroke("load used", paths...)
}

func (p *pen) drawGroup(u unit) {
	frame := Shape{Class: "group", Path: u.path(), Title: p.title(u), Group: p.ids[u.members[0]]}
	var cells []string
	for _, s := range u.members {
		if p.ids[s] == p.Selected {
			frame.Class += " selected"
		}
		cells = append(cells, p.boxes[s].path())
	}
	p.shapes = append(p.shapes, frame)
	p.stroke("cells", cells...)
}

func (p *pen) drawSwitch(s fabric.Switch) {
	const smallestMarked = 9
	id, at, folded := p.ids[s], p.boxes[s], p.units[p.unitOf[s]].folded
	own := p.Overlay.Switches[id]
	if folded && own == "" {
		return
	}
	shape := Shape{Class: "switch", Title: p.title(unit{members: []fabric.Switch{s}}), Switch: id}
	if own != "" {
		shape.Class, shape.Title = "switch "+string(own), shape.Title+", "+string(own)
	}
	if id == p.Selected && !folded {
		shape.Class += " selected"
	}
	signed := signs[own] != "" && (own != Unknown || !folded)
	if signed {
		at = at.grown(max(0, smallestMarked-at.w) / 2)
		p.sign(own, point{at.x + at.w/2, at.y - at.h/2})
	}
	if signed && own != Unknown && p.counts[own] <= mostNamed {
		p.name(Stop{Switch: id}, own)
	}
	shape.Path = at.path()
	p.shapes = append(p.shapes, shape)
}

func (p *pen) sign(mark Mark, at point) {
	disc := Shape{Class: "disc " + string(mark), Path: circle(at, 7)}
	p.above = append(p.above, disc, text("sign", signs[mark], at))
}

// place returns where a stop is. A host hangs below its switch, and a little to the side of any count.
func (p *pen) place(stop Stop) (box, bool) {
	s, found := p.index[stop.Switch]
	if !found {
		return box{}, false
	}
	if at := p.boxes[s]; stop.Host != "" {
		return box{point: point{at.x + 0.7*p.hostDrop, p.units[p.unitOf[s]].bottom().y + p.hostDrop}}, true
	}
	return p.boxes[s], true
}

func (p *pen) between(a, b Stop) string {
	from, first := p.place(a)
	to, second := p.place(b)
	switch {
	case !first || !second || a == b:
		return ""
	case a.Host != "":
		return straight(from.point, to.bottom()) + circle(from.point, 2)
	case b.Host != "":
		return p.between(b, a)
	}
	path, _ := p.join(from, to)
	return path
}

func (p *pen) drawPath(class string, stops []Stop) {
	var paths []string
	for i, stop := range stops {
		p.name(stop, "")
		paths = append(paths, p.between(stops[max(0, i-1)], stop))
	}
	p.stroke("path "+class, paths...)
}

func (p *pen) drawMarkedCables() {
	for _, mark := range slices.Backward(worstFirst) {
		var paths []string
		signed := 0
		for _, cable := range p.Cables {
			if cable.Mark != mark || len(paths) == mostStrokes {
				continue
			}
			path := p.between(cable.Ends[0], cable.Ends[1])
			if path == "" || slices.Contains(paths, path) {
				continue
			}
			paths = append(paths, path)
			if signs[mark] != "" && signed < mostSigns {
				p.signCable(cable)
				signed++
			}
		}
		p.stroke("cable "+string(mark), paths...)
	}
}

// signCable puts the sign on a host, or beside the first of two switches.
func (p *pen) signCable(cable Cable) {
	a, b := cable.Ends[0], cable.Ends[1]
	if b.Host != "" {
		a, b = b, a
	}
	from, _ := p.place(a)
	to, _ := p.place(b)
	at := from.point
	if path, always := p.join(from, to); a.Host == "" && always && strings.Count(path, "M") == 1 && from.y != to.y {
		at = point{0.58*from.x + 0.42*to.x, 0.58*from.y + 0.42*to.y} // other cables cross in the middle
	} else if a.Host == "" {
		at = point{from.x + from.w/2, from.y - from.h/2}
	}
	p.sign(cable.Mark, at)
	if p.counts[cable.Mark] <= mostNamed {
		p.name(a, cable.Mark)
		p.name(b, cable.Mark)
	}
}

// name labels a stop once, in the nearest line beside it that is free.
func (p *pen) name(stop Stop, mark Mark) {
	at, placed := p.place(stop)
	s := p.index[stop.Switch]
	if !placed || p.told[stop] || len(p.taken) == mostLabels || stop.Host == "" && p.named[s] {
		return
	}
	p.told[stop] = true
	words, heights := shorten(stop.Host, 260), []float64{line + 2, 2*line + 2}
	if stop.Host == "" {
		clear := at.h/2 + 14
		words, heights = shorten(p.names[s], 260), []float64{-clear, clear, -clear - line, clear + line}
	}
	label := box{w: textWidth(words) + 6, h: line - 1}
	label.x = max(label.w/2, min(width-label.w/2, at.x))
	for _, height := range heights {
		label.y = at.y + height
		if !slices.ContainsFunc(p.taken, label.overlaps) {
			p.taken = append(p.taken, label)
			p.above = append(p.above, text(strings.TrimSpace("label "+string(mark)), words, label.point))
			return
		}
	}
}
