package fabric

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fabricctl/fabricctl/events"
)

// Printable makes text safe for a terminal or one line of a file.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Name is what people call the node. It is printable, but need not be unique.
func (n *Node) Name() string {
	name := strings.TrimSpace(n.Description)
	// A managed switch describes itself as MF0;name:model/U1, and a director's chips by their slot.
	if rest, managed := strings.CutPrefix(name, "MF0;"); managed {
		name = rest
		if host, model, ok := strings.Cut(rest, ":"); ok && strings.Count(model, "/") == 1 {
			name = host
		}
	}
	if name == "" {
		return n.GUID.String()
	}
	return Printable(name)
}

// Name returns a node's name, or its GUID if it is unknown.
func (t *Topology) Name(guid events.GUID) string {
	if node := t.Nodes[guid]; node != nil {
		return node.Name()
	}
	return guid.String()
}

// PortName returns an end as NODE:PORT.
func (t *Topology) PortName(end events.End) string {
	return fmt.Sprintf("%s:%d", t.Name(end.Node), end.Port)
}

// Find returns the one node that a name, GUID or LID stands for.
func (t *Topology) Find(text string) (*Node, error) {
	matches := t.matches(strings.TrimSpace(text))
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return nil, fmt.Errorf("%q matches %d nodes; give one of these GUIDs:%s", text, len(matches), list(matches))
	}
	similar := slices.DeleteFunc(t.Sorted(), func(n *Node) bool {
		return !strings.Contains(strings.ToLower(n.Description), strings.ToLower(text))
	})
	if len(similar) > 0 {
		return nil, fmt.Errorf("no node is called %q; these are close:%s", text, list(similar))
	}
	return nil, fmt.Errorf("no node has the name, GUID or LID %q", text)
}

// matches returns the nodes that text fits, by the strictest reading that fits any.
func (t *Topology) matches(text string) []*Node {
	guid, _ := events.ParseGUID(strings.TrimLeft(text, "SHR-")) // also as ibnetdiscover spells it
	lid, _ := strconv.ParseUint(text, 0, 16)
	hasPort := func(n *Node, fits func(events.PortStatus) bool) bool { return slices.ContainsFunc(n.Ports, fits) }
	readings := []func(*Node) bool{
		func(n *Node) bool { return n.Name() == text || strings.TrimSpace(n.Description) == text },
		func(n *Node) bool { return strings.EqualFold(n.Name(), text) },
		func(n *Node) bool {
			return lid != 0 && hasPort(n, func(p events.PortStatus) bool { return p.LID == events.LID(lid) })
		},
		func(n *Node) bool { return n.GUID == guid },
		func(n *Node) bool {
			return guid != 0 && hasPort(n, func(p events.PortStatus) bool { return p.GUID == guid })
		},
		func(n *Node) bool { // a host's name without its adapter's
			first, _, _ := strings.Cut(n.Name(), " ")
			return strings.EqualFold(first, text)
		},
	}
	nodes := t.Sorted()
	for _, fits := range readings {
		if found := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !fits(n) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func list(nodes []*Node) string {
	const most = 12
	var lines strings.Builder
	for _, node := range nodes[:min(most, len(nodes))] {
		fmt.Fprintf(&lines, "\n  %v  %s", node.GUID, node.Name())
	}
	if len(nodes) > most {
		fmt.Fprintf(&lines, "\n  and %d more", len(nodes)-most)
	}
	return lines.String()
}
