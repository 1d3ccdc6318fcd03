package history

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A cast numbers the switches of several frames, and the host ports of the first.
type cast struct {
	switches map[events.GUID]fabric.Switch
	hosts    []events.PortID
}

func newCast(frames ...Frame) *cast {
	c := &cast{switches: map[events.GUID]fabric.Switch{}}
	for _, frame := range frames {
		for guid, node := range frame.Topology.Nodes {
			if _, numbered := c.switches[guid]; node.IsSwitch() && !numbered {
				c.switches[guid] = fabric.Switch(len(c.switches))
			}
		}
	}
	for _, node := range frames[0].Topology.Sorted() {
		if node.IsHost() {
			for port := range node.Addressed() {
				c.hosts = append(c.hosts, port.PortID)
			}
		}
	}
	return c
}

// A seat is where a host's packets enter and leave the switches. Switch is NoSwitch while they cannot.
type seat struct {
	fabric.Home
	lid     events.LID
	unknown bool
}

// A stage is a frame in dense form, with only the links that carry data. It is aimed at one host at a time.
type stage struct {
	Frame
	far   [][]fabric.Switch // by switch and port
	rows  []fabric.LFT
	seats []seat // by host

	target seat
	fates  []fate // by switch, for the target
}

type fate uint8

const (
	untraced fate = iota
	dropped
	delivered
)

func (c *cast) stage(frame Frame) *stage {
	t, n := frame.Topology, len(c.switches)
	st := &stage{Frame: frame, far: make([][]fabric.Switch, n), rows: make([]fabric.LFT, n), fates: make([]fate, n)}
	behind := func(port *events.PortStatus) fabric.Home {
		if far := across(t, port); far != nil {
			if s, isSwitch := c.switches[far.Node]; isSwitch {
				return fabric.Home{Switch: s, Port: far.Port}
			}
		}
		return fabric.Home{Switch: fabric.NoSwitch}
	}
	for guid, s := range c.switches {
		if node := t.Nodes[guid]; node != nil {
			st.rows[s], st.far[s] = frame.LFTs[guid], make([]fabric.Switch, len(node.Ports))
			for i := range node.Ports {
				st.far[s][i] = behind(&node.Ports[i]).Switch
			}
		}
	}
	st.seats = slices.Repeat([]seat{{Home: fabric.Home{Switch: fabric.NoSwitch}}}, len(c.hosts))
	for i, end := range c.hosts {
		if port := t.Port(end); port != nil && port.LID.Valid() {
			st.seats[i] = seat{behind(port), port.LID, frame.unknown.Has(end)}
		}
	}
	return st
}

func (st *stage) aim(host int) {
	st.target = st.seats[host]
	clear(st.fates)
}

// hop returns a switch's entry for the target, and the switch that it leads to, if any.
func (st *stage) hop(s fabric.Switch) (events.Port, fabric.Switch) {
	port := st.rows[s].Port(st.target.lid)
	if int(port) < len(st.far[s]) {
		return port, st.far[s][port]
	}
	return port, fabric.NoSwitch
}

// delivers says whether packets that enter at a switch come to the target.
func (st *stage) delivers(s fabric.Switch) bool {
	if s == fabric.NoSwitch || st.target.Switch == fabric.NoSwitch {
		return false
	}
	if st.fates[s] == untraced {
		st.fates[s] = dropped // meanwhile, which settles a loop
		port, next := st.hop(s)
		if st.blind || st.target.Home == (fabric.Home{Switch: s, Port: port}) || st.delivers(next) {
			st.fates[s] = delivered
		}
	}
	return st.fates[s] == delivered
}

// sameWay says whether two stages, which both deliver from a switch, do so by the same ports.
func (st *stage) sameWay(other *stage, s fabric.Switch) bool {
	for s != fabric.NoSwitch {
		port, next := st.hop(s)
		if otherPort, otherNext := other.hop(s); port != otherPort || next != otherNext {
			return false
		}
		s = next
	}
	return true
}
