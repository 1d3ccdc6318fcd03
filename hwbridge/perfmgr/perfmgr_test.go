package perfmgr_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/perfmgr"
)

// start returns a running site, and a function that does a round and returns the ports that it reported.
func start(t *testing.T) (*fixture.Site, func() []events.PortErrors) {
	s := fixture.Running(t)
	var reported []events.PortErrors
	publish := func(_ events.Seq, body events.Body) error {
		reported = append(reported, body.(*events.Counters).Ports...)
		return nil
	}
	m := perfmgr.New(perfmgr.Config{
		Send: s.MADs.Send, Publish: publish, Subnet: s.Subnet, State: s.State, Logger: s.Logger, Now: s.Now,
		Interval: time.Minute,
	})
	s.MADs.Hooks.PerfMgt = m.Take
	return s, func() []events.PortErrors {
		reported, s.Clock = nil, s.Clock.Add(time.Minute)
		for range 10 {
			s.Must(m.Step())
			s.Must(s.MADs.Listen(0))
		}
		return reported
	}
}

var counter = mad.ErrorCounters[0].Name

func TestOnlyRisesAfterTheFirstReadingAreReported(t *testing.T) {
	s, round := start(t)
	host := s.ID("host00003", 1)
	s.Devices.Port(host).AddErrors(counter, 100)
	first := round()
	s.Devices.Port(host).AddErrors(counter, 7)
	second, third := round(), round()
	if len(first)+len(third) > 0 || len(second) != 1 || second[0].PortID != host || second[0].Rises[counter] != 7 {
		t.Fatalf("the rounds reported %v, %v and %v", first, second, third)
	}
}

func TestALinkThatRestartedHasANewBaseline(t *testing.T) {
	s, round := start(t)
	host := s.ID("host00003", 1)
	round()
	s.Devices.Port(host).AddErrors(counter, 7)
	p := &s.Subnet.Nodes[host.Node].Ports[host.Port]
	active := p.Info
	s.Subnet.SetPortInfo(p, mad.PortInfo{State: mad.Init})
	s.Subnet.SetPortInfo(p, active)
	if reported := round(); len(reported) > 0 {
		t.Fatalf("it reported %v", reported)
	}
}

func TestSteadyErrorsAreReportedLessOftenAndNoneIsLost(t *testing.T) {
	s, round := start(t)
	round()
	var rises []uint32
	for range 8 {
		s.Devices.Port(s.ID("leaf1", 3)).AddErrors(counter, 1)
		for _, port := range round() {
			rises = append(rises, port.Rises[counter])
		}
	}
	if !slices.Equal(rises, []uint32{1, 1, 2, 4}) {
		t.Fatalf("the rises are %v", rises)
	}
}
