package events

import (
	"iter"
	"strings"
)

// Path is the link by which a flow leaves each switch before its last, as far as that is known, such as
// `leaf1:swp49 spine1:swp2`. A link `*` is one of several parallel cables. A switch with no link has no route.
type Path string

// AnyLink stands in a Path for one of the parallel cables to the next switch.
const AnyLink Name = "*"

// PathOf joins links. Linux allows neither a space nor a colon in their names.
func PathOf(links ...LinkEnd) Path {
	text := make([]byte, 0, 128)
	for i, end := range links {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(text, end.Switch...)
		if end.Link != "" {
			text = append(append(text, ':'), end.Link...)
		}
	}
	return Path(text)
}

// Links yields them in the order of travel.
func (p Path) Links() iter.Seq[LinkEnd] {
	return func(yield func(LinkEnd) bool) {
		for word := range strings.SplitSeq(string(p), " ") {
			sw, link, _ := strings.Cut(word, ":")
			if sw == "" || !yield(LinkEnd{Name(sw), Name(link)}) {
				return
			}
		}
	}
}

// First returns the link by which it leaves the first leaf, if it does.
func (p Path) First() LinkEnd {
	for end := range p.Links() {
		return end
	}
	return LinkEnd{}
}

// Course is a source port, and where it was measured to lead.
type Course struct {
	Port    UDPPort   `json:"port"`             // the UDP source port
	Path    Path      `json:"path,omitzero"`    // none inside one leaf
	Unknown Unplanned `json:"unknown,omitzero"` // why the path ends short of the last leaf
}
