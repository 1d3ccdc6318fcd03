package simulation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// multicastCommands are about groups and MFTs. A GROUP is broadcast, or a number.
//
//	member|sender|quit GROUP NODE...|all   record that they join, join only to send, or leave
//	mlid GROUP MLID                        require it; 0x0 for none
//	reaches MLID NODE [NODE...]            require that a packet from the first comes once to each of the others
//	mft-entries N                          require that many in the switches
//	rewrote N                              and that so many were changed since the last run began
//	multicast-pauses N                     and that so many plans have stopped multicast
//	write-mft MLID SWITCH:PORT...          someone else has written these entries
//	mft-cap SWITCH N                       it restarts with an MFT of so many entries
//	afresh ENGINE                          ask for fresh routes by it
var multicastCommands = commands{
	"member":           setJoinState(events.FullMember),
	"sender":           setJoinState(events.SendOnly),
	"quit":             setJoinState(0),
	"rewrote":          requireTreeFigure("rewrote"),
	"multicast-pauses": requireTreeFigure("pauses"),
	"mlid": func(s *story, args []string) {
		var mlid events.MLID
		group := s.w.router.State().Multicast.Groups[s.groupNamed(args[0])]
		if group != nil {
			mlid = group.MLID
		}
		s.requireSame(fmt.Sprintf("%#x", mlid), args[1])
	},
	"reaches": func(s *story, args []string) {
		requireCopies(s.w, s.node(args[1]), s.mlid(args[0]), s.portsNamed(args[2:]))
	},
	"mft-entries": func(s *story, args []string) {
		entries := 0
		for _, tree := range s.w.devices.MFTs() {
			entries += len(tree)
		}
		s.requireSame(fmt.Sprint(entries), args[0])
	},
	"write-mft": func(s *story, args []string) {
		tree := fabric.Tree{}
		for _, place := range args[1:] {
			id := s.portAt(place)
			tree[id.Node] = tree[id.Node].With(id.Port)
		}
		s.w.foreignMFTs = true
		s.w.devices.SetMFTs(fabric.Trees{s.mlid(args[0]): tree})
	},
	"afresh": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.Engine = events.Engine(args[0]) })
		s.w.Append(s.w.now, 0, &events.Rebalance{})
	},
	"mft-cap": func(s *story, args []string) {
		s.w.devices.Node(s.node(args[0]).Node).SetMFTCap(s.number(args[1]))
	},
}

func setJoinState(state events.JoinState) command {
	return func(s *story, args []string) {
		recordJoins(s.w, s.groupNamed(args[0]), state, s.portsNamed(args[1:])...)
	}
}

func requireTreeFigure(name string) command {
	return func(s *story, args []string) { s.requireSame(fmt.Sprint(treeFigures(s)[name]), args[0]) }
}

// someGroup is IPoIB's broadcast group for 0.
func someGroup(number int) events.MGID {
	if number == 0 {
		return events.MGID{0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 12: 0xff, 0xff, 0xff, 0xff}
	}
	return events.MGID{0xff, 0x12, 0x60, 0x1b, 0xff, 0xff, 14: byte(number >> 8), byte(number)}
}

// recordJoins records joins or leaves as the SA would. A full member creates its group.
func recordJoins(w *world, mgid events.MGID, join events.JoinState, ids ...events.PortID) {
	granted := new(events.Memberships)
	if w.router.State().Multicast.Groups[mgid] == nil && join.Holds() {
		group := events.DefaultPartition.Broadcast()
		group.MGID = mgid
		granted.Created = []events.Group{group}
	}
	for _, id := range ids {
		granted.Changes = append(granted.Changes, events.Membership{MGID: mgid, PortID: id, Join: join})
	}
	w.Append(w.now, 0, granted)
}

func requireCopies(w *world, from events.PortID, mlid events.MLID, receivers []events.PortID) {
	want := map[events.PortID]int{}
	for _, id := range receivers {
		want[id] = 1
	}
	delete(want, from)
	copies, loops := w.devices.Multicast(from, mlid)
	if loops || !maps.Equal(copies, want) {
		sender := w.cabling.PortName(from)
		w.fail("a packet from %s to %#x loops: %t, and reaches\n%v, not\n%v", sender, mlid, loops, copies, want)
	}
}

func treeFigures(s *story) map[string]int {
	figures := map[string]int{}
	for _, event := range s.w.log {
		switch body := event.Body.(type) {
		case *events.Trees:
			if int(event.Seq) > s.before["events"] {
				figures["rewrote"] += len(body.Prune) + len(body.Graft)
			}
		case *events.Plan:
			if slices.Contains(body.Waves, events.PauseMulticast) {
				figures["pauses"]++
			}
		}
	}
	return figures
}
