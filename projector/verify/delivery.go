package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Delivery judges where the packets of multicast groups arrive.
type Delivery struct {
	graph *fabric.Graph
	parts []part
	maps  fabric.SL2VLs
	sl    events.SL
}

// NewDelivery returns the judge for one cabling.
func NewDelivery(graph *fabric.Graph) *Delivery {
	return &Delivery{graph: graph, parts: newWiring(graph).parts()}
}

// SetSL2VLs makes Check refuse a group, on this SL, whose packets one of the maps drops.
func (d *Delivery) SetSL2VLs(maps fabric.SL2VLs, sl events.SL) { d.maps, d.sl = maps, sl }

// checkDrops goes through the ports by which a group's packets leave switches and members.
func (d *Delivery) checkDrops(tree fabric.Tree, members []fabric.Member) error {
	var outputs []events.PortID
	for guid, ports := range tree {
		for port := range ports.All() {
			outputs = append(outputs, events.PortID{Node: guid, Port: port})
		}
	}
	for _, member := range members {
		s := d.graph.Find(member.Node)
		if s != fabric.NoSwitch && member.Port != 0 {
			outputs = append(outputs, hostAt(d.graph, fabric.Home{Switch: s, Port: member.Port}).PortID)
		} else {
			outputs = append(outputs, member.PortID)
		}
	}
	passes := func(port events.PortID) bool { return droppedAt(d.maps, port)&slBit(d.sl) == 0 }
	outputs = slices.DeleteFunc(outputs, passes)
	if len(outputs) > 0 {
		return fmt.Errorf("the SL2VL map of %v drops SL %d", slices.MinFunc(outputs, events.PortID.Compare), d.sl)
	}
	return nil
}

// Check returns nil if a packet from any member reaches each other receiver of its connected part once, and
// nobody else. One walk for each part shows it: if that meets no switch twice, and every cable that it crosses
// carries the group both ways, then a walk from any other of its switches crosses the same cables.
func (d *Delivery) Check(tree fabric.Tree, members []fabric.Member) error {
	receivers := fabric.Tree{}
	for _, member := range members {
		if member.Receives {
			receivers[member.Node] = receivers[member.Node].With(member.Port)
		}
	}
	w := treeWalk{graph: d.graph, tree: tree, receivers: receivers, met: map[events.GUID]bool{}}
	walked := map[part]bool{}
	for _, member := range members {
		s := d.graph.Find(member.Node)
		switch {
		case len(receivers) == 0 || w.met[member.Node]:
		case s == fabric.NoSwitch || walked[d.parts[s]]:
			return errors.New("some members do not reach each other")
		default:
			walked[d.parts[s]] = true
			if err := w.enter(s, events.PortMask{}); err != nil {
				return err
			}
		}
	}
	for guid, ports := range tree {
		if !w.met[guid] && !ports.Empty() {
			return errors.New("a switch has an entry that no member's packets come to")
		}
	}
	if len(d.maps) > 0 && len(receivers) > 0 {
		return d.checkDrops(tree, members)
	}
	return nil
}

type treeWalk struct {
	graph           *fabric.Graph
	tree, receivers fabric.Tree
	met             map[events.GUID]bool
}

func (w *treeWalk) enter(s fabric.Switch, in events.PortMask) error {
	guid := w.graph.Switches[s].GUID
	if w.met[guid] {
		return fmt.Errorf("packets come to switch %v twice", guid)
	}
	w.met[guid] = true
	if !in.Less(w.tree[guid]).Empty() {
		return fmt.Errorf("switch %v takes packets from a cable and sends none back", guid)
	}
	var edge events.PortMask
	for port := range w.tree[guid].Less(in).All() {
		if far := w.graph.Next(s, port); far == fabric.NoSwitch {
			edge = edge.With(port)
		} else if err := w.enter(far, arrival(w.graph, s, port)); err != nil {
			return err
		}
	}
	if edge != w.receivers[guid] {
		return fmt.Errorf("switch %v delivers to other ports than its receivers'", guid)
	}
	return nil
}
