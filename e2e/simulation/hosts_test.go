package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// hosts does a story's command, if it is one of these:
//
//	join|leave|groups HOST GROUP    send an MCMemberRecord; GROUP is an MGID, broadcast or any
//	path|paths HOST NODE            ask for the path to a node or a group, or for a table; NODE may be any
//	subscribe|unsubscribe HOST TRAP
//	table HOST ATTRIBUTE [NODE]     ask for all nodes, ports, links, managers or subscriptions, or for a node's
//	send HOST METHOD ATTRIBUTE      send any request, by its numbers
//	answer HOST                     take the answer to a request that ended with &
//	told HOST [TRAP:SUBJECT...]     require these reports since the last time, and answer them
//	ignores HOST [TRAP:SUBJECT...]  the same, but answer none
//	logged memberships N            require that many such events in the log
//	ipoib HOST PEER                 do all that Linux does as an interface comes up, talks to a peer and goes down
//
// A request may go on with Field=value for its record, and key=N. It lets the manager work until the answer comes,
// unless it ends with &. After -> come the Field=value that the answer must have, and status, which is 0 unless
// it is given, and count.
func (s *story) hosts(verb string, args []string) bool {
	args, wishes := cutAt(args, "->")
	args, posted := cutAt(args, "&")
	switch verb {
	case "told", "ignores":
		s.requireSame(strings.Join(s.reports(args[0], verb == "told"), " "), strings.Join(args[1:], " "))
	case "ipoib":
		s.ipoib(args[0], args[1])
	case "logged":
		others := func(event events.Event) bool { return !strings.HasSuffix(string(event.Kind), args[0]) }
		s.requireSame(fmt.Sprint(len(slices.DeleteFunc(slices.Clone(s.log), others))), args[1])
	case "answer":
		s.requireAnswer(s.awaitAnswer(args[0]), wishes)
	default:
		request, known := s.request(verb, args)
		if !known {
			return false
		}
		s.post(args[0], request)
		if posted == nil {
			s.before = s.counters()
			s.requireAnswer(s.awaitAnswer(args[0]), wishes)
		}
	}
	return true
}

// cutAt returns the words before a mark, and those after it, which are nil only if there is no mark.
func cutAt(words []string, mark string) (before, after []string) {
	if at := slices.Index(words, mark); at >= 0 {
		return words[:at], words[at+1:]
	}
	return words, nil
}

func (s *story) post(host string, request mad.MAD) {
	if !s.devices.Port(s.node(host)).Ask(request) {
		s.Fatalf("%s cannot reach the manager", host)
	}
}

func (s *story) awaitAnswer(host string) *mad.Packet {
	for end := s.now.Add(5 * time.Second); s.now.Before(end); s.run(time.Millisecond) {
		if answer := s.devices.Port(s.node(host)).NextAnswer(); answer != nil {
			return answer
		}
	}
	s.Fatalf("%s has no answer", host)
	return nil
}

func (s *story) reports(host string, answer bool) (told []string) {
	for _, report := range s.devices.Port(s.node(host)).Reports() {
		bulletin := mad.DecodeReportNotice(report.Records()[0])
		if bulletin.TrapNumber > mad.GroupDeleted {
			bulletin.Subject = bulletin.IssuerGID
		}
		told = append(told, fmt.Sprintf("%d:%s", bulletin.TrapNumber, s.nameOf(bulletin.Subject)))
		report.Answer(mad.OK)
		if answer {
			s.post(host, report.MAD)
		}
	}
	return told
}

func (s *story) gid(name string) mad.GID {
	if name == "broadcast" {
		return mad.GroupGID(events.DefaultPartition.Broadcast().MGID)
	}
	if group, err := events.ParseMGID(name); err == nil || name == "::" {
		return mad.GroupGID(group)
	}
	return mad.GID{Prefix: mad.SubnetPrefix, GUID: s.cabling.Port(s.node(name)).GUID}
}

func (s *story) nameOf(gid mad.GID) string {
	for _, node := range s.cabling.Nodes {
		for port := range node.Addressed() {
			if port.GUID == gid.GUID {
				return node.Name()
			}
		}
	}
	return gid.MGID().String()
}

// ipoib makes the requests of Linux's ipoib_multicast.c and ipoib_main.c, and the leaves of core/multicast.c.
func (s *story) ipoib(host, peer string) {
	ask := func(method mad.Method, attribute mad.Attribute, record mad.Record, by mad.ComponentMask) mad.Record {
		s.post(host, mad.NewQuery(method, attribute, record, by))
		answer := s.awaitAnswer(host)
		s.requireAnswer(answer, []string{"count=1"})
		return answer.Records()[0]
	}
	var joined []mad.MCMemberRecord
	join := func(record mad.MCMemberRecord, by mad.ComponentMask) mad.MCMemberRecord {
		record.PortGID, record.PKey = s.gid(host), events.DefaultPartition|events.Full
		got := mad.DecodeMCMemberRecord(ask(mad.Set, mad.AttrMCMemberRecord, record.Encode(), mad.ToJoin|mad.MemberPKey|by))
		if got.MLID < events.FirstMLID || got.MGID != record.MGID || got.JoinState&record.JoinState == 0 || got.MTU.Bytes() == 0 {
			s.Fatalf("%s was answered %+v", host, got)
		}
		joined = append(joined, got)
		return got
	}
	const sendOnlyFullByte, sendOnlyFullBit = 5, 0x02 // bit 12 of the second mask
	if ask(mad.Get, mad.AttrClassPortInfo, nil, 0)[sendOnlyFullByte]&sendOnlyFullBit == 0 {
		s.Fatalf("send-only full members are not offered")
	}
	b := join(mad.MCMemberRecord{MGID: s.gid("broadcast"), JoinState: events.FullMember}, 0)
	like := mad.MCMemberRecord{
		QKey: b.QKey, TrafficClass: b.TrafficClass, SL: b.SL, FlowLabel: b.FlowLabel, HopLimit: b.HopLimit,
		Limits: mad.Limits{MTUSelector: mad.Exactly, MTU: b.MTU, RateSelector: mad.Exactly, Rate: b.Rate},
	}
	solicited := fmt.Sprintf("ff12:601b:ffff::1:ff00:%x", s.lid(host))
	const allHosts, allNodes, allRouters = "ff12:401b:ffff::1", "ff12:601b:ffff::1", "ff12:601b:ffff::2"
	for _, name := range []string{allHosts, allNodes, solicited, allRouters} {
		like.MGID, like.JoinState = s.gid(name), events.FullMember
		if name == allRouters {
			like.JoinState = events.SendOnlyFull
		}
		join(like, mad.ToCreate|mad.MemberMTU|mad.MemberRate|mad.MemberHopLimit)
	}
	wanted := mad.PathRecord{SGID: s.gid(host), DGID: s.gid(peer), NumbPath: 1, PKey: b.PKey, TrafficClass: b.TrafficClass}
	path := mad.DecodePathRecord(ask(mad.Get, mad.AttrPathRecord, wanted.Encode(), mad.PathDGID|mad.PathSGID|mad.PathNumbPath|mad.PathTClass|mad.PathPKey))
	if path.DLID != s.lid(peer) || path.MTU < b.MTU || path.SL != s.bridge.State.SL(s.node(host), s.node(peer)) {
		s.Fatalf("the path is %+v", path)
	}
	for _, record := range joined {
		ask(mad.Delete, mad.AttrMCMemberRecord, record.Encode(), mad.ToJoin)
	}
}
