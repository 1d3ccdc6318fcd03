package observer_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/observer"
)

// observe returns a function that observes a running fabric for a while, and returns whether each finding was sound.
func observe(t *testing.T) (*fixture.Site, func(time.Duration) []bool) {
	s := fixture.Running(t)
	s.Restart()
	s.Master = false
	s.MADs.Hooks.BeforeSet = func() error { return errors.New("an observer sent a Set") }
	s.Must(s.Log.Publish(0, &events.Config{Observe: true}))
	s.Discover()
	var findings []bool
	var unsafe atomic.Bool
	o := observer.New(observer.Config{
		MADs: s.MADs, Subnet: s.Subnet, Discovery: s.Discovery, State: s.State, Logger: s.Logger, Now: s.Now,
		RunSweep: s.RunSweep, Publish: s.Log.Publish,
		Unsafe: &unsafe, Verified: func() { findings = append(findings, !unsafe.Load()) },
	})
	return s, func(d time.Duration) []bool {
		findings = nil
		for end := s.Clock.Add(d); s.Clock.Before(end); s.Clock = s.Clock.Add(time.Second) {
			s.Must(o.Step(func() bool { return true }))
		}
		return findings
	}
}

func TestAQuietFabricIsVerifiedOnce(t *testing.T) {
	_, run := observe(t)
	if findings := run(time.Minute); !slices.Equal(findings, []bool{true}) {
		t.Fatalf("the findings are %v", findings)
	}
}

func TestTheMasterHasTimeToRepairBeforeAFinding(t *testing.T) {
	s, run := observe(t)
	run(time.Second)
	s.Devices.Node(s.ID("spine0", 0).Node).Reboot()
	early, late := run(fixture.SweepInterval+5*time.Second), run(time.Minute)
	if len(early) > 0 || !slices.Equal(late, []bool{false}) {
		t.Fatalf("the findings are %v, and later %v", early, late)
	}
}
