package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// channel numbers the output ports of all switches, cabled or not.
type channel int32

const noChannel channel = -1

// outlet is one output port.
type outlet struct {
	at   fabric.Switch
	port events.Port
}

// wiring is where each channel leads. It is a copy, so that a Gate can tell what a new graph changes.
type wiring struct {
	guids  []events.GUID
	first  []channel       // by switch, and one past the last
	far    []fabric.Switch // by channel
	inputs [][]outlet      // by switch: the ports that lead to it
	parted []part          // by switch; nil until it is needed
	vls    *vlMaps         // nil if SL n is VL n everywhere
}

func newWiring(g *fabric.Graph) *wiring {
	w := &wiring{first: []channel{0}, inputs: make([][]outlet, len(g.Switches))}
	for s, vertex := range g.Switches {
		w.guids, w.far = append(w.guids, vertex.GUID), append(w.far, vertex.Far...)
		w.first = append(w.first, channel(len(w.far)))
		for port, far := range vertex.Far {
			if far != fabric.NoSwitch {
				w.inputs[far] = append(w.inputs[far], outlet{fabric.Switch(s), events.Port(port)})
			}
		}
	}
	return w
}

func (w *wiring) switches() int { return len(w.guids) }

// neighbours returns what is behind each port of a switch.
func (w *wiring) neighbours(s fabric.Switch) []fabric.Switch { return w.far[w.first[s]:w.first[s+1]] }

func (w *wiring) channel(s fabric.Switch, port events.Port) channel {
	return w.first[s] + channel(port)
}

// next returns the switch that any LFT entry leads to, or NoSwitch.
func (w *wiring) next(s fabric.Switch, port events.Port) fabric.Switch {
	if c := w.channel(s, port); c < w.first[s+1] {
		return w.far[c]
	}
	return fabric.NoSwitch
}

func (w *wiring) portID(c channel) events.PortID {
	after, _ := slices.BinarySearch(w.first, c+1)
	return events.PortID{Node: w.guids[after-1], Port: events.Port(c - w.first[after-1])}
}

// replug makes a port lead elsewhere.
func (w *wiring) replug(out outlet, far fabric.Switch) {
	c := w.channel(out.at, out.port)
	if old := w.far[c]; old != fabric.NoSwitch {
		w.inputs[old] = slices.DeleteFunc(w.inputs[old], func(o outlet) bool { return o == out })
	}
	w.far[c], w.parted = far, nil
	if far != fabric.NoSwitch {
		w.inputs[far] = append(w.inputs[far], out)
	}
}

// part names a connected part of the fabric by its first switch.
type part fabric.Switch

// parts returns the part of each switch.
func (w *wiring) parts() []part {
	if w.parted == nil {
		w.parted = w.findParts()
	}
	return w.parted
}

func (w *wiring) findParts() []part {
	const unseen = part(fabric.NoSwitch)
	parts := slices.Repeat([]part{unseen}, w.switches())
	todo := make([]fabric.Switch, 0, len(parts))
	for first := range part(len(parts)) {
		if parts[first] != unseen {
			continue
		}
		parts[first], todo = first, append(todo[:0], fabric.Switch(first))
		for i := 0; i < len(todo); i++ {
			for _, input := range w.inputs[todo[i]] {
				if parts[input.at] == unseen {
					parts[input.at], todo = first, append(todo, input.at)
				}
			}
		}
	}
	return parts
}
