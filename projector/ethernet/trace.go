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

// MostHops bounds a way, since routes can form a loop.
const MostHops = 16

// Trace follows the port that a flow uses.
func (w *Wiring) Trace(flow *Flow) Way {
	course := w.state.Course(flow)
	way := Way{Port: course.Port, Hops: []Hop{}}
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
		t := tracer{w, &way, flow.Pair, course.Path, last.of}
		for at := first.of; at != last.of; at = t.leave(at) {
			if at == nil {
				return way
			}
		}
		way.Hops[len(way.Hops)-1].Out = last.Name
		if !last.Up {
			way.Broke = last.end().String() + " was down"
		}
	}
	return way
}

// A tracer takes a way from switch to switch.
type tracer struct {
	wiring   *Wiring
	way      *Way
	pair     events.Pair
	measured events.Path
	last     *Switch
}

// leave returns the next switch, or nil if the way ends at this one.
func (t tracer) leave(at *Switch) *Switch {
	if len(t.way.Hops) > MostHops {
		t.way.Broke = "the routes formed a loop"
		return nil
	}
	link, known := t.exit(at)
	inner := len(t.way.Hops) > 1
	switch {
	case known && link == "":
		t.way.Broke = at.Name.String() + " had no route"
	case known && link != events.AnyLink:
		return t.cross(at, link)
	case known:
		return t.crossAny(at, t.after(at))
	case inner && (t.wiring.cabled(at, t.last) || t.measured == "" && !at.Answers()):
		return t.crossAny(at, t.last)
	default:
		t.way.Unknown = fmt.Sprintf("it was not measured where %v sent port %d", at.Name, t.way.Port)
	}
	return nil
}

// exit returns the link by which a switch sends the flow on, which is none if it has no route.
func (t tracer) exit(at *Switch) (link events.Name, known bool) {
	exits, sampled := at.sample(t.pair)
	first, next := len(t.way.Hops) == 1, t.after(at)
	if t.wiring.cabled(at, t.last) {
		next = t.last
	}
	for _, exit := range exits {
		// Beyond the first switch, a table may list a port once for each of several ECMP groups.
		out := t.wiring.iface(events.LinkEnd{Switch: at.Name, Link: exit.Link})
		onward := first || out != nil && out.peer != nil && out.peer.of == next
		if onward && slices.Contains(exit.Ports, t.way.Port) {
			return exit.Link, true
		}
	}
	if sampled && len(exits) == 0 {
		return "", true
	}
	if !at.Answers() && (first || next == t.last) {
		return "", false // the table may be newer than the path
	}
	for end := range t.measured.Links() {
		if end.Switch == at.Name {
			return end.Link, true
		}
	}
	return "", false
}

// after returns the switch that follows another on the measured path.
func (t tracer) after(at *Switch) *Switch {
	passed := false
	for end := range t.measured.Links() {
		if passed {
			return t.wiring.state.Switches[end.Switch]
		}
		passed = end.Switch == at.Name
	}
	return t.last
}

func (t tracer) cross(at *Switch, link events.Name) *Switch {
	end := events.LinkEnd{Switch: at.Name, Link: link}
	out, hops := t.wiring.iface(end), len(t.way.Hops)
	t.way.Hops[hops-1].Out = link
	switch {
	case out == nil || out.peer == nil:
		t.way.Unknown = "the far end of " + end.String() + " was not known"
	case !out.live():
		t.way.Broke = end.String() + " was down"
	default:
		t.way.Hops = append(t.way.Hops, Hop{Switch: out.peer.of.Name, In: out.peer.Name})
		return out.peer.of
	}
	return nil
}

// crossAny goes to a neighbour by whichever cable works.
func (t tracer) crossAny(at, next *Switch) *Switch {
	if next == nil {
		t.way.Unknown = fmt.Sprintf("the switch after %v was not known", at.Name)
		return nil
	}
	cables := t.wiring.between(next.Name, at.Name)
	switch len(cables) {
	case 0:
		t.way.Broke = fmt.Sprintf("%v had no working cable to %v", at.Name, next.Name)
		return nil
	case 1:
		return t.cross(at, cables[0].peer.Name)
	}
	t.way.Hops = append(t.way.Hops, Hop{Switch: next.Name})
	return next
}
