package ethernet

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A Way is where a flow's packets went, by what had been measured.
type Way struct {
	Port    events.UDPPort `json:"port_in_use"`
	Hops    []Hop          `json:"hops"`
	Broke   string         `json:"broke,omitzero"`   // where and how, if they did not arrive
	Unknown string         `json:"unknown,omitzero"` // why the log cannot tell the rest
}

// A Hop is a switch on a way. In and Out are empty where it is not known which link was taken.
type Hop struct {
	Switch events.Name `json:"switch"`
	In     events.Name `json:"in,omitzero"`
	Out    events.Name `json:"out,omitzero"`
}

// Trace follows the port in a host's file, or for a host that has never taken one, the port that was decided.
func (w *Wiring) Trace(flow *Flow) Way {
	way := Way{Port: flow.Port, Hops: []Hop{}}
	if w.state.Delivered[flow.From] != 0 {
		way.Port = w.state.Held(flow)
	}
	first, last := w.attachment(flow.From), w.attachment(flow.To)
	switch {
	case way.Port == 0:
		way.Unknown = "the flow had no port yet"
	case first == nil || last == nil:
		way.Unknown = "an address was on no known switch, or on several"
	case !first.Up:
		way.Broke = first.end().String() + " was down"
	default:
		way.Hops = append(way.Hops, Hop{Switch: first.of.Name, In: first.Name})
		if first.of != last.of && !w.cross(&way, flow.Pair, first.of, last.of) {
			break
		}
		way.Hops[len(way.Hops)-1].Out = last.Name
		if !last.Up {
			way.Broke = last.end().String() + " was down"
		}
	}
	return way
}

// cross takes a way from one leaf over a spine into another, and says whether it got there.
func (w *Wiring) cross(way *Way, pair events.Pair, from, to *Switch) bool {
	exits, measured := from.sample(pair)
	taken := slices.IndexFunc(exits, func(exit events.Exit) bool { return slices.Contains(exit.Ports, way.Port) })
	if measured && len(exits) == 0 {
		way.Broke = from.Name.String() + " had no route"
		return false
	}
	if taken < 0 {
		way.Unknown = fmt.Sprintf("it was not measured where %v sent port %d", from.Name, way.Port)
		return false
	}
	end := events.LinkEnd{Switch: from.Name, Link: exits[taken].Link}
	way.Hops[0].Out = end.Link
	switch up := w.iface(end); {
	case up == nil || up.peer == nil:
		way.Unknown = "the far end of " + end.String() + " was not known"
	case !up.live():
		way.Broke = end.String() + " was down"
	case up.peer.of == to:
		way.Hops = append(way.Hops, Hop{Switch: to.Name, In: up.peer.Name})
		return true
	default:
		return w.descend(way, up.peer, to)
	}
	return false
}

func (w *Wiring) descend(way *Way, in *iface, to *Switch) bool {
	spine, leaf := Hop{Switch: in.of.Name, In: in.Name}, Hop{Switch: to.Name}
	cables := w.between(to.Name, spine.Switch)
	if len(cables) == 0 {
		way.Hops = append(way.Hops, spine)
		way.Broke = fmt.Sprintf("%v had no working cable to %v", spine.Switch, to.Name)
		return false
	}
	if len(cables) == 1 {
		spine.Out, leaf.In = cables[0].peer.Name, cables[0].Name
	}
	way.Hops = append(way.Hops, spine, leaf)
	return true
}
