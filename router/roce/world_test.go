package roce

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

// A world is a planner, a fabric in memory, and a fold of all that the planner has logged.
type world struct {
	testing.TB
	*rocetest.Fabric
	log     *projector.State
	planner *planner

	absent map[events.Name]bool // bridges
	probes int
	lastID events.ConnectionID
}

func newWorld(t testing.TB, shape rocetest.Shape) *world {
	w := &world{TB: t, Fabric: rocetest.New(shape), log: projector.NewState(), absent: map[events.Name]bool{}}
	w.restart()
	w.feed(w.Report())
	return w
}

// restart gives the log to a new planner.
func (w *world) restart() {
	packed, err := w.log.Snapshot()
	if err != nil {
		w.Fatal(err)
	}
	restored, err := projector.Restore(packed)
	if err != nil {
		w.Fatal(err)
	}
	w.planner = newPlanner(restored.Ethernet, w.log.Seq)
}

func (w *world) feed(body events.Body) {
	event := events.Event{Seq: w.log.Seq + 1, Header: events.Header{Kind: body.Kind()}}
	event.Data, _ = json.Marshal(body)
	if err := event.Decode(); err != nil || event.Body == nil {
		w.Fatal(err, event.Flaw)
	}
	w.log.Apply(event)
	if body.Kind() != events.KindConnections {
		w.planner.apply(event)
	}
}

// answer has the switches answer until no question is left.
func (w *world) answer() {
	for asked := true; asked; {
		w.planner.refresh()
		asked = false
		for sw, question := range w.planner.network.Messages() {
			asked = true
			var answer []byte
			if !w.absent[sw] {
				answer, _ = w.Ask(context.Background(), sw, question)
				w.probes += len(question) / 2
			}
			w.planner.network.Answered(sw, answer)
		}
	}
}

func (w *world) flush() {
	w.answer()
	for news := w.planner.connections.news(); news != nil; news = w.planner.connections.news() {
		w.feed(news)
	}
}

func (w *world) steering() *events.Steering {
	w.planner.beginSteering()
	for {
		w.answer()
		if steering := w.planner.steer(); steering != nil {
			return steering
		}
	}
}

func (w *world) steer() ethernet.Status {
	steering := w.steering()
	w.flush()
	w.feed(steering)
	return w.log.Ethernet.Status()
}

func (w *world) wait(ticks int) {
	for range ticks {
		w.planner.tick()
		w.answer()
	}
}

func (w *world) pair(from, to int) events.Pair {
	return events.Pair{From: w.Address(from % w.Size()), To: w.Address(to % w.Size())}
}

func (w *world) register(job events.Name, flows int, target func(from int) int) {
	asked := &events.Job{Name: job}
	for from := range flows {
		asked.Flows = append(asked.Flows, w.pair(from, target(from)))
	}
	w.feed(asked)
}

func (w *world) shift(job events.Name, leaves int) {
	w.register(job, w.Size(), func(from int) int { return from + leaves*w.Hosts })
}

func hostOf(pair events.Pair) events.Name { return events.Name(pair.From.String()) }

func (w *world) tell(host events.Name, report ethernet.HostReport) (ports []events.UDPPort) {
	w.planner.refresh()
	w.planner.connections.report(host, report, func(answer []events.UDPPort) { ports = answer })
	w.answer()
	if len(ports) != len(report.Asks) {
		w.Fatalf("%d asks got %v", len(report.Asks), ports)
	}
	return ports
}

// open makes a connection with the port that it is offered, or else with one by chance.
func (w *world) open(job events.Name, pair events.Pair) ethernet.Connection {
	w.lastID++
	c := ethernet.Connection{ID: w.lastID, Job: job, Pair: pair}
	c.Port = w.tell(hostOf(pair), ethernet.HostReport{Asks: []ethernet.Connection{c}})[0]
	if c.Port == 0 {
		c.Port = mix(uint32(c.ID), 1)
	}
	w.tell(hostOf(pair), ethernet.HostReport{InUse: []ethernet.Connection{c}})
	return c
}

func (w *world) close(c ethernet.Connection) {
	w.tell(hostOf(c.Pair), ethernet.HostReport{Closed: []events.ConnectionID{c.ID}})
}

func (w *world) logged(c ethernet.Connection) *ethernet.Flow {
	w.flush()
	return w.log.Ethernet.Connection(events.ConnectionKey{Host: hostOf(c.Pair), ID: c.ID})
}

// truePath goes by the switches, and not by anything that the planner knows.
func (w *world) truePath(pair events.Pair, port events.UDPPort) events.Path {
	var ends []events.LinkEnd
	for _, out := range w.Path(pair, port) {
		ends = append(ends, out.LinkEnd)
	}
	return events.PathOf(ends...)
}

// busiest asks the switches where the logged flows go, and checks that the log has it right.
func (w *world) busiest() int {
	w.Helper()
	w.flush()
	load := map[*rocetest.Port]int{nil: 0}
	for flow := range w.log.Ethernet.Flows() {
		course := w.log.Ethernet.Course(flow)
		if truth := w.truePath(flow.Pair, course.Port); truth != course.Path {
			w.Fatalf("the log has %+v, and the switches %q", course, truth)
		}
		for _, out := range w.Path(flow.Pair, course.Port) {
			load[out]++
		}
	}
	return slices.Max(slices.Collect(maps.Values(load)))
}

// table measures all the switches for some pairs, as an operator would.
func (w *world) table(pairs []events.Pair, ports int) *events.Ethernet {
	table := w.Report()
	table.Imported = true
	q := probe.Question{}
	for port := range events.UDPPort(ports) {
		q.Ports = append(q.Ports, events.FirstUDPPort+port)
	}
	for i, sw := range w.Switches {
		table.Switches[i].Revision = 0
		for _, q.Pair = range pairs {
			exits, listed := make([]probe.Exit, ports), map[events.Name][]events.UDPPort{}
			if err := sw.Exits(q, exits); err != nil || exits[0] == probe.NoRoute {
				continue
			}
			for i, exit := range exits {
				listed[sw.Links()[exit-1]] = append(listed[sw.Links()[exit-1]], q.Ports[i])
			}
			sample := events.Sample{Switch: sw.Name, Pair: q.Pair}
			for _, link := range slices.Sorted(maps.Keys(listed)) {
				sample.Exits = append(sample.Exits, events.Exit{Link: link, Ports: listed[link]})
			}
			if len(sample.Exits) > 1 {
				table.Samples = append(table.Samples, sample)
			}
		}
	}
	return table
}

func expect[Value any](t testing.TB, what string, got Value, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}
