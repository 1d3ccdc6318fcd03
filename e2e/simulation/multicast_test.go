package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// multicast does a story's command, if it is one of these. A GROUP is broadcast, or a number.
//
//	member|sender|quit GROUP NODE...|all   record that they join, join only to send, or leave
//	mlid GROUP MLID                        require it; 0x0 for none
//	reaches MLID NODE [NODE...]            require that a packet from the first comes once to each of the others
//	branches N                             require that many entries in the switches
//	rewrote N                              and that so many were changed since the last run began
//	hushes N                               and that so many plans have stopped multicast
//	plant MLID SWITCH:PORT...              someone else has written these entries
//	room SWITCH N                          it restarts with a table of so many entries
//	afresh ENGINE                          ask for fresh routes by it
func (s *story) multicast(verb string, args []string) bool {
	switch verb {
	case "member", "sender", "quit":
		join := map[string]events.JoinState{"member": events.FullMember, "sender": events.SendOnly}[verb]
		s.enrol(s.groupNamed(args[0]), join, s.endsNamed(args[1:])...)
	case "mlid":
		var mlid events.MLID
		if group := s.router.State().Multicast.Groups[s.groupNamed(args[0])]; group != nil {
			mlid = group.MLID
		}
		s.requireSame(fmt.Sprintf("%#x", mlid), args[1])
	case "reaches":
		s.requireCopies(s.node(args[1]), s.mlid(args[0]), s.endsNamed(args[2:]))
	case "branches":
		entries := 0
		for _, tree := range s.devices.MFTs() {
			entries += len(tree)
		}
		s.requireSame(fmt.Sprint(entries), args[0])
	case "rewrote", "hushes":
		s.requireSame(fmt.Sprint(s.treeFigures()[verb]), args[0])
	case "plant":
		tree := fabric.Tree{}
		for _, place := range args[1:] {
			end := s.portAt(place)
			tree[end.Node] = tree[end.Node].With(end.Port)
		}
		s.planted = true
		s.devices.SetMFTs(fabric.Trees{s.mlid(args[0]): tree})
	case "afresh":
		s.configure(func(config *events.Config) { config.Engine = events.Engine(args[0]) })
		s.Append(s.now, 0, &events.Rebalance{})
	case "room":
		s.devices.Node(s.node(args[0]).Node).SetMFTCap(s.number(args[1]))
	default:
		return false
	}
	return true
}

func (s *story) treeFigures() map[string]int {
	figures := map[string]int{}
	for _, event := range s.log {
		switch body := event.Body.(type) {
		case *events.Trees:
			if int(event.Seq) > s.before["events"] {
				figures["rewrote"] += len(body.Prune) + len(body.Graft)
			}
		case *events.Plan:
			if slices.Contains(body.Waves, events.PauseMulticast) {
				figures["hushes"]++
			}
		}
	}
	return figures
}

func (s *story) mlid(text string) (mlid events.MLID) {
	_, err := fmt.Sscan(text, &mlid)
	s.must(err)
	return mlid
}

func (s *story) groupNamed(name string) events.MGID {
	if name == "broadcast" {
		return someGroup(0)
	}
	return someGroup(s.number(name))
}

func (s *story) endsNamed(names []string) (ends []events.PortID) {
	if strings.Join(names, "") == "all" {
		return s.hostPorts()
	}
	for _, name := range names {
		ends = append(ends, s.node(name))
	}
	return ends
}

// someGroup is IPoIB's broadcast group for 0.
func someGroup(number int) events.MGID {
	if number == 0 {
		return events.MGID{0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 12: 0xff, 0xff, 0xff, 0xff}
	}
	return events.MGID{0xff, 0x12, 0x60, 0x1b, 0xff, 0xff, 14: byte(number >> 8), byte(number)}
}

func (w *world) hostPorts() (ends []events.PortID) {
	for _, node := range w.router.State().Topology.Sorted() {
		for port := range node.Addressed() {
			if !node.IsSwitch() {
				ends = append(ends, port.PortID)
			}
		}
	}
	return ends
}

// enrol records joins or leaves as the subnet administrator would. A full member creates its group.
func (w *world) enrol(mgid events.MGID, join events.JoinState, ends ...events.PortID) {
	granted := new(events.Memberships)
	if w.router.State().Multicast.Groups[mgid] == nil && join.Holds() {
		group := events.DefaultPartition.Broadcast()
		group.MGID = mgid
		granted.Created = []events.Group{group}
	}
	for _, end := range ends {
		granted.Changes = append(granted.Changes, events.Membership{MGID: mgid, PortID: end, Join: join})
	}
	w.Append(w.now, 0, granted)
}

func (w *world) requireCopies(from events.PortID, mlid events.MLID, receivers []events.PortID) {
	want := map[events.PortID]int{}
	for _, end := range receivers {
		want[end] = 1
	}
	delete(want, from)
	if copies, circles := w.devices.Multicast(from, mlid); circles || !maps.Equal(copies, want) {
		w.t.Fatalf("a packet from %s to %#x circles: %t, and reaches\n%v, not\n%v\n%s", w.cabling.PortName(from), mlid, circles, copies, want, tail(w.said.String()))
	}
}
