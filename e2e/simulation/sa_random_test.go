package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
)

const randomGroups = 3

// someMembership makes some hosts join one of a few groups, or leave it. Mostly they ask the SA, and for
// a path too; a request whose way is broken is lost.
func someMembership(w *world, random *rand.Rand) {
	ids := someOf(random, w.hostPorts())
	group := someGroup(random.IntN(randomGroups))
	join := pick(random, []events.JoinState{
		events.FullMember, events.FullMember, events.NonMember, events.SendOnly, events.SendOnlyFull,
	})
	method := pick(random, []mad.Method{mad.Set, mad.Set, mad.Delete})
	switch direct := random.IntN(3) == 0; {
	case len(ids) == 0:
	case direct && method == mad.Delete:
		recordJoins(w, group, 0, ids...)
	case direct:
		recordJoins(w, group, join, ids...)
	default:
		for _, id := range ids {
			w.devices.Port(id).Ask(membershipRequest(w, method, id, group, join))
			w.devices.Port(id).Ask(pathRequest(w, id, pick(random, ids)))
		}
	}
}

// requireServed holds at rest: any host gets a path to any other, and once it has joined a group it is in the tree.
func requireServed(w *world, random *rand.Rand) {
	state := w.router.State()
	ids := slices.DeleteFunc(w.hostPorts(), func(id events.PortID) bool { return !state.Topology.Port(id).Cabled() })
	if len(ids) == 0 {
		return
	}
	from, to := pick(random, ids), pick(random, ids)
	path := mad.DecodePathRecord(askSA(w, from, pathRequest(w, from, to)))
	if path.DLID != state.Topology.Port(to).LID || path.SL != wantedSL(state, from, to, path.PKey) {
		w.t.Fatalf("the path from %s to %s is %+v", w.cabling.PortName(from), w.cabling.PortName(to), path)
	}
	name := someGroup(random.IntN(randomGroups))
	joined := mad.DecodeMCMemberRecord(askSA(w, from, membershipRequest(w, mad.Set, from, name, events.FullMember)))
	w.run(100 * time.Millisecond)
	group := w.router.State().Multicast.Groups[name]
	if group == nil || group.MLID != joined.MLID || !group.Members[from].Receives() {
		w.t.Fatalf("%s was answered %+v, but the log has %+v", w.cabling.PortName(from), joined, group)
	}
	if w.router.State().MFTPlan.Live && dropsSMPs(w) { // the MFTs wait for a sweep, and that for a retry
		w.run(madclient.MinAttempts * madclient.Timeout)
	}
	requireSoundTrees(w)
}

// dropsSMPs says whether even healthy devices may, since their VL15 buffers can overflow.
func dropsSMPs(w *world) (drops bool) {
	w.devices.SetConditions(func(c *sim.Conditions) { drops = c.VL15Buffer > 0 && c.SMATime > 0 })
	return drops
}

// askSA returns the record that answers a request, and passes over earlier answers.
func askSA(w *world, from events.PortID, request mad.MAD) mad.Record {
	for w.devices.Port(from).NextAnswer() != nil {
	}
	arrived := w.devices.Port(from).Ask(request)
	w.run(100 * time.Millisecond)
	answer := w.devices.Port(from).NextAnswer()
	if answer == nil {
		w.fail("a request of %s arrived: %t, and has no answer", w.cabling.PortName(from), arrived)
	} else if answer.Status() != mad.OK {
		host := w.cabling.PortName(from)
		w.t.Fatalf("%s asked for attribute %#x, and was %v", host, answer.Attribute(), answer.Status())
	}
	return answer.Records()[0]
}

func gidAt(w *world, id events.PortID) mad.GID {
	return mad.GID{Prefix: mad.SubnetPrefix, GUID: w.cabling.Port(id).GUID}
}

func membershipRequest(w *world, method mad.Method, id events.PortID, mgid events.MGID, join events.JoinState) mad.MAD {
	usual := events.DefaultPartition.Broadcast()
	record := mad.MCMemberRecord{MGID: mad.GroupGID(mgid), PortGID: gidAt(w, id), JoinState: join}
	record.PKey, record.QKey = usual.Key, usual.QKey
	if broadcast := w.bridge.State.Multicast.Groups[usual.MGID]; broadcast != nil {
		record.SL = broadcast.Level // as IPoIB does
	}
	return mad.NewQuery(method, mad.AttrMCMemberRecord, record.Encode(), mad.ToCreate)
}

func pathRequest(w *world, from, to events.PortID) mad.MAD {
	record := mad.PathRecord{SGID: gidAt(w, from), DGID: gidAt(w, to)}
	return mad.NewQuery(mad.Get, mad.AttrPathRecord, record.Encode(), mad.PathSGID|mad.PathDGID)
}
