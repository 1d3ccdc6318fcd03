package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const randomGroups = 3

// someMembership makes some hosts join one of a few groups, or leave it. Mostly they ask the administrator, and for
// a path too; a request whose way is broken is lost.
func (w *world) someMembership(random *rand.Rand) {
	ends := slices.DeleteFunc(w.hostPorts(), func(events.PortID) bool { return random.IntN(2) == 0 })
	group := someGroup(random.IntN(randomGroups))
	join := pick(random, []events.JoinState{events.FullMember, events.FullMember, events.NonMember, events.SendOnly, events.SendOnlyFull})
	method := pick(random, []mad.Method{mad.Set, mad.Set, mad.Delete})
	switch direct := random.IntN(3) == 0; {
	case len(ends) == 0:
	case direct && method == mad.Delete:
		w.enrol(group, 0, ends...)
	case direct:
		w.enrol(group, join, ends...)
	default:
		for _, end := range ends {
			w.devices.Port(end).Ask(w.membershipRequest(method, end, group, join))
			w.devices.Port(end).Ask(w.pathRequest(end, pick(random, ends)))
		}
	}
}

// requireServed holds at rest: any host gets a path to any other, and once it has joined a group it is in the tree.
func (w *world) requireServed(random *rand.Rand) {
	state := w.bridge.State
	ends := slices.DeleteFunc(w.hostPorts(), func(end events.PortID) bool { return !state.Topology.Port(end).Cabled() })
	if len(ends) == 0 {
		return
	}
	from, to := pick(random, ends), pick(random, ends)
	path := mad.DecodePathRecord(w.granted(from, w.pathRequest(from, to)))
	if path.DLID != state.Topology.Port(to).LID || path.SL != state.SL(from, to) {
		w.t.Fatalf("the path from %s to %s is %+v", w.cabling.PortName(from), w.cabling.PortName(to), path)
	}
	name := someGroup(random.IntN(randomGroups))
	joined := mad.DecodeMCMemberRecord(w.granted(from, w.membershipRequest(mad.Set, from, name, events.FullMember)))
	w.run(100 * time.Millisecond)
	if group := state.Multicast.Groups[name]; group == nil || group.MLID != joined.MLID || !group.Members[from].Receives() {
		w.t.Fatalf("%s was answered %+v, but the log has %+v", w.cabling.PortName(from), joined, group)
	}
	w.requireSoundTrees()
}

// granted returns the record that answers a request, and passes over earlier answers.
func (w *world) granted(from events.PortID, request mad.MAD) mad.Record {
	for w.devices.Port(from).NextAnswer() != nil {
	}
	arrived := w.devices.Port(from).Ask(request)
	w.run(100 * time.Millisecond)
	answer := w.devices.Port(from).NextAnswer()
	if answer == nil {
		w.t.Fatalf("a request of %s arrived: %t, and has no answer:\n%s", w.cabling.PortName(from), arrived, tail(w.said.String()))
	} else if answer.Status() != mad.OK {
		w.t.Fatalf("%s asked for attribute %#x, and was %v", w.cabling.PortName(from), answer.Attribute(), answer.Status())
	}
	return answer.Records()[0]
}

func (w *world) gidAt(end events.PortID) mad.GID {
	return mad.GID{Prefix: mad.SubnetPrefix, GUID: w.cabling.Port(end).GUID}
}

func (w *world) membershipRequest(method mad.Method, end events.PortID, group events.MGID, join events.JoinState) mad.MAD {
	usual := events.DefaultPartition.Broadcast()
	record := mad.MCMemberRecord{MGID: mad.GroupGID(group), PortGID: w.gidAt(end), JoinState: join, PKey: usual.Key, QKey: usual.QKey}
	return mad.NewQuery(method, mad.AttrMCMemberRecord, record.Encode(), mad.ToCreate)
}

func (w *world) pathRequest(from, to events.PortID) mad.MAD {
	record := mad.PathRecord{SGID: w.gidAt(from), DGID: w.gidAt(to)}
	return mad.NewQuery(mad.Get, mad.AttrPathRecord, record.Encode(), mad.PathSGID|mad.PathDGID)
}
