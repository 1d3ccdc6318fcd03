package roce

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/balance"
)

// A candidate is a flow on its way to a choice.
type candidate struct {
	*ethernet.Flow
	from, to  *leaf
	exits     []events.Exit
	unplanned events.Unplanned
}

// Steer returns the ports that balance the load of all jobs together, and that change as few as it can.
func Steer(state *ethernet.State, basis events.Seq) *events.Steering {
	layout := newLayout(state)
	candidates := layout.candidates()
	graph := make([]balance.Flow, 0, len(candidates))
	for i := range candidates {
		if c := &candidates[i]; c.crosses() {
			edge := c.edge(layout.planeCount())
			if slices.Contains(edge.Allowed, true) {
				graph = append(graph, edge)
			} else {
				c.unplanned = events.NoPath
			}
		}
	}
	planes := balance.Solve(graph, layout.sideCount(), layout.planeCount())
	steering := &events.Steering{Basis: basis, Choices: make([]events.Choice, 0, len(candidates))}
	for i := range candidates {
		c := &candidates[i]
		choice := events.Choice{Job: c.Job, Flow: c.Flow.Flow, Port: c.Port, Unplanned: c.unplanned}
		if c.crosses() {
			choice.Uplink, choice.Port = c.through(planes[0])
			planes = planes[1:]
		} else if c.Port == 0 {
			choice.Port = mix(number(c.From)+uint32(state.Jobs[c.Job].Asked), number(c.To)+uint32(choice.Flow))
		}
		if choice != c.Choice {
			steering.Choices = append(steering.Choices, choice)
		}
		if c.Port != 0 && c.Port != choice.Port {
			steering.Moved++
		}
	}
	return steering
}

// number stands in for a queue pair number, which the router never learns.
func number(address netip.Addr) uint32 {
	bytes := address.As16()
	return binary.BigEndian.Uint32(bytes[12:])
}

func (c *candidate) crosses() bool { return c.unplanned == "" && c.from != c.to }

// ways yields the measured exits whose planes reach the second leaf. Exits and uplinks are both in order.
func (c *candidate) ways(yield func(balance.Plane, *events.Exit) bool) {
	uplinks := c.from.uplinks
	for i := range c.exits {
		exit := &c.exits[i]
		for len(uplinks) > 0 && uplinks[0].name < exit.Link {
			uplinks = uplinks[1:]
		}
		live := len(uplinks) > 0 && uplinks[0].name == exit.Link
		usable := live && c.to.reaches(uplinks[0].plane) && len(exit.Ports) > 0
		if usable && !yield(uplinks[0].plane, exit) {
			return
		}
	}
}

func (c *candidate) takes(exit *events.Exit) bool {
	if c.Port == 0 {
		return false
	}
	_, listed := slices.BinarySearch(exit.Ports, c.Port)
	return listed
}

// edge puts a flow's home where its port leads now, which after a failure need not be where it led before.
func (c *candidate) edge(planes balance.Plane) balance.Flow {
	sides := [2]balance.Side{c.from.up, c.to.down}
	edge := balance.Flow{Sides: sides, Allowed: make([]bool, planes), Home: balance.Nowhere}
	for plane, exit := range c.ways {
		edge.Allowed[plane] = true
		if c.takes(exit) {
			edge.Home = plane
		}
	}
	return edge
}

// through returns the uplink to an allowed plane, and a port that takes it: the flow's own, if that does.
func (c *candidate) through(chosen balance.Plane) (end events.LinkEnd, port events.UDPPort) {
	for plane, exit := range c.ways {
		if plane == chosen {
			end, port = (events.LinkEnd{Switch: c.from.Name, Link: exit.Link}), c.Port
			if !c.takes(exit) {
				port = exit.Ports[0]
			}
			break
		}
	}
	return end, port
}

// awaitsSamples says whether a bridge is likely to send a sample soon that would change the ports.
func awaitsSamples(state *ethernet.State) bool {
	return slices.ContainsFunc(newLayout(state).candidates(), func(c candidate) bool {
		lacks := c.unplanned == events.NoSample || c.unplanned == events.StaleSample
		return lacks && c.unplanned != c.Unplanned && c.from.Bridged && c.from.Blind == ""
	})
}
