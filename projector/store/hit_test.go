package store

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

var seeds = flag.Uint64("seeds", 6, "how many random histories to try")

// A search for some hosts finds an incident if and only if one of their paths was cut, moved or degraded in the
// period. The fabric changes at the top of each minute, and periods begin and end in between.
func TestAJobIsToldOfAllThatHitIt(t *testing.T) {
	verdicts := map[string]int{}
	tried := []uint64{52, 141} // errors during another incident, and a link that is slow only during one
	for seed := range *seeds {
		tried = append(tried, seed)
	}
	for _, seed := range slices.Compact(slices.Sorted(slices.Values(tried))) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for minute := 1; minute <= 24; minute++ {
				w.now = logStart.Add(time.Duration(minute) * time.Minute)
				w.change()
				for range 2 * w.IntN(3) { // so that the index is resumed at many places
					verdicts[w.ask(minute)]++
				}
			}
			for range 40 {
				verdicts[w.ask(24)]++
			}
		})
	}
	t.Log(verdicts)
	for _, verdict := range []string{"", "cut", "moved", "slow", "errors"} {
		if verdicts[verdict] < 5 {
			t.Errorf("too few periods with the verdict %q", verdict)
		}
	}
}

// A world is a fabric, the real router, and a log of both. Its manager sees everything.
type world struct {
	*testing.T
	*rand.Rand
	whole  *fabric.Topology
	cables []fabric.Cable
	hosts  []string
	router *router.Router
	writer *stream.Writer
	p      *Projection
	now    time.Time
	oracle *oracle
	undos  []func()
}

func newWorld(t *testing.T, seed uint64) *world {
	dir := embedded.Dir(t.TempDir())
	server := sure(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	log := sure(stream.Create(t.Context(), server.Conn, events.DefaultFabric))
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), router: router.New(projector.NewState()), now: logStart}
	w.writer, w.p = sure(log.Writer(t.Context(), events.ByBridge)), project(t, t.TempDir(), log)
	stopped := make(chan error)
	go func() { stopped <- w.p.Run(t.Context()) }()
	t.Cleanup(func() {
		<-stopped
		w.p.Close()
	})
	w.whole = []*fabric.Topology{
		shapes.Tree2(4, 2, 3, 1), shapes.Torus([]int{3, 3}, 1), shapes.Random(6, 3, 2, seed), shapes.Tree2(3, 1, 3, 2),
	}[seed%4]
	w.whole.Origin = events.PortID{}
	for _, node := range w.whole.Sorted() {
		if node.Kind == events.Host {
			w.hosts = append(w.hosts, node.Name())
		}
		for _, port := range node.Ports {
			if port.Cabled() && port.PortID.Compare(port.Peer) < 0 {
				w.cables = append(w.cables, fabric.Cable{port.PortID, port.Peer})
			}
		}
	}
	w.oracle = newOracle(w.whole)
	w.add(&events.Config{Engine: events.Auto})
	w.add(w.whole.Observation())
	w.settle()
	return w
}

func (w *world) add(body events.Body) events.Seq {
	w.now = w.now.Add(time.Millisecond)
	seq := sure(w.writer.Append(w.Context(), w.now, 0, body))
	event := events.Event{Seq: seq, Header: events.Header{Kind: body.Kind(), Time: w.now}, Body: body}
	w.router.Apply(event)
	w.oracle.see(event)
	return seq
}

func (w *world) settle() {
	for state := w.router.State(); state.AwaitsPlan(); {
		for plan := w.add(w.router.Decide()); state.Plan.Live; {
			w.add(&events.Applied{Plan: plan, Wave: state.Plan.Done + 1})
		}
	}
}

func (w *world) up(cable fabric.Cable) bool {
	port := w.router.State().Topology.Port(cable[0])
	return port != nil && port.Cabled()
}

// change breaks or restores one thing, and now and then a second before the repair.
func (w *world) change() {
	w.do()
	if w.IntN(6) == 0 && w.router.State().AwaitsPlan() {
		w.do()
	}
	w.settle()
}

