package history_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// An observer writes the log of a fabric that another manager runs.
type observer struct {
	*story
	other *story
}

func newObserver(t *testing.T) observer {
	o := observer{&story{T: t, router: router.New(projector.NewState())}, newStory(t, shapes.Tree2(4, 2, 2, 1))}
	o.add(0, &events.Config{Observe: true})
	first := o.other.router.State().Topology.Observation()
	first.Tables = o.lfts().Tables
	o.rest(o.add(0, first))
	return o
}

// rest says that the LFTs have stopped changing.
func (o observer) rest(cause events.Seq) events.Seq {
	return o.add(cause, &events.Observation{Trigger: events.OnSweep, Finding: new(events.Finding)})
}

// lfts returns a reading of what the other manager has written.
func (o observer) lfts() *events.Observation {
	seen, held := &events.Observation{Trigger: events.OnSweep}, o.other.router.State()
	for _, node := range held.Topology.Sorted() {
		if runs := o.router.State().LFTs[node.GUID].Diff(held.LFTs[node.GUID]); len(runs) > 0 {
			seen.Tables = append(seen.Tables, events.TableChange{Switch: node.GUID, Runs: runs})
		}
	}
	return seen
}

// fail has the other manager repair a failure, and returns a reading of the failure alone.
func (o observer) fail(place string) *events.Observation {
	seen := o.losing(place)
	seen.Trigger, seen.Since = events.OnSweep, o.router.State().Time
	o.other.heal(o.other.cut(place))
	return seen
}

func TestAnObservedIncidentLastsUntilTheLFTsAreWhole(t *testing.T) {
	o := newObserver(t)
	cut := o.add(0, o.fail("leaf1:3"))
	o.add(0, &events.Memberships{})
	half := o.lfts()
	half.Tables = half.Tables[:1]
	o.rest(o.add(cut, half))
	if open := o.records(0)[1].Measure(nil); !open.Open || open.Lasted() != "goes on" {
		t.Errorf("half repaired, it is %+v", open)
	}
	whole := o.add(cut, o.lfts())
	last := o.rest(whole)
	got, want := o.records(0)[1].Measure(nil), o.other.records(0)[1].Measure(nil)
	timed := got.Last == last && got.Outage == 4 && got.OutageMax == 5 && len(got.Timeline) == 5
	if got.Open || !got.Polled || !timed || got.Affected != want.Affected || got.Lost != 0 {
		t.Errorf("it is %+v, and to the manager %+v", got, want)
	}
	if steps, _ := history.Why(o, whole); len(steps) != 2 || !strings.Contains(steps[1].Text, "had been rewritten") {
		t.Errorf("the causes are %+v", steps)
	}
}

func TestOneReadingMayFindAFailureAndItsRepair(t *testing.T) {
	o := newObserver(t)
	seen := o.fail("spine0")
	seen.Tables = o.lfts().Tables
	o.rest(o.add(0, seen))
	got, want := o.records(0)[1].Measure(nil), o.other.records(0)[1].Measure(nil)
	same := got.Affected == want.Affected && got.Moved == want.Moved
	if got.Open || got.Affected == 0 || !same || got.Lasted() != "0s to 1s" {
		t.Errorf("it is %+v, and to the manager %+v", got, want)
	}
}

func TestNobodyWaitsForHostsThatLeftOrARepairThatNeverComes(t *testing.T) {
	o := newObserver(t)
	o.rest(o.add(0, o.fail("leaf3")))
	o.rest(o.add(0, o.fail("leaf1:3")))
	late := o.add(0, o.fail("host00004"))
	o.rest(late)
	o.log[late-1].Time, o.log[late].Time = dawn.Add(time.Hour), dawn.Add(time.Hour)
	records := o.records(0)
	for i, record := range records[1:] {
		if got := record.Measure(nil); len(records) != 4 || got.Open || got.Lasted() != "not healed" {
			t.Errorf("incident %d of %d is %+v", i+1, len(records), got)
		}
	}
	if again := o.records(late - 1); !reflect.DeepEqual(again[0].Measure(nil), records[len(records)-1].Measure(nil)) {
		t.Errorf("told from its beginning, the last is %+v", again[0].Measure(nil))
	}
}

func TestALinkIsSlowAgainstWhatItHadBefore(t *testing.T) {
	s := newStory(t, shapes.Tree2(4, 2, 2, 1))
	whole := s.router.State().Topology.Clone()
	host, _ := whole.Find("host00003")
	for _, width := range []events.Width{1, 2, 4} {
		s.heal(s.cut("host00003"))
		ports := []events.PortStatus{host.Ports[1], *whole.Port(host.Ports[1].Peer)}
		back := &events.Observation{Nodes: []events.Node{host.Node}, Ports: ports}
		back.Ports[0].Width, back.Ports[1].Width = width, width
		s.heal(s.add(0, back))
		records := s.records(0)
		got := records[len(records)-1].Measure(nil)
		if got.Warning != (width < 4) || got.Warning && !strings.Contains(got.Summary, ", not 4x") {
			t.Errorf("back at %dx, it is %+v", width, got)
		}
	}
}
