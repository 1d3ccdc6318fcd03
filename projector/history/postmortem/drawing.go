package postmortem

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// A drawing is the fabric by level. However large that is, only what the incident touched has a colour or a name.
type drawing struct {
	Width, Height    int
	Cables, Failed   string // SVG path data
	OldPath, NewPath string
	Opacity          float64 // of the cables, so that thousands do not make a wall
	Boxes            []box
	Labels           []label
	Levels           []label
}

type box struct {
	X, Y, Size   float64
	Class, Title string
}

type label struct {
	point
	Text, Class string
}

// A pen makes a drawing.
type pen struct {
	drawing
	layout
	topology *fabric.Topology
}

const hostDrop = 52 // from a switch down to its hosts

func draw(before, after history.Frame, changes []history.Change, routes []route) drawing {
	t := before.Topology
	if len(after.Topology.Nodes) > len(t.Nodes) {
		t = after.Topology
	}
	g := fabric.NewGraph(t, fabric.HeldLID)
	p := &pen{layout: arrange(t, g), topology: t}
	p.Width, p.Height = width, int(p.y(0))+hostDrop+46
	p.drawCables(g)
	lost := p.drawFailures(changes)
	if len(routes) > 0 {
		p.OldPath, p.NewPath = p.drawPath(routes[0].Old), p.drawPath(routes[0].New)
	}
	p.drawSwitches(g, lost, history.Rewrites(before, after))
	return p.drawing
}

// stroke joins two points: within a row by an arc.
func stroke(a, b point) string {
	if a.Y == b.Y {
		rise := min(60, 12+math.Abs(a.X-b.X)/4)
		return fmt.Sprintf("M%.0f %.0fQ%.0f %.0f %.0f %.0f", a.X, a.Y, (a.X+b.X)/2, a.Y-rise, b.X, b.Y)
	}
	return fmt.Sprintf("M%.0f %.0fL%.0f %.0f", a.X, a.Y, b.X, b.Y)
}

func (p *pen) drawCables(g *fabric.Graph) {
	var strokes []string
	for s, v := range g.Switches {
		for _, link := range v.Links {
			if link.To > fabric.Switch(s) {
				strokes = append(strokes, stroke(p.at[v.GUID], p.at[g.Switches[link.To].GUID]))
			}
		}
	}
	slices.Sort(strokes)
	strokes = slices.Compact(strokes)
	p.Cables, p.Opacity = strings.Join(strokes, ""), round(max(0.12, min(0.6, 6/math.Sqrt(float64(len(strokes)+1)))))
}

// place returns where a port is drawn. A host's hangs below its switch, to the side by its port there.
func (p *pen) place(id events.PortID) (point, bool) {
	if at, isSwitch := p.at[id.Node]; isSwitch {
		return at, true
	}
	if port := p.topology.Port(id); port != nil {
		if at, found := p.at[port.Peer.Node]; found {
			side := float64(port.Peer.Port)/float64(p.topology.Nodes[port.Peer.Node].PortCount) - 0.5
			return point{at.X + 2*p.size*side, at.Y + hostDrop}, true
		}
	}
	return point{}, false
}

// drawFailures returns the nodes that left.
func (p *pen) drawFailures(changes []history.Change) map[events.GUID]bool {
	const mostNamed = 4
	lost := map[events.GUID]bool{}
	for _, change := range changes {
		if !change.Failure() {
			continue
		}
		lost[change.At.Node] = lost[change.At.Node] || change.What == history.Left
		a, placed := p.place(change.At.PortID)
		if b, both := p.place(change.Peer.PortID); placed && both {
			p.Failed += stroke(a, b)
		}
		for _, id := range []history.NamedPort{change.At, change.Peer} {
			if !change.Minor && len(p.Labels) < mostNamed {
				p.name(id.PortID, "failed")
			}
		}
	}
	return lost
}

func (p *pen) drawPath(path history.Path) (data string) {
	if !path.Arrives {
		return ""
	}
	portIDs := []events.PortID{path.From.PortID}
	for _, hop := range path.Hops {
		portIDs = append(portIDs, events.PortID{Node: hop.GUID})
	}
	portIDs = append(portIDs, path.To.PortID)
	for i, id := range portIDs {
		p.name(id, "")
		a, first := p.place(portIDs[max(0, i-1)])
		if b, second := p.place(id); i > 0 && first && second {
			data += stroke(a, b)
		}
	}
	return data
}

// name labels a node once, in the nearest line beside it that is free.
func (p *pen) name(id events.PortID, class string) {
	const letter, line = 7.2, 15
	at, placed := p.place(id)
	text := p.topology.Name(id.Node)
	if !placed || slices.ContainsFunc(p.Labels, func(l label) bool { return l.Text == text }) {
		return
	}
	half := func(text string) float64 { return letter * float64(len(text)) / 2 }
	at.X = round(max(margin+half(text), min(width-half(text), at.X)))
	shifts := []float64{-p.size/2 - 7, p.size/2 + line, -p.size/2 - 7 - line, p.size/2 + 2*line}
	if _, isSwitch := p.at[id.Node]; !isSwitch {
		shifts = []float64{line + 2, 2*line + 2}
	}
	y := at.Y
	for _, shift := range shifts {
		at.Y = round(y + shift)
		if !slices.ContainsFunc(p.Labels, func(l label) bool {
			return math.Abs(l.Y-at.Y) < line-1 && math.Abs(l.X-at.X) < half(text)+half(l.Text)
		}) {
			break
		}
	}
	p.Labels = append(p.Labels, label{at, text, class})
}

func (p *pen) drawSwitches(g *fabric.Graph, lost map[events.GUID]bool, rewrites []history.Rewrite) {
	entries := map[events.GUID]int{}
	for _, rewrite := range rewrites {
		entries[rewrite.GUID] = rewrite.Entries
	}
	var onTop []box
	hosts := 0
	for level, row := range p.rows {
		text := english.Plural(len(row), "switch", "switches")
		p.Levels = append(p.Levels, label{point: point{0, p.y(level)}, Text: text})
		for _, s := range row {
			v := &g.Switches[s]
			hosts += v.Servers()
			name := p.topology.Name(v.GUID)
			title := fmt.Sprintf("%s: %d hosts, %d entries changed", name, v.Servers(), entries[v.GUID])
			switch {
			case lost[v.GUID]:
				onTop = append(onTop, square(p.at[v.GUID], max(p.size, 9), "failed", title))
			case entries[v.GUID] > 0:
				p.Boxes = append(p.Boxes, square(p.at[v.GUID], p.size, "rewritten", title))
			default:
				p.Boxes = append(p.Boxes, square(p.at[v.GUID], p.size, "switch", title))
			}
		}
	}
	p.Boxes = append(p.Boxes, onTop...)
	text := english.Plural(hosts, "host", "hosts")
	p.Levels = append(p.Levels, label{point: point{0, p.y(0) + hostDrop}, Text: text})
}

func square(centre point, size float64, class, title string) box {
	return box{round(centre.X - size/2), round(centre.Y - size/2), round(size), class, title}
}

func round(x float64) float64 { return math.Round(100*x) / 100 }
