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
	nodes, err := t.findAll(text)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, ambiguous(text, nodes)
	}
	return nodes[0], nil
}

// findAll is Find, but lets a host's name stand for all its adapters.
func (t *Topology) findAll(text string) ([]*Node, error) {
	matches := t.Directory().Matching(text)
	names := map[string]bool{}
	for _, node := range matches {
		if names[node.Name()] || node.IsSwitch() && len(matches) > 1 {
			return nil, ambiguous(text, matches)
		}
		names[node.Name()] = true
	}
	if len(matches) > 0 {
		return matches, nil
	}
	similar := slices.DeleteFunc(t.Sorted(), func(n *Node) bool {
		return !strings.Contains(strings.ToLower(n.Description), strings.ToLower(text))
	})
	if len(similar) > 0 {
		return nil, fmt.Errorf("no node is called %q; these are close:%s", text, list(similar))
	}
	return nil, fmt.Errorf("no node has the name, GUID or LID %q", text)
}

func ambiguous(text string, nodes []*Node) error {
	return fmt.Errorf("%q matches %d nodes; give one of these GUIDs:%s", text, len(nodes), list(nodes))
}

// A Directory finds nodes by what people call them.
type Directory struct {
	nodes []*Node
	names [3]map[string][]*Node // exact, in lower case, and of the host alone
}

// Directory returns a directory of the nodes that there are now.
func (t *Topology) Directory() *Directory {
	d := &Directory{t.Sorted(), [3]map[string][]*Node{{}, {}, {}}}
	for _, node := range d.nodes {
		name := node.Name()
		for i, key := range []string{name, strings.ToLower(name), hostName(name)} {
			d.names[i][key] = append(d.names[i][key], node)
		}
		if full := strings.TrimSpace(node.Description); full != name {
			d.names[0][full] = append(d.names[0][full], node)
		}
	}
	return d
}

// hostName drops the adapter and the domain from a name such as "gpu01.example.org mlx5_0".
func hostName(name string) string {
	host, _, _ := strings.Cut(strings.ToLower(name), " ")
	if short, domain, _ := strings.Cut(host, "."); strings.IndexFunc(domain, unicode.IsLetter) == 0 {
		return short
	}
	return host
}

// Matching returns the nodes that a name, GUID or LID fits, by the strictest reading that fits any.
func (d *Directory) Matching(text string) []*Node {
	text = strings.TrimSpace(text)
	guid, lid := numbersIn(text)
	readings := [][]*Node{d.names[0][text], d.names[1][strings.ToLower(text)]}
	if guid != 0 || lid != 0 {
		readings = append(readings,
			d.where(func(n *Node) bool {
				return n.hasPort(func(p events.PortStatus) bool { return lid != 0 && p.LID == lid })
			}),
			d.where(func(n *Node) bool { return n.GUID == guid }),
			d.where(func(n *Node) bool {
				return n.hasPort(func(p events.PortStatus) bool { return guid != 0 && p.GUID == guid })
			}))
	}
	if !strings.ContainsAny(text, " :") {
		readings = append(readings, d.names[2][hostName(text)])
	}
	for _, found := range readings {
		if len(found) > 0 {
			return slices.Clone(found)
		}
	}
	return nil
}

func (d *Directory) where(fits func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(d.nodes), func(n *Node) bool { return !fits(n) })
}

func (n *Node) hasPort(fits func(events.PortStatus) bool) bool {
	return slices.ContainsFunc(n.Ports, fits)
}

// numbersIn reads text as a GUID, also as ibnetdiscover spells it, and as a LID. Either is 0 if it is none.
func numbersIn(text string) (events.GUID, events.LID) {
	guid, _ := events.ParseGUID(strings.TrimLeft(text, "SHR-"))
	lid, err := strconv.ParseUint(text, 0, 16)
	if err != nil {
		return guid, 0
	}
	return guid, events.LID(lid)
}

// Answers says whether text is a port's own LID or GUID.
func Answers(port *events.PortStatus, text string) bool {
	guid, lid := numbersIn(text)
	return lid != 0 && port.LID == lid || guid != 0 && port.GUID == guid && guid != port.Node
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
