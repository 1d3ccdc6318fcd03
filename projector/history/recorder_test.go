package history_test

import (
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

var dawn = time.Date(2026, 5, 17, 3, 12, 0, 0, time.UTC)

// A story is a log that the router writes, with an event each second.
type story struct {
	*testing.T
	router *router.Router
	log    []events.Event
}

func newStory(t *testing.T, topology *fabric.Topology) *story {
	s := &story{T: t, router: router.New(projector.NewState())}
	s.add(0, &events.Config{Engine: events.Auto})
	s.heal(s.add(0, topology.Observation()))
	return s
}

func (s *story) add(cause events.Seq, body events.Body) events.Seq {
	header := events.Header{Kind: body.Kind(), Time: dawn.Add(time.Duration(len(s.log)) * time.Second), Cause: cause}
	s.log = append(s.log, events.Event{Seq: events.Seq(len(s.log) + 1), Header: header, Body: body})
	s.router.Apply(s.log[len(s.log)-1])
	return events.Seq(len(s.log))
}

func (s *story) heal(cause events.Seq) {
	state := s.router.State()
	for plan := s.add(cause, s.router.Decide()); state.Plan.Live; {
		s.add(plan, &events.Applied{Plan: plan, Wave: state.Plan.Done + 1})
	}
}

func (s *story) losing(place string) *events.Observation {
	cables, err := s.router.State().Topology.Cables(place)
	if err != nil {
		s.Fatal(err)
	}
	return s.router.State().Topology.Severing(cables)
}

func (s *story) cut(place string) events.Seq {
	return s.add(s.add(0, &events.Traps{Traps: []events.Trap{{Number: events.TrapLinkState}}}), s.losing(place))
}

func (s *story) State(after events.Seq) (*projector.State, error) {
	state := projector.NewState()
	return state, state.Fold(s.Events(0, after), projector.When{})
}

func (s *story) Events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for _, event := range s.log[after:last] {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// records tells the log from an event on.
func (s *story) records(after events.Seq) (records []*history.Record) {
	state, _ := s.State(after)
	for record := range history.NewRecorder(state).Records(s.Events(after, events.Seq(len(s.log)))) {
		records = append(records, record)
	}
	return records
}

func TestFailuresBeforeConvergenceAreOneIncident(t *testing.T) {
	s := newStory(t, shapes.Tree2(4, 3, 2, 1))
	s.cut("spine0")
	s.heal(s.cut("leaf1:4"))
	s.cut("leaf2:5")
	records := s.records(0)
	if len(records) != 3 || records[0].Measure(nil).Failure {
		t.Fatalf("there are %d incidents, the first %+v", len(records), records[0].Measure(nil))
	}
	both, open := records[1].Measure(nil), records[2].Measure(nil)
	summaries := []string{"spine0 left, leaf1:4 - spine1:2 went down", "spine0 left, spine1:2 - leaf1:4 went down"}
	if !slices.Contains(summaries, both.Summary) || both.Place != "spine0" {
		t.Errorf("the incident at %q is %q", both.Place, both.Summary)
	}
	if both.Open || both.Lost != 0 || both.Outage < 5 || both.Outage > both.Ended.Sub(both.Began).Seconds() {
		t.Errorf("the healed incident is %+v", both)
	}
	if !open.Open || open.Affected == 0 || open.Lost != open.Affected || open.Lasted() != "goes on" {
		t.Errorf("the open incident is %+v", open)
	}
}

func TestASweepGivesAWindow(t *testing.T) {
	s := newStory(t, shapes.Tree2(4, 2, 2, 1))
	seen := s.losing("leaf1:3")
	seen.Trigger, seen.Since = events.OnSweep, dawn.Add(-4*time.Second)
	s.heal(s.add(0, seen))
	incident := s.records(0)[1].Measure(nil)
	if !incident.Earliest.Equal(seen.Since) || incident.OutageMax-incident.Outage != 10 {
		t.Errorf("it happened %s, and lasted %s", incident.Happened(), incident.Lasted())
	}
	for until, want := range map[time.Duration]bool{-5 * time.Second: false, -3 * time.Second: true} {
		if (history.Filter{Until: projector.When{Time: dawn.Add(until)}}).Admits(incident) != want {
			t.Errorf("a period that ends at %v should admit it: %v", until, want)
		}
	}
}

func TestARecorderCanBeResumedWhereItSaysSo(t *testing.T) {
	s := newStory(t, shapes.Tree2(4, 3, 2, 1))
	s.heal(s.cut("spine0"))
	s.add(0, &events.Traps{})
	s.heal(s.cut("leaf3"))
	whole, c := s.records(0), history.NewRecorder(projector.NewState())
	for _, event := range s.log {
		c.Apply(event)
		rest := s.records(c.Safe())
		for i, record := range rest {
			if want := whole[len(whole)-len(rest)+i].Measure(nil); !reflect.DeepEqual(record.Measure(nil), want) {
				t.Fatalf("resumed after %d, incident %d is %+v, not %+v",
					c.Safe(), record.ID, record.Measure(nil), want)
			}
		}
	}
}

// The dense count must equal a trace of each pair, whoever is in focus.
func TestImpactIsThatOfEachPair(t *testing.T) {
	for seed := range uint64(12) {
		random, topology := rand.New(rand.NewPCG(seed, 0)), shapes.Shuffle(shapes.Random(8, 3, 2, seed), seed)
		s, nodes := newStory(t, topology), topology.Sorted()
		var names []string
		for _, node := range nodes {
			if !node.IsSwitch() && random.IntN(3) > 0 {
				names = append(names, node.Name())
			}
		}
		hosts, peers := names[:len(names)/2], names[len(names)/2:]
		s.heal(s.cut(nodes[random.IntN(len(nodes))].Name()))
		record := s.records(0)[1]
		for _, lists := range [][2][]string{{hosts, nil}, {hosts, peers}, {hosts[:1], nil}} {
			focus, _ := history.NewFocus(topology, nil, lists[0], lists[1])
			got := record.Measure(focus)
			if want := tally(record.Frames, lists[0], lists[1]); [3]int{got.Affected, got.Lost, got.Moved} != want {
				t.Errorf("seed %d, %v: %+v; affected, lost and moved are %v", seed, lists, got.Impact, want)
			}
		}
	}
}

func tally(frames []history.Frame, hosts, peers []string) (counts [3]int) {
	talks := func(a, b string) bool {
		implied := peers == nil && (len(hosts) == 1 || slices.Contains(hosts, b))
		return slices.Contains(hosts, a) && (slices.Contains(peers, b) || implied)
	}
	ports := history.Hosts(&projector.State{Observed: projector.Observed{Topology: frames[0].Topology}})
	for _, a := range ports {
		for _, b := range ports {
			if a == b || !talks(a.Name, b.Name) && !talks(b.Name, a.Name) {
				continue
			}
			pair := history.Pair{From: a.NamedPort, To: b.NamedPort}
			before, after := frames[0].Trace(pair), frames[len(frames)-1].Trace(pair)
			moved := after.Arrives && !slices.Equal(before.Hops, after.Hops)
			for i, is := range []bool{!frames[1].Trace(pair).Arrives, !after.Arrives, moved} {
				if is {
					counts[i]++
				}
			}
		}
	}
	return counts
}
