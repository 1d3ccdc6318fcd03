package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// electionCommands are about other SMs, and the MKey.
//
//	sm NODE master|standby|gone      another SM runs there
//	sm-rank NODE PRIORITY SMKEY      hands-over NODE: that SM hands over to us
//	priority N, mkey KEY, observe yes|no: restart with it         ask sweep|handover
//	pause DURATION                   the manager's process stands still
//	log-fails yes|no                 the log says that it is failing
//	blank-lft NODE                   someone else blanks the first block of that switch's LFT
//	role we|NODE ROLE                require it, by SMInfo
//	locked                           require that a Set without the MKey is dropped, and that the log has no key
var electionCommands = commands{
	"sm": func(s *story, args []string) { s.w.devices.Port(s.node(args[0])).SetSM(roles[args[1]]) },
	"sm-rank": func(s *story, args []string) {
		s.w.devices.Port(s.node(args[0])).SetSMRank(uint8(s.number(args[1])), mad.Key(s.number(args[2])))
	},
	"hands-over": func(s *story, args []string) {
		from := s.w.devices.Port(s.node(args[0])).SMInfo()
		if askSMInfo(s, mad.Set, mad.Handover, from).SMKey == from.SMKey {
			s.w.devices.Port(s.node(args[0])).SetSM(mad.Standby)
		}
	},
	"priority": func(s *story, args []string) {
		s.w.priority = uint8(s.number(args[0]))
		s.w.restart()
	},
	"mkey": func(s *story, args []string) {
		s.w.keys.MKey, s.w.keys.Protection = mad.Key(s.number(args[0])), 2
		s.w.restart()
	},
	"observe": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.Observe = args[0] == "yes" })
		s.w.restart()
	},
	"ask": func(s *story, args []string) {
		requests := map[string]events.Body{"sweep": &events.Sweep{}, "handover": &events.Handover{}}
		s.w.Append(s.w.now, 0, requests[args[0]])
	},
	"pause": func(s *story, args []string) {
		d, err := time.ParseDuration(args[0])
		s.must(err)
		s.w.now = s.w.now.Add(d)
	},
	"log-fails": func(s *story, args []string) {
		s.w.logError = map[string]error{"yes": errors.New("the disk is full")}[args[0]]
	},
	"blank-lft": func(s *story, args []string) {
		if !blankLFT(s, args[0]) {
			s.t.Fatalf("the switch refused")
		}
	},
	"role":   func(s *story, args []string) { requireRole(s, args[0], roles[args[1]]) },
	"locked": func(s *story, _ []string) { requireLocked(s) },
}

var roles = map[string]mad.SMState{
	"gone": mad.NotActive, "inactive": mad.NotActive,
	"discovering": mad.Discovering, "standby": mad.Standby, "master": mad.Master,
}

func askSMInfo(s *story, method mad.Method, what mad.Modifier, from mad.SMInfo) mad.SMInfo {
	request := mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, method, mad.AttrSMInfo, what, from.Encode())}
	request.SetMKey(s.w.keys.MKey)
	s.w.wire.injected = append(s.w.wire.injected, request)
	for s.w.wire.answer = (mad.MAD{}); len(s.w.wire.injected) > 0; {
		s.w.step(1)
	}
	if s.w.wire.answer.Attribute() != mad.AttrSMInfo {
		s.t.Fatalf("SMInfo got no answer")
	}
	return mad.DecodeSMInfo(s.w.wire.answer.Data())
}

func requireRole(s *story, who string, want mad.SMState) {
	var info mad.SMInfo
	if who == "we" {
		info = askSMInfo(s, mad.Get, 0, mad.SMInfo{})
	} else {
		info = s.w.devices.Port(s.node(who)).SMInfo()
	}
	if info.State != want {
		s.w.fail("the state is %d", info.State)
	}
}

// blankLFT writes with no key to a switch, and says whether that answered.
func blankLFT(s *story, name string) bool {
	type stop struct {
		id   events.PortID
		path mad.DRPath
	}
	origin := s.w.cabling.Origin
	queue := []stop{{s.w.cabling.Port(origin).Peer, mad.DRPath{origin.Port}}}
	for ; queue[0].id.Node != s.node(name).Node; queue = queue[1:] {
		for _, port := range s.w.cabling.Nodes[queue[0].id.Node].Ports {
			if port.Cabled() && s.w.cabling.Nodes[port.Peer.Node].IsSwitch() {
				queue = append(queue, stop{port.Peer, queue[0].path.Then(port.Port)})
			}
		}
	}
	blank := mad.Data(bytes.Repeat([]byte{byte(events.NoRoute)}, events.LFTBlockSize))
	packet := mad.Packet{MAD: mad.NewSMP(mad.SubnDirectedRoute, mad.Set, mad.AttrLFT, 0, blank)}
	packet.SetDRPath(queue[0].path)
	s.must(s.w.devices.SMPort.Send(&packet, time.Millisecond))
	for came := true; came && !packet.Lost && !packet.IsAnswer(); {
		came, _ = s.w.devices.SMPort.Receive(&packet, time.Millisecond)
	}
	return packet.IsAnswer()
}

func requireLocked(s *story) {
	if blankLFT(s, "leaf1") {
		s.t.Fatalf("a switch took a Set with no key")
	}
	texts := []string{s.w.said.String()}
	for _, event := range s.w.log {
		texts = append(texts, string(event.Data))
	}
	for _, form := range []string{"%d", "%x"} {
		key := fmt.Appendf(nil, form, uint64(s.w.keys.MKey))
		if bytes.Contains(fmt.Append(nil, texts), key) {
			s.t.Fatalf("the key shows as %s", key)
		}
	}
}
