package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

var roles = map[string]mad.SMState{
	"gone": mad.NotActive, "inactive": mad.NotActive, "discovering": mad.Discovering, "standby": mad.Standby, "master": mad.Master,
}

// mastery does a story's command, if it is one of these:
//
//	rival NODE master|standby|gone   rank NODE PRIORITY SM_KEY    offer NODE: that rival hands over to us
//	priority N, mkey KEY, observe yes|no: restart with it         ask sweep|handover
//	pause DURATION                   the manager's process stands still
//	trouble yes|no                   the log says that it is failing
//	scribble NODE                    someone else blanks the first block of that switch's table
//	role we|NODE ROLE                require it, by SMInfo
//	locked                           require that a stranger's Set is dropped, and that the log has no key
func (s *story) mastery(verb string, args []string) bool {
	switch verb {
	case "rival":
		s.devices.Port(s.node(args[0])).SetSM(roles[args[1]])
	case "rank":
		s.devices.Port(s.node(args[0])).SetSMRank(uint8(s.number(args[1])), mad.Key(s.number(args[2])))
	case "offer":
		if from := s.devices.Port(s.node(args[0])).SMInfo(); s.askSMInfo(mad.Set, mad.Handover, from).SMKey == from.SMKey {
			s.devices.Port(s.node(args[0])).SetSM(mad.Standby)
		}
	case "priority":
		s.priority = uint8(s.number(args[0]))
		s.restart()
	case "mkey":
		s.keys.MKey, s.keys.Protection = mad.Key(s.number(args[0])), 2
		s.restart()
	case "observe":
		s.configure(func(config *events.Config) { config.Observe = args[0] == "yes" })
		s.restart()
	case "ask":
		s.Append(s.now, 0, map[string]events.Body{"sweep": &events.Sweep{}, "handover": &events.Handover{}}[args[0]])
	case "pause":
		d, err := time.ParseDuration(args[0])
		s.must(err)
		s.now = s.now.Add(d)
	case "trouble":
		s.trouble = map[string]error{"yes": errors.New("the disk is full")}[args[0]]
	case "scribble":
		if !s.scribble(args[0]) {
			s.Fatalf("the switch refused")
		}
	case "role":
		s.requireRole(args[0], roles[args[1]])
	case "locked":
		s.requireLocked()
	default:
		return false
	}
	return true
}

func (s *story) askSMInfo(method mad.Method, what mad.Modifier, from mad.SMInfo) mad.SMInfo {
	request := mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, method, mad.AttrSMInfo, what, from.Encode())}
	request.SetMKey(s.keys.MKey)
	s.injected = append(s.injected, request)
	for s.answer = (mad.MAD{}); len(s.injected) > 0; {
		s.step(1)
	}
	if s.answer.Attribute() != mad.AttrSMInfo {
		s.Fatalf("SMInfo got no answer")
	}
	return mad.DecodeSMInfo(s.answer.Data())
}

func (s *story) requireRole(who string, want mad.SMState) {
	var info mad.SMInfo
	if who == "we" {
		info = s.askSMInfo(mad.Get, 0, mad.SMInfo{})
	} else {
		info = s.devices.Port(s.node(who)).SMInfo()
	}
	if info.State != want {
		s.Fatalf("the state is %d\n%s", info.State, tail(s.said.String()))
	}
}

// scribble writes with no key to a switch, and says whether that answered.
func (s *story) scribble(name string) bool {
	type stop struct {
		end  events.PortID
		path mad.DRPath
	}
	origin := s.cabling.Origin
	queue := []stop{{s.cabling.Port(origin).Peer, mad.DRPath{origin.Port}}}
	for ; queue[0].end.Node != s.node(name).Node; queue = queue[1:] {
		for _, port := range s.cabling.Nodes[queue[0].end.Node].Ports {
			if port.Cabled() && s.cabling.Nodes[port.Peer.Node].IsSwitch() {
				queue = append(queue, stop{port.Peer, queue[0].path.Then(port.Port)})
			}
		}
	}
	blank := mad.Data(bytes.Repeat([]byte{byte(events.NoRoute)}, events.LFTBlockSize))
	packet := mad.Packet{MAD: mad.NewSMP(mad.SubnDirectedRoute, mad.Set, mad.AttrLFT, 0, blank)}
	packet.SetDRPath(queue[0].path)
	s.must(s.devices.Send(&packet, 0))
	for came := true; came && !packet.Lost && !packet.IsAnswer(); {
		came, _ = s.devices.Receive(&packet, 0)
	}
	return packet.IsAnswer()
}

func (s *story) requireLocked() {
	if s.scribble("leaf1") {
		s.Fatalf("a switch took a Set with no key")
	}
	texts := []string{s.said.String()}
	for _, event := range s.log {
		texts = append(texts, string(event.Data))
	}
	for _, form := range []string{"%d", "%x"} {
		if key := fmt.Appendf(nil, form, uint64(s.keys.MKey)); bytes.Contains(fmt.Append(nil, texts), key) {
			s.Fatalf("the key shows as %s", key)
		}
	}
}
