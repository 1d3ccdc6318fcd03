package simulation

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

var (
	memberComponents = map[string]mad.ComponentMask{
		"QKey": mad.MemberQKey, "MLID": mad.MemberMLID, "MTU": mad.MemberMTU, "TrafficClass": mad.MemberTClass, "PKey": mad.MemberPKey,
		"Rate": mad.MemberRate, "SL": mad.MemberSL, "FlowLabel": mad.MemberFlowLabel, "JoinState": mad.MemberJoinState, "PortGID": mad.MemberPortGID,
	}
	pathComponents = map[string]mad.ComponentMask{
		"DLID": mad.PathDLID, "SLID": mad.PathSLID, "NumbPath": mad.PathNumbPath, "PKey": mad.PathPKey, "SL": mad.PathSL,
		"MTU": mad.PathMTU, "Rate": mad.PathRate, "Life": mad.PathLife,
	}
	tables = map[string]mad.Attribute{
		"nodes": mad.AttrNodeRecord, "ports": mad.AttrPortInfoRecord, "links": mad.AttrLinkRecord,
		"managers": mad.AttrSMInfoRecord, "subscriptions": mad.AttrInformInfoRecord,
	}
	methods = map[string]mad.Method{"join": mad.Set, "leave": mad.Delete, "groups": mad.GetTable, "path": mad.Get, "paths": mad.GetTable}
)

// request makes the packet for a command of hosts. A join with the word create has all that a new group needs.
func (s *story) request(verb string, args []string) (request mad.MAD, known bool) {
	var key uint64
	if last := len(args) - 1; last > 0 && strings.HasPrefix(args[last], "key=") {
		key, args = s.unsigned(args[last][len("key="):]), args[:last]
	}
	switch verb {
	case "join", "leave", "groups":
		request = s.memberRequest(methods[verb], args[0], args[1], args[2:])
	case "path", "paths":
		record, by := mad.PathRecord{SGID: s.gid(args[0]), Limits: mad.Exact(0, 0, 0)}, mad.PathSGID
		if args[1] != "any" {
			record.DGID, by = s.gid(args[1]), by|mad.PathDGID
		}
		by |= s.fill(&record, args[2:], pathComponents)
		request = mad.NewQuery(methods[verb], mad.AttrPathRecord, record.Encode(), by)
	case "subscribe", "unsubscribe":
		info := mad.InformInfo{LIDRangeBegin: mad.AnyLID, IsGeneric: 1, Type: mad.AnyType, TrapNumber: events.TrapNumber(s.unsigned(args[1])), ProducerType: mad.AnyProducer}
		s.fill(&info, args[2:], nil)
		if verb == "subscribe" {
			info.Subscribe = 1
		}
		request = mad.NewQuery(mad.Set, mad.AttrInformInfo, info.Encode(), 0)
	case "table":
		request = mad.NewQuery(mad.GetTable, tables[args[1]], nil, 0)
		if len(args) > 2 {
			request = mad.NewQuery(mad.GetTable, tables[args[1]], mad.LinkRecord(s.lid(args[2]), 0, 0, 0), mad.ByLID)
		}
	case "send":
		request = mad.NewQuery(mad.Method(s.unsigned(args[1])), mad.Attribute(s.unsigned(args[2])), nil, 0)
	default:
		return request, false
	}
	request.SetSAKey(mad.Key(key))
	return request, true
}

func (s *story) memberRequest(method mad.Method, host, group string, settings []string) mad.MAD {
	record := mad.MCMemberRecord{PortGID: s.gid(host), JoinState: events.FullMember, Limits: mad.Exact(0, 0, 0)}
	var by mad.ComponentMask
	if group != "any" {
		record.MGID, by = s.gid(group), mad.MemberMGID
	}
	if method != mad.GetTable {
		by = mad.ToJoin
	}
	if len(settings) > 0 && settings[0] == "create" {
		usual := events.DefaultPartition.Broadcast()
		record.QKey, record.PKey, by, settings = usual.QKey, usual.Key, mad.ToCreate, settings[1:]
	}
	by |= s.fill(&record, settings, memberComponents)
	return mad.NewQuery(method, mad.AttrMCMemberRecord, record.Encode(), by)
}

// fill sets a record's fields by their names, and returns their components.
func (s *story) fill(record any, settings []string, components map[string]mad.ComponentMask) (by mad.ComponentMask) {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		switch field := reflect.ValueOf(record).Elem().FieldByName(name); {
		case !field.IsValid():
			s.Fatalf("there is no field %q", name)
		case field.CanUint():
			field.SetUint(s.unsigned(text))
		default:
			field.Set(reflect.ValueOf(s.gid(text)))
		}
		by |= components[name]
	}
	return by
}

// unsigned reads a number, or @NODE for a node's LID, which may go on with +N.
func (s *story) unsigned(text string) uint64 {
	if place, named := strings.CutPrefix(text, "@"); named {
		name, offset, _ := strings.Cut(place, "+")
		return uint64(s.lid(name)) + uint64(s.number("0"+offset))
	}
	n, err := strconv.ParseUint(text, 0, 64)
	s.must(err)
	return n
}

// requireAnswer looks for the fields in the answer's last record.
func (s *story) requireAnswer(answer *mad.Packet, wishes []string) {
	records, status := answer.Records(), uint64(mad.OK)
	fields := slices.DeleteFunc(slices.Clone(wishes), func(wish string) bool {
		name, text, _ := strings.Cut(wish, "=")
		if name == "status" {
			status = s.unsigned(text)
		} else if name == "count" {
			s.requireSame(fmt.Sprint(len(records)), text)
		}
		return name == "status" || name == "count"
	})
	s.requireSame(fmt.Sprintf("status %#x", uint16(answer.Status())), fmt.Sprintf("status %#x", status))
	switch {
	case len(fields) == 0:
	case len(records) == 0:
		s.Fatalf("the answer is empty")
	case answer.Attribute() == mad.AttrPathRecord:
		requireFields(s, mad.DecodePathRecord(records[len(records)-1]), fields)
	default:
		requireFields(s, mad.DecodeMCMemberRecord(records[len(records)-1]), fields)
	}
}

func requireFields[Record comparable](s *story, have Record, fields []string) {
	want := have
	s.fill(&want, fields, nil)
	if want != have {
		s.Fatalf("want %v, have %+v", fields, have)
	}
}
