package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Find returns the one node that a name, GUID or LID stands for.
func (t *Topology) Find(text string) (*Node, error) { return t.Directory().find(text) }

func (d *Directory) find(text string) (*Node, error) {
	nodes, err := d.findAll(text)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, ambiguous(text, nodes)
	}
	return nodes[0], nil
}

// findAll is Find, but lets a host's name stand for all its adapters.
func (d *Directory) findAll(text string) ([]*Node, error) {
	matches := d.Matching(text)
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
	similar := d.where(func(n *Node) bool {
		return strings.Contains(strings.ToLower(n.Alias+"\n"+n.Description), strings.ToLower(text))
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
	nodes               []*Node
	exact, folded, host index
	replaced            index // by what nodes with an alias call themselves, folded
}

type index map[string][]*Node

func (i index) add(node *Node, keys ...string) {
	for _, key := range slices.Compact(keys) {
		i[key] = append(i[key], node)
	}
}

// Directory returns a directory of the nodes that there are now.
func (t *Topology) Directory() *Directory {
	d := &Directory{t.Sorted(), index{}, index{}, index{}, index{}}
	for _, node := range d.nodes {
		name := node.Name()
		d.exact.add(node, name, strings.TrimSpace(cmp.Or(node.Alias, node.Description)))
		d.folded.add(node, strings.ToLower(name))
		d.host.add(node, HostName(strings.ToLower(name)))
		if node.Alias != "" {
			own := strings.ToLower(node.ownName())
			d.replaced.add(node, strings.ToLower(strings.TrimSpace(node.Description)), own, HostName(own))
		}
	}
	return d
}

// Matching returns the nodes that a name, GUID or LID fits, by the strictest reading that fits any.
func (d *Directory) Matching(text string) []*Node {
	text = strings.TrimSpace(text)
	guid, lid := numbersIn(text)
	folded := strings.ToLower(text)
	readings := [][]*Node{d.exact[text], d.folded[folded]}
	if guid != 0 || lid != 0 {
		readings = append(readings,
			d.where(func(n *Node) bool {
				return slices.ContainsFunc(n.Ports, func(p events.PortStatus) bool { return lid != 0 && p.LID == lid })
			}),
			d.where(func(n *Node) bool { return n.GUID == guid }),
			d.where(func(n *Node) bool {
				return slices.ContainsFunc(n.Ports, func(p events.PortStatus) bool { return guid != 0 && p.GUID == guid })
			}))
	}
	if !strings.ContainsAny(text, " :") {
		readings = append(readings, d.host[HostName(folded)])
	}
	for _, found := range append(readings, d.replaced[folded]) {
		if len(found) > 0 {
			return slices.Clone(found)
		}
	}
	return nil
}

func (d *Directory) where(fits func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(d.nodes), func(n *Node) bool { return !fits(n) })
}

// numbersIn reads text as a GUID, also as ibnetdiscover and sysfs spell it, and as a LID. Either is 0 if it is none.
func numbersIn(text string) (events.GUID, events.LID) {
	if len(text) == len("0002:c903:0000:0010") && strings.Count(text, ":") == 3 {
		text = "0x" + strings.ReplaceAll(text, ":", "")
	}
	guid, _ := events.ParseGUID(strings.TrimLeft(text, "SHR-"))
	lid, err := strconv.ParseUint(text, 0, 16)
	if err != nil || len(text) > len("0xbfff") {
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

// Locate reads a place: NODE:PORT, or with port 0 a NODE, which may be a host with several adapters.
func (t *Topology) Locate(place string) ([]*Node, events.Port, error) {
	directory := t.Directory()
	nodes, err := directory.findAll(place)
	name, label, hasPort := splitPlace(place)
	if err == nil || !hasPort {
		return nodes, 0, err
	}
	node, err := directory.find(name)
	if err != nil {
		return nil, 0, err
	}
	port, ok := node.PortByLabel(label)
	if !ok {
		labels := ""
		if example := node.PortLabel(1); example != "" {
			labels = " and labels such as " + example
		}
		return nil, 0, fmt.Errorf("%s has ports 1 to %d%s, not %s", node.Name(), node.PortCount, labels, label)
	}
	return []*Node{node}, port, nil
}

// Cables returns the cables at a place: NODE:PORT for one, or NODE for all that it has.
func (t *Topology) Cables(place string) (cables []Cable, err error) {
	nodes, number, err := t.Locate(place)
	for _, node := range nodes {
		for i := range node.Ports {
			port := &node.Ports[i]
			if (number == 0 || port.Port == number) && port.Cabled() && !slices.Contains(cables, CableAt(port)) {
				cables = append(cables, CableAt(port))
			}
		}
	}
	if number != 0 && len(cables) == 0 {
		return nil, fmt.Errorf("%s has no cable", nodes[0].PortName(number))
	}
	return cables, err
}

// PortIDs returns the ports that a place stands for, with port 0 for a whole node. Unlike Locate it takes every
// node that the name fits, such as an adapter and the one that replaced it.
func (t *Topology) PortIDs(place string) (portIDs []events.PortID, err error) {
	directory := t.Directory()
	for _, node := range directory.Matching(place) {
		portIDs = append(portIDs, node.Ports[0].PortID)
	}
	if name, label, ok := splitPlace(place); len(portIDs) == 0 && ok {
		for _, node := range directory.Matching(name) {
			if port, ok := node.PortByLabel(label); ok {
				portIDs = append(portIDs, node.Ports[port].PortID)
			}
		}
	}
	if len(portIDs) == 0 {
		_, _, err = t.Locate(place)
	}
	for i := 0; i < len(portIDs); i++ {
		former := events.PortID{Node: t.Predecessors[portIDs[i].Node], Port: portIDs[i].Port}
		if t.Port(former) != nil && !slices.Contains(portIDs, former) {
			portIDs = append(portIDs, former)
		}
	}
	return portIDs, err
}
