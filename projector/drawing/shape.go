// Package drawing draws a fabric, for the console and for the HTML report: a tree by level with its pods folded, and a
// mesh or a torus as a grid. A Layout says where each switch is, and an Overlay what stands out at one moment.
package drawing

import (
	_ "embed"
	"fmt"
	"math"
)

// Style is the CSS for a drawing's classes, with the colours and the type of the pages that show it.
//
//go:embed style.css
var Style string

// A Drawing is SVG as data, so that a page can show it without reading any name as markup.
type Drawing struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Shapes []Shape `json:"shapes"` // the lowest first
}

// A Shape is a path, or else a text.
type Shape struct {
	Class string `json:"class"`
	Path  string `json:"path,omitzero"`

	Text    string  `json:"text,omitzero"`
	X       float64 `json:"x,omitzero"`
	Y       float64 `json:"y,omitzero"`
	Upright bool    `json:"upright,omitzero"` // it reads from the bottom up

	Title  string `json:"title,omitzero"`
	Switch ID     `json:"switch,omitzero"` // that it stands for
	Group  ID     `json:"group,omitzero"`  // the first switch of the folded group that it stands for
}

// The drawing's measures, in its own units.
const (
	width  = 980
	letter = 7.2 // the width of one, on average
	line   = 15
)

type point struct{ x, y float64 }

// A box has its centre and its size.
type box struct {
	point
	w, h float64
}

func (b box) top() point    { return point{b.x, b.y - b.h/2} }
func (b box) bottom() point { return point{b.x, b.y + b.h/2} }

func (b box) grown(by float64) box { return box{b.point, b.w + 2*by, b.h + 2*by} }

func (b box) overlaps(other box) bool {
	return 2*math.Abs(b.x-other.x) < b.w+other.w && 2*math.Abs(b.y-other.y) < b.h+other.h
}

func (b box) path() string {
	return fmt.Sprintf("M%v %vh%vv%vh%vz", round(b.x-b.w/2), round(b.y-b.h/2), round(b.w), round(b.h), -round(b.w))
}

func circle(centre point, radius float64) string {
	const twoArcs = "M%v %va%[3]v %[3]v 0 1 0 %[4]v 0a%[3]v %[3]v 0 1 0 -%[4]v 0"
	return fmt.Sprintf(twoArcs, round(centre.x-radius), round(centre.y), radius, 2*radius)
}

func straight(a, b point) string { return fmt.Sprintf("M%.0f %.0fL%.0f %.0f", a.x, a.y, b.x, b.y) }

// arc bows upwards, so that it passes over what lies between.
func arc(a, b point) string {
	rise := min(56, 14+math.Abs(a.x-b.x)/4)
	return fmt.Sprintf("M%.0f %.0fQ%.0f %.0f %.0f %.0f", a.x, a.y, (a.x+b.x)/2+1, (a.y+b.y)/2-rise, b.x, b.y)
}

func text(class, words string, at point) Shape {
	return Shape{Class: class, Text: words, X: round(at.x), Y: round(at.y)}
}

func textWidth(words string) float64 { return letter * float64(len([]rune(words))) }

// shorten keeps a name's end, where switches differ.
func shorten(name string, room float64) string {
	letters, most := []rune(name), int(room/letter)
	if len(letters) <= most {
		return name
	}
	head := (most - 1) / 3
	return string(letters[:head]) + "…" + string(letters[len(letters)-(most-1-head):])
}

func round(x float64) float64 { return math.Round(10*x) / 10 }
