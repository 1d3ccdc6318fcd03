package takeover_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/takeover"
)

// takeOver returns a takeover, with an empty log, of a fabric that another SM has run and then changed.
func takeOver(t *testing.T, change func(s *fixture.Site, host events.PortID)) (*takeover.Takeover, *fixture.Site) {
	s := fixture.Running(t)
	change(s, s.ID("host00003", 1))
	s.Restart()
	s.Master = false
	s.Discover()
	return takeover.New(takeover.Config{
		MADs: s.MADs, Subnet: s.Subnet, State: s.State, Logger: s.Logger, Now: s.Now,
		LeftOut: takeover.LeftOut{Partitions: true, LMC: true, Prefix: true},
	}), s
}

func TestAFabricWithDefaultsNeedsNoConfiguration(t *testing.T) {
	tk, s := takeOver(t, func(*fixture.Site, events.PortID) {})
	s.Must(tk.Check(nil))
	kept, err := tk.Keep(maps.Values(s.Subnet.Nodes))
	if kept != nil || err != nil {
		t.Fatalf("it keeps %+v, with error %v", kept, err)
	}
}

func TestAPartitionInUseIsKeptWithNoSet(t *testing.T) {
	tk, s := takeOver(t, func(s *fixture.Site, host events.PortID) {
		s.Devices.Port(host).SetPKey(1, 0x8005)
		s.Devices.Port(s.Cabling.Port(host).Peer).SetPKey(1, 0x8005)
	})
	before := s.Devices.Writes()
	s.Must(tk.Check(nil))
	kept, err := tk.Keep(maps.Values(s.Subnet.Nodes))
	s.Must(err)
	inUse := func(p events.Partition) bool { return p.Key.Number() == 5 }
	if kept == nil || !slices.ContainsFunc(kept.Partitions, inUse) || s.Devices.Writes() != before {
		t.Fatalf("it keeps %+v, after %+v", kept, s.Devices.Writes())
	}
}

func TestAPKeyThatTheSwitchDoesNotAllowIsRefused(t *testing.T) {
	tk, _ := takeOver(t, func(s *fixture.Site, host events.PortID) { s.Devices.Port(host).SetPKey(1, 0x8005) })
	err := tk.Check(nil)
	if err == nil || !strings.Contains(err.Error(), "host00003") {
		t.Fatalf("the error is %v", err)
	}
}