func (w *world) do() {
	cable := w.cables[w.IntN(len(w.cables))]
	if n := w.IntN(3); n < len(w.undos) {
		undo := w.undos[n]
		w.undos = slices.Delete(w.undos, n, n+1)
		undo()
		return
	}
	switch kind := w.IntN(9); {
	case !w.up(cable) || kind == 0:
		w.add(&events.Rebalance{})
	case kind <= 2:
		w.cut(cable)
	case kind == 3:
		w.cut(sure(w.router.State().Topology.Cables(cable[0].Node.String()))...)
	case kind == 4:
		w.add(&events.Drain{Ends: cable[:1]})
		w.undos = append(w.undos, func() { w.add(&events.Drain{Ends: cable[:1], Undo: true}) })
	case kind <= 6:
		w.setWidth(cable, 1)
		w.undos = append(w.undos, func() { w.setWidth(cable, 4) })
	default:
		since := w.now.Add(-time.Duration(1+w.IntN(4))*time.Minute + time.Second/2)
		rises := map[events.Counter]uint32{events.SymbolErrors: 500}
		counted := events.PortErrors{PortID: cable[w.IntN(2)], Rises: rises}
		baseline := w.oracle.cameUp[cable].Add(time.Second / 2)
		counted.Since = slices.MaxFunc([]time.Time{since, baseline}, time.Time.Compare)
		if counted.Since.Before(w.now) {
			w.add(&events.Counters{Ports: []events.PortErrors{counted}})
		}
	}
}

func (w *world) cut(cables ...fabric.Cable) {
	w.add(w.router.State().Topology.Losing(cables))
	w.undos = append(w.undos, func() {
		seen := &events.Observation{Trigger: events.OnTrap}
		for _, cable := range cables {
			for _, end := range cable {
				node := w.whole.Nodes[end.Node]
				if w.router.State().Topology.Nodes[end.Node] == nil && !slices.Contains(seen.Nodes, node.Node) {
					seen.Nodes, seen.Ports = append(seen.Nodes, node.Node), append(seen.Ports, node.Ports[0])
				}
				seen.Ports = append(seen.Ports, node.Ports[end.Port])
			}
		}
		w.add(seen)
	})
}

func (w *world) setWidth(cable fabric.Cable, width events.Width) {
	seen := &events.Observation{Trigger: events.OnTrap}
	for _, end := range cable {
		if w.up(cable) {
			port := *w.router.State().Topology.Port(end)
			port.Width = width
			seen.Ports = append(seen.Ports, port)
		}
	}
	w.add(seen)
}

func (w *world) State(after events.Seq) (*projector.State, error) {
	if after == 0 {
		return projector.NewState(), nil
	}
	return w.p.At(context.Background(), projector.When{Seq: after})
}

func (w *world) Events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return w.p.store.events(after, last)
}

// ask compares the search with the oracle for a random job and period, and returns the oracle's verdict.
func (w *world) ask(minutes int) string {
	names := slices.Clone(w.hosts)
	w.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	hosts := names[:1+w.IntN(4)]
	peers := names[4:][:w.IntN(2)*(1+w.IntN(2))]
	first := w.IntN(minutes + 1)
	since := logStart.Add(time.Duration(first)*time.Minute + time.Duration(1+w.IntN(28))*time.Second)
	last := min(minutes, first+w.IntN(4))
	until := logStart.Add(time.Duration(last)*time.Minute + time.Duration(30+w.IntN(29))*time.Second)

	focus, _ := history.NewFocus(w.whole, nil, hosts, peers)
	index := func(f history.Filter) ([]history.Incident, error) { return w.p.Incidents(context.Background(), f) }
	filter := history.Filter{Since: projector.When{Time: since}, Until: projector.When{Time: until}}
	found := sure(history.Search(w, index, filter, focus))
	verdict, changes := w.oracle.judge(hosts, peers, since, until)
	var ids []string
	for _, incident := range found {
		ids = append(ids, fmt.Sprint(incident.ID, " ", incident.Summary))
		told := func(seq events.Seq) bool { return incident.ID <= seq && seq <= incident.Last }
		changes = slices.DeleteFunc(changes, told)
	}
	if (verdict != "") != (len(found) > 0) || len(changes) > 0 {
		w.Errorf("%v and %v from %v to %v: the verdict is %q, the incidents are %v, and they lack the events %v",
			hosts, peers, since.Sub(logStart), until.Sub(logStart), verdict, ids, changes)
	}
	return verdict
}
