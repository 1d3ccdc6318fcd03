package roce

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

// A disorder does things to a world while questions, searches and steerings are under way.
type disorder struct {
	*world
	chance *rand.Rand
	lies   bool // switches also answer wrongly

	held    []*ethernet.Connection // by the hosts; with no port while they wait
	pending []pendingAnswer
	cut     *rocetest.Port
}

type pendingAnswer struct {
	sw     events.Name
	answer []byte
}

func TestTheLogAndThePlannerAgreeAfterAnyDisorder(t *testing.T) {
	shapes := []rocetest.Shape{
		twoTiers(3, 2, 3),
		{Pods: 1, Leaves: 3, Hosts: 2, Spines: 2, Parallel: 1},
		{Pods: 2, Leaves: 2, Hosts: 2, Spines: 2, Cores: 2},
		{Pods: 2, Leaves: 2, Hosts: 2, Spines: 3, Cores: 2, Mesh: true},
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := &disorder{world: newWorld(t, shapes[seed/2%4]), chance: rand.New(rand.NewPCG(seed, 0))}
			d.lies = seed%2 == 1
			for range 4 {
				for range 200 {
					d.step()
				}
				d.settle()
				d.check()
			}
		})
	}
}

func (d *disorder) step() {
	p, job := d.planner, events.Name(fmt.Sprint("j", d.chance.IntN(2)))
	switch draw := d.chance.IntN(100); {
	case draw < 12:
		d.ask(job)
	case draw < 28 && len(d.held) > 0:
		d.confirmOrClose(d.chance.IntN(len(d.held)))
	case draw < 30:
		d.register(job, d.chance.IntN(3)*d.Size(), func(from int) int { return from + d.Hosts })
	case draw < 32 && d.cut != nil:
		d.feed(d.Cut(d.cut, false))
		d.cut = nil
	case draw < 32:
		ports := d.Switches[d.chance.IntN(len(d.Switches))].Ports
		d.cut = ports[d.chance.IntN(len(ports))]
		d.feed(d.Cut(d.cut, true))
	case draw < 33 && d.chance.IntN(2) == 0:
		d.restart()
		d.pending = nil
		d.tellAll()
	case draw < 34:
		d.feed(&events.Ethernet{Gone: []events.Name{hostOf(d.pair(d.chance.IntN(d.Size()), 0))}})
		d.tellAll()
	case draw < 35 && d.lies:
		d.feed(&events.Ethernet{Gone: []events.Name{d.Switches[d.chance.IntN(len(d.Switches))].Name}})
	case draw < 37 && d.lies:
		d.feed(d.Report())
	case draw < 45:
		p.refresh()
		p.tick()
		if p.steering == nil && p.due() {
			p.beginSteering()
		}
	case draw < 50:
		d.write()
	case len(d.pending) > 0:
		d.deliver(d.chance.IntN(len(d.pending)))
	}
	if steering := d.planner.steer(); steering != nil {
		d.write()
		d.feed(steering)
	}
	for sw, question := range d.planner.network.Messages() {
		answer, _ := d.Ask(context.Background(), sw, question)
		d.pending = append(d.pending, pendingAnswer{sw, answer})
	}
}

func (d *disorder) report(pair events.Pair, report ethernet.HostReport) {
	d.planner.connections.report(hostOf(pair), report, func([]events.UDPPort) {})
}

func (d *disorder) write() {
	if news := d.planner.connections.news(); news != nil {
		d.feed(news)
	}
}

func (d *disorder) ask(job events.Name) {
	d.lastID++
	from := d.chance.IntN(d.Size())
	c := &ethernet.Connection{ID: d.lastID, Job: job, Pair: d.pair(from, from+d.Hosts*d.chance.IntN(3))}
	d.held = append(d.held, c)
	d.report(c.Pair, ethernet.HostReport{Asks: []ethernet.Connection{*c}})
}

func (d *disorder) confirmOrClose(i int) {
	if c := d.held[i]; d.chance.IntN(2) == 0 {
		d.confirm(c)
	} else {
		d.report(c.Pair, ethernet.HostReport{Closed: []events.ConnectionID{c.ID}})
		d.held = slices.Delete(d.held, i, i+1)
	}
}

func (d *disorder) confirm(c *ethernet.Connection) {
	c.Port = d.planner.connections.byHost[hostOf(c.Pair)][c.ID].planned.Port
	if c.Port == 0 || d.chance.IntN(4) == 0 {
		c.Port = mix(d.chance.Uint32(), 1)
	}
	d.report(c.Pair, ethernet.HostReport{InUse: []ethernet.Connection{*c}})
}

func (d *disorder) tellAll() {
	for host := range d.Size() {
		pair, report := d.pair(host, 0), ethernet.HostReport{Whole: true}
		for _, c := range d.held {
			if c.From == pair.From && c.Port == 0 {
				report.Asks = append(report.Asks, *c)
			} else if c.From == pair.From {
				report.InUse = append(report.InUse, *c)
			}
		}
		d.report(pair, report)
	}
}

func (d *disorder) deliver(i int) {
	next := d.pending[i]
	d.pending = slices.Delete(d.pending, i, i+1)
	switch draw := d.chance.IntN(20); {
	case draw == 0:
		next.answer = nil
	case draw < 5 && d.lies:
		for at := len(next.answer) - 1; at > 2+int(next.answer[1]); at -= 2 {
			next.answer[at] = byte(d.chance.IntN(9))
		}
	}
	d.planner.network.Answered(next.sw, next.answer)
}

func (d *disorder) settle() {
	for _, next := range d.pending {
		d.planner.network.Answered(next.sw, next.answer)
	}
	d.pending = nil
	if d.lies {
		d.feed(d.Report())
	}
	for _, c := range d.held {
		if c.Port == 0 {
			d.confirm(c)
		}
	}
	d.wait(2 * ticksPerSecond)
	for d.planner.steering != nil {
		d.answer()
		if steering := d.planner.steer(); steering != nil {
			d.feed(steering)
		}
	}
	if d.planner.due() {
		d.steer()
	}
	expect(d, "another steering is due", d.planner.due(), "false")
}

func (d *disorder) check() {
	d.busiest()
	state, load := d.log.Ethernet, map[events.LinkEnd]int{}
	expect(d, "connections", state.Status().Connections, fmt.Sprint(len(d.held)))
	for _, c := range d.held {
		flow := d.logged(*c)
		expect(d, "port in use", flow.InUse.Port, fmt.Sprint(c.Port))
		for link := range flow.InUse.Path.Links() {
			load[link]++
		}
		d.counted(&d.planner.connections.byHost[hostOf(c.Pair)][c.ID].Flow, flow.InUse.Path)
	}
	if !maps.Equal(load, state.Load) {
		d.Errorf("the fold counts %v, and its connections are on %v", state.Load, load)
	}
	for _, r := range d.planner.jobs.all() {
		flow := state.Jobs[r.logged.Job].Flows[r.logged.Flow]
		if r.taker == nil {
			expect(d, "takers of a free flow", flow.Takers, "0")
			d.counted(&r.Flow, flow.Path)
		} else {
			expect(d, "takers", flow.Takers, "1")
			d.counted(&r.Flow, "")
		}
	}
}

// counted checks that the planner has a flow as load where the log has it.
func (d *disorder) counted(flow *paths.Flow, logged events.Path) {
	var uplink events.LinkEnd
	if flow.Uplink() != paths.NoLink {
		uplink = d.planner.network.End(flow.Uplink())
	}
	if uplink != logged.First() {
		d.Errorf("the planner counts %+v on %v, and the log on %q", flow.Course, uplink, logged)
	}
}
