package simulation

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// How long hosts may wait for the SA, whatever switches do. A path that the log has is answered from memory. A join,
// and a path that is broken, may wait for a repair, but not for as long as IPoIB waits for a path.
const pathLimit, queryLimit = 100 * time.Millisecond, time.Second

// An saWatch has hosts ask the SA all the time, and requires a prompt answer to each query that reaches the manager.
// That holds from the manager's first answer: before that it has yet to find that it is the master.
type saWatch struct {
	w       *world
	manager *manager
	random  *rand.Rand
	ports   map[events.GUID]events.PortID // of hosts, by PortGUID
	nextAsk time.Time
	serving bool
	waiting []waitingQuery
}

type waitingQuery struct {
	tid   mad.TID
	from  events.LID
	path  *mad.PathRecord // nil unless it asks for one that the log has had ever since
	since time.Time
}

func watchSAs(w *world, random *rand.Rand) {
	ports := map[events.GUID]events.PortID{}
	for _, id := range w.hosts {
		ports[w.cabling.Port(id).GUID] = id
	}
	for _, m := range w.managers() {
		m.wire.sa = &saWatch{w: w, manager: m, random: random, ports: ports}
	}
	w.hostsAsk = true
}

// beforeWait is called as the manager begins to wait for a MAD, which is the worst moment for a query.
func (s *saWatch) beforeWait() {
	s.requirePrompt()
	if !s.w.hostsAsk || s.w.now.Before(s.nextAsk) {
		return
	}
	s.nextAsk = s.w.now.Add(time.Duration(s.random.Int64N(int64(time.Second))))
	hosts := s.w.hosts
	from := pick(s.random, hosts)
	query := pathRequest(s.w, from, pick(s.random, hosts))
	if s.random.IntN(8) == 0 {
		method := pick(s.random, []mad.Method{mad.Set, mad.Delete})
		query = membershipRequest(s.w, method, from, someGroup(randomGroups), events.FullMember)
	}
	s.w.devices.Port(from).Ask(query)
}

func (s *saWatch) received(packet *mad.Packet) {
	if packet.Class() != mad.SubnAdm || packet.Lost || !packet.IsQuery() || !s.serving {
		return
	}
	query := waitingQuery{tid: packet.TID(), from: packet.Peer.LID, since: s.w.now}
	if packet.Attribute() == mad.AttrPathRecord {
		query.path = new(mad.DecodePathRecord(packet.Records()[0]))
	}
	s.waiting = append(s.waiting, query)
	s.requirePrompt()
}

func (s *saWatch) sent(packet *mad.Packet) {
	if packet.Class() != mad.SubnAdm || !packet.IsAnswer() {
		return
	}
	if packet.Status()&mad.Busy != 0 {
		s.w.fail("the SA answered Busy, on which Linux fails a query")
	}
	s.requirePrompt()
	s.waiting = slices.DeleteFunc(s.waiting, func(q waitingQuery) bool { return q.tid == packet.TID() })
	s.serving = true
}

func (s *saWatch) requirePrompt() {
	for i := range s.waiting {
		query := &s.waiting[i]
		limit, waited := pathLimit, s.w.now.Sub(query.since)
		if query.path == nil || !s.logHasPath(query.path, query.from) {
			query.path, limit = nil, queryLimit
		}
		if waited > limit {
			s.w.fail("query %d may wait %v, and has waited %v", query.tid, limit, waited)
		}
	}
}

// logHasPath does not hold for a host that asks from a new LID, until the wave that gave it that is logged.
func (s *saWatch) logHasPath(path *mad.PathRecord, asker events.LID) bool {
	state := s.manager.bridge.State
	from, to := state.Topology.Port(s.ports[path.SGID.GUID]), state.Topology.Port(s.ports[path.DGID.GUID])
	forwarding := fabric.Forwarding{
		Node:  func(guid events.GUID) *fabric.Node { return state.Topology.Nodes[guid] },
		Entry: func(guid events.GUID, lid events.LID) events.Port { return state.LFTs[guid].Port(lid) },
	}
	delivers := func(from, to *events.PortStatus) bool {
		at, outcome := forwarding.Trace(from.PortID, to.LID, func(fabric.Hop) {})
		return outcome == fabric.Delivered && at == to.PortID
	}
	return from != nil && to != nil && from.LID == asker && delivers(from, to) && delivers(to, from)
}

func (s *saWatch) restarted() { s.serving, s.waiting = false, nil }

// A hung switch keeps the loop in one sweep, and the SA must not answer only a turn's worth each time that looks up.
func TestABurstOfQueriesIsAnsweredDuringASweep(t *testing.T) {
	s := newStory(t, "")
	s.do("fabric", nil)
	w, from, to := s.w, s.node("host00001"), s.node("host00004")
	w.run(time.Second)
	watchSAs(w, w.random)
	askSA(w, from, pathRequest(w, from, to))
	s.do("unresponsive", []string{"leaf1"})
	w.Append(w.now, 0, &events.Sweep{})
	w.wire.triggers[w.wire.sent+1] = func() {
		for range 500 {
			w.devices.Port(from).Ask(pathRequest(w, from, from))
		}
	}
	w.run(time.Second)
	answers := 0
	for w.devices.Port(from).NextAnswer() != nil {
		answers++
	}
	if answers < 500 {
		t.Errorf("%d queries were answered", answers)
	}
}
