package simulation

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// preflight does a story's command, if it is one of these:
//
//	preflight breaks|changes TOPIC...   inspect with no log, and require just these topics; `said` then has the words
//	adaptive SWITCH on|off     virtual HOST PORTS     router HOST     sm-key NODE KEY
//	tamper PLACE mtu|lanes|lid|level|m-key|protection N
func (s *story) preflight(verb string, args []string) bool {
	switch verb {
	case "preflight":
		report := s.inspect()
		var topics []string
		for _, item := range map[string]preflight.Items{"breaks": report.Breaks, "changes": report.Changes}[args[0]] {
			topics = append(topics, string(item.Topic))
		}
		slices.Sort(topics)
		if have := slices.Compact(topics); !slices.Equal(have, args[1:]) {
			s.Fatalf("the topics are %v:\n%s", have, &s.said)
		}
	case "adaptive":
		s.devices.Node(s.node(args[0]).Node).SetAdaptive(args[1] == "on")
	case "virtual":
		s.devices.Port(s.node(args[0])).SetVirtualPorts(uint16(s.number(args[1])))
	case "router":
		s.cabling.Nodes[s.node(args[0]).Node].Kind = events.Router
		s.world = newWorld(s, s.cabling, events.Auto, 1)
	case "sm-key":
		s.devices.Port(s.node(args[0])).SetSMRank(0, mad.Key(s.number(args[1])))
	case "tamper":
		s.devices.Port(s.portAt(args[0])).Tamper(tampering(args[1], s.number(args[2])))
	default:
		return false
	}
	return true
}

func tampering(field string, n int) func(*mad.PortInfo) {
	return map[string]func(*mad.PortInfo){
		"mtu":        func(info *mad.PortInfo) { info.NeighborMTU = mad.MTU(n) },
		"lanes":      func(info *mad.PortInfo) { info.OperationalVLs = mad.VLCode(n) },
		"lid":        func(info *mad.PortInfo) { info.LID = events.LID(n) },
		"level":      func(info *mad.PortInfo) { info.MasterSMSL = events.SL(n) },
		"m-key":      func(info *mad.PortInfo) { info.MKey = mad.Key(n) },
		"protection": func(info *mad.PortInfo) { info.MKeyProtectBits = uint8(n) },
	}[field]
}

// getsOnly is the world as a transport that allows no other method.
type getsOnly struct{ *world }

func (g getsOnly) Send(packet *mad.Packet, patience time.Duration) error {
	if packet.Method() != mad.Get && packet.Method() != mad.TrapRepress {
		g.t.Fatalf("method %#x was sent", packet.Method())
	}
	return g.world.Send(packet, patience)
}

func (s *story) inspect() *preflight.Report {
	state, config := projector.NewState(), s.router.State().Config
	state.Apply(events.Event{Seq: 1, Body: &config})
	report, err := hwbridge.Inspect(s.Context(), hwbridge.Options{
		Transport: getsOnly{s.world}, Now: func() time.Time { return s.now }, State: state,
		Logger: slog.New(slog.DiscardHandler), Window: 4, Keys: s.keys,
	})
	s.must(err)
	whatif.Forecast(state, report)
	s.said.Reset()
	for _, item := range slices.Concat(report.Breaks, report.Changes, report.Unknown) {
		fmt.Fprintf(&s.said, "%s: %s\n", item.What, strings.Join(item.Places, " "))
	}
	return report
}
