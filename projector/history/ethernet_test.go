package history_test

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestEthernetIncidentsRunBesideInfiniBands(t *testing.T) {
	s := newStory(t, shapes.Tree2(4, 3, 2, 1))
	from, to := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	plug := func(up bool) events.Seq {
		return s.add(0, &events.Ethernet{Switches: []events.EthernetSwitch{{Name: "e", Links: []events.Link{
			{Name: "1", Up: true, Networks: []netip.Prefix{netip.PrefixFrom(from, 32)}},
			{Name: "2", Up: up, Networks: []netip.Prefix{netip.PrefixFrom(to, 32)}},
		}}}})
	}
	steer := func(basis events.Seq) {
		s.add(basis, &events.Steering{Basis: basis, Choices: []events.Choice{{Job: "j", Port: 50000}}})
	}
	plug(true)
	s.add(0, &events.Ethernet{Hosts: []events.EthernetHost{{Name: "mute", Address: from}}}) // it never takes its port
	steer(s.add(0, &events.Job{Name: "j", Flows: []events.Pair{{From: from, To: to}}}))

	cut := s.cut("spine0")
	down := plug(false)
	s.heal(cut)
	steer(down)
	steer(plug(true))
	for range 12 {
		s.add(0, &events.Traps{})
	}

	var told []string
	whole := map[events.Seq]history.Incident{}
	for _, record := range s.records(0)[1:] {
		i := record.Measure(nil)
		whole[i.ID], told = i, append(told, fmt.Sprint(i.Summary, ", open ", i.Open, ", lost ", i.Lost))
	}
	want := []string{
		"spine0 left, open false, lost 0", "e:2 went down, open false, lost 1", "e:2 came up, open false, lost 0",
	}
	if !slices.Equal(told, want) {
		t.Errorf("the incidents are %q", told)
	}
	c := history.NewRecorder(projector.NewState())
	for _, event := range s.log {
		c.Apply(event)
		if event.Seq < cut {
			continue
		}
		for _, record := range s.records(c.Safe()) {
			if got := record.Measure(nil); !reflect.DeepEqual(got, whole[got.ID]) {
				t.Fatalf("resumed after %d, there is %+v", c.Safe(), got)
			}
		}
	}
}
