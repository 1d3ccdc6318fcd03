package projector

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

func TestAGroupThatChangesDuringAnAddressWaveStillHasItsMembersTold(t *testing.T) {
	s, _ := settled(t)
	host, mgid := s.Topology.Origin, events.MGID{0xff, 0x12, 15: 7}
	withMTU := func(mtu uint16) *events.Config {
		members := []events.Member{{Class: events.AllPorts, Full: true}}
		groups := []events.Group{{MGID: mgid, Key: 1 | events.Full, MTU: mtu}}
		return &events.Config{Partitions: []events.Partition{{Key: 1, Members: members, Groups: groups}}}
	}
	address := func(meanwhile ...events.Body) {
		feed(s, &events.Plan{Basis: s.Seq, Waves: []events.Step{events.Address}})
		feed(s, append(meanwhile, &events.Applied{Plan: s.Seq, Wave: 1, Registered: true})...)
	}
	join := events.Membership{MGID: mgid, PortID: host, Join: events.FullMember}
	feed(s, withMTU(2048), &events.Memberships{Changes: []events.Membership{join}})
	address(withMTU(4096))
	if s.Clients.Registered(host) {
		t.Fatal("the member counts as told")
	}
	address()
	if !s.Clients.Registered(host) {
		t.Fatal("the next wave does not count either")
	}
}
