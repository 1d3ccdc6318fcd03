package roce

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
)

// A planner makes all the router's decisions. It has no clock and no I/O.
type planner struct {
	state       *ethernet.State // but for the connections
	seq         events.Seq
	network     *paths.Network
	jobs        *jobs
	connections *connections

	miswired bool      // switches have reported since the network was rewired
	measured int       // the network's generation when the connections were last checked against it
	steered  int       // and when the latest steering began
	steering *steering // that is under way
}

// newPlanner takes over a state that has the events up to a sequence.
func newPlanner(state *ethernet.State, seq events.Seq) *planner {
	network := paths.New(state)
	p := &planner{state: state, seq: seq, network: network, jobs: newJobs(network), steered: network.Generation()}
	p.connections = newConnections(network, p.jobs)
	p.jobs.follow(state)
	for _, sw := range state.Switches {
		if sw.Answers() {
			p.steered = 0 // the router before may have lacked its answers, and a takeover does not make it report
		}
	}
	loaded := &events.Connections{}
	for flow := range state.Flows() {
		if flow.Fixed() {
			p.connections.restore(flow, state.Course(flow))
			loaded.Closed = append(loaded.Closed, flow.Connection)
		}
	}
	state.Apply(events.Event{Body: loaded})
	return p
}

func (p *planner) apply(event events.Event) {
	p.seq = event.Seq
	p.state.Apply(event)
	if seen, ok := event.Body.(*events.Ethernet); ok {
		p.miswired = p.miswired || seen.Imported || len(seen.Switches)+len(seen.Gone) > 0
		for _, name := range seen.Gone {
			p.connections.report(name, ethernet.HostReport{Whole: true}, func([]events.UDPPort) {})
		}
	}
}

// tick is to be called ticksPerSecond times a second.
func (p *planner) tick() {
	p.network.Tick()
	p.connections.tick()
}

// outdated says whether refresh has work.
func (p *planner) outdated() bool { return p.miswired || p.measured != p.network.Generation() }

// refresh takes up changes of the switches, and has the connections through them measured again.
func (p *planner) refresh() {
	if p.miswired {
		p.network.Rewire(p.state)
		p.miswired = false
	}
	if p.measured != p.network.Generation() {
		p.measured = p.network.Generation()
		p.connections.measureStale()
	}
}

// due says whether a steering is called for: by the log, by a switch that has ceased to answer or answers again, or
// by a registered flow that a connection has given back.
func (p *planner) due() bool {
	told := slices.Equal(p.state.Unresponsive, p.network.Unresponsive())
	return p.state.AwaitsSteering() || !told || p.jobs.unsettled ||
		p.steered != p.network.Generation() && len(p.jobs.byName) > 0
}

// beginSteering starts to give the registered flows their ports.
func (p *planner) beginSteering() {
	p.refresh()
	if p.jobs.follow(p.state) {
		p.connections.takeOver()
	}
	p.steered, p.jobs.unsettled = p.network.Generation(), false
	p.steering = newSteering(p.state, p.seq, p.network, p.jobs, p.connections)
}

// steer takes the steering as far as the switches' answers allow, and returns it once it is whole.
func (p *planner) steer() *events.Steering {
	for p.steering != nil && p.network.Background() == 0 {
		if result := p.steering.step(); result != nil {
			p.steering = nil
			return result
		}
	}
	return nil
}

// adds says whether the log needs a steering. A bridge that answers only now and then calls for one each time.
func (p *planner) adds(s *events.Steering) bool {
	return len(s.Choices) > 0 || p.state.AwaitsSteering() || !slices.Equal(p.state.Unresponsive, s.Unresponsive)
}

// portByMix stands in for the kernel's choice, from numbers that stand in for those of two queue pairs.
func portByMix(pair events.Pair, one, other uint32) events.UDPPort {
	number := func(address netip.Addr) uint32 {
		bytes := address.As16()
		return binary.BigEndian.Uint32(bytes[12:])
	}
	return mix(number(pair.From)+one, number(pair.To)+other)
}
