package program_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

func TestAPlanReachesTheDevices(t *testing.T) {
	s := fixture.Running(t)
	_, lfts := s.Devices.Traffic()
	smLID := s.State.LIDs[s.Subnet.Origin.ID()].LID
	for _, p := range s.Subnet.Ports((*subnet.Port).NeedsLID) {
		info, _ := s.Devices.Port(p.ID()).Settings()
		if info.LID != s.State.LIDs[p.ID()].LID || info.MasterSMLID != smLID || p.State() != events.Active {
			t.Errorf("%s has %+v", p.Name(), info)
		}
		for _, n := range s.Subnet.Switches {
			got, want := lfts[n.GUID].Port(info.LID), s.State.LFTs[n.GUID].Port(info.LID)
			if got != want || got == events.NoRoute {
				t.Errorf("%s routes LID %d to port %d, not %d", n.Description, info.LID, got, want)
			}
		}
	}
}

func TestPortsThatAreAsPlannedGetNoSet(t *testing.T) {
	s := fixture.Running(t)
	before := s.Devices.Writes()
	for _, step := range []events.Step{events.Address, events.Activate, events.Fence} {
		s.Plan(step)
		_, _, err := s.Programmer().ApplyWave(nil)
		s.Must(err)
	}
	if after := s.Devices.Writes(); after != before {
		t.Fatalf("the writes went from %+v to %+v", before, after)
	}
}

func TestAnUnresponsiveSwitchIsReportedAndTheOthersAreWritten(t *testing.T) {
	s := fixture.New(t)
	s.Discover()
	leaf := s.ID("leaf1", 0)
	s.Devices.Node(leaf.Node).SetFault(sim.Unresponsive)
	s.Plan(events.WriteLFTs)
	applied, failed, err := s.Programmer().ApplyWave(nil)
	s.Must(err)
	if len(failed) != 1 || failed[0].ID() != leaf || applied.Blocks != 2 {
		t.Fatalf("%d ports failed in %+v", len(failed), applied)
	}
	if !slices.Equal(applied.Exceptions[0].Blocks, []events.LFTBlock{0}) {
		t.Fatalf("the exception is %+v", applied.Exceptions[0])
	}
}

func TestASwitchPortEnforcesItsHostsPKeys(t *testing.T) {
	s := fixture.New(t)
	host := s.ID("host00003", 1)
	s.Devices.Port(host).SetPKey(1, 0x8005) // which no configuration gives it
	s.Discover()
	s.Converge()
	for _, id := range []events.PortID{host, s.Cabling.Port(host).Peer} {
		table, enforced := s.Devices.Port(id).PKeyTable()
		if slices.Contains(table, 0x8005) || !subnet.IsDefault(table[0]) || id != host && !enforced {
			t.Errorf("%v has %v, enforced: %t", id, table, enforced)
		}
	}
}

func TestRedirectHostsChangesOnlyMasterSMLID(t *testing.T) {
	s := fixture.Running(t)
	host := s.ID("host00003", 1)
	want, _ := s.Devices.Port(host).Settings()
	s.Devices.Port(host).Tamper(func(info *mad.PortInfo) { info.MasterSMLID = 99 })
	s.Discover()
	s.Must(s.Programmer().RedirectHosts())
	if got, _ := s.Devices.Port(host).Settings(); got != want {
		t.Fatalf("the port has %+v, not %+v", got, want)
	}
}

func TestARunningHostsPKeysAreNotRewrittenByAPlanThatNeverSawThem(t *testing.T) {
	s := fixture.Running(t)
	host := s.ID("host00003", 1)
	s.Devices.Port(host).SetPKey(1, 0x8005)
	s.Subnet.Nodes[host.Node].Ports[host.Port].PKeys = nil
	delete(s.State.PKeyTables, host)
	s.Plan(events.Address)
	_, failed, err := s.Programmer().ApplyWave(nil)
	s.Must(err)
	table, _ := s.Devices.Port(host).PKeyTable()
	if len(failed) != 1 || failed[0].ID() != host || table[1] != 0x8005 {
		t.Fatalf("%d ports failed, and the host has %v", len(failed), table[:2])
	}
}
