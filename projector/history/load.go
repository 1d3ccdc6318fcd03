package history

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Loads returns how many pairs of hosts leave by each port that leads to another switch, when all talk to all.
func (f Frame) Loads() map[events.PortID]int {
	c := newCast(f)
	st := c.stage(f)
	senders, load := make([]int, len(st.far)), make([][events.NoRoute]int, len(st.far))
	var targets []int
	for host := range c.hosts {
		if s := st.seats[host].Switch; s != fabric.NoSwitch && !f.blind {
			senders[s]++
			targets = append(targets, host)
		}
	}
	for _, host := range targets {
		st.aim(host)
		for s, count := range senders {
			for at := fabric.Switch(s); count > 0 && st.delivers(at); {
				port, next := st.hop(at)
				load[at][port] += count
				at = next
			}
		}
	}
	loads := map[events.PortID]int{}
	for guid, s := range c.switches {
		for port, far := range st.far[s] {
			if far != fabric.NoSwitch {
				loads[events.PortID{Node: guid, Port: events.Port(port)}] = load[s][port]
			}
		}
	}
	return loads
}
