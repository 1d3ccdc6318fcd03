package simulation

import (
	"context"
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

// preflightCommands make a fabric that another SM might have left, and inspect it.
//
//	preflight breaks|changes TOPIC...   inspect with no log, and require just these topics; `said` has the words
//	adaptive SWITCH on|off     virtual HOST PORTS     router HOST     sm-key NODE KEY
//	tamper PLACE mtu|vls|lid|sl|m-key|protection N
var preflightCommands = commands{
	"preflight": func(s *story, args []string) {
		report := inspect(s)
		var topics []string
		for _, item := range map[string]preflight.Items{"breaks": report.Breaks, "changes": report.Changes}[args[0]] {
			topics = append(topics, string(item.Topic))
		}
		slices.Sort(topics)
		have := slices.Compact(topics)
		if !slices.Equal(have, args[1:]) {
			s.t.Fatalf("the topics are %v:\n%s", have, &s.w.said)
		}
	},
	"adaptive": func(s *story, args []string) {
		s.w.devices.Node(s.node(args[0]).Node).SetAdaptive(args[1] == "on")
	},
	"virtual": func(s *story, args []string) {
		s.w.devices.Port(s.node(args[0])).SetVirtualPorts(uint16(s.number(args[1])))
	},
	"router": func(s *story, args []string) {
		s.w.cabling.Nodes[s.node(args[0]).Node].Kind = events.Router
		s.w = newWorld(s.t, s.w.cabling, events.Auto, 1)
	},
	"sm-key": func(s *story, args []string) {
		s.w.devices.Port(s.node(args[0])).SetSMRank(0, mad.Key(s.number(args[1])))
	},
	"tamper": func(s *story, args []string) {
		s.w.devices.Port(s.portAt(args[0])).Tamper(tampering(args[1], s.number(args[2])))
	},
}

func tampering(field string, n int) func(*mad.PortInfo) {
	return map[string]func(*mad.PortInfo){
		"mtu":        func(info *mad.PortInfo) { info.NeighborMTU = mad.MTU(n) },
		"vls":        func(info *mad.PortInfo) { info.OperationalVLs = mad.VLCode(n) },
		"lid":        func(info *mad.PortInfo) { info.LID = events.LID(n) },
		"sl":         func(info *mad.PortInfo) { info.MasterSMSL = events.SL(n) },
		"m-key":      func(info *mad.PortInfo) { info.MKey = mad.Key(n) },
		"protection": func(info *mad.PortInfo) { info.MKeyProtectBits = uint8(n) },
	}[field]
}

// getsOnly is a transport that allows no other method.
type getsOnly struct{ w *world }

func (g getsOnly) Send(packet *mad.Packet, timeout time.Duration) error {
	if packet.Method() != mad.Get && packet.Method() != mad.TrapRepress {
		g.w.t.Fatalf("method %#x was sent", packet.Method())
	}
	return g.w.wire.Send(packet, timeout)
}

func (g getsOnly) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	return g.w.wire.Receive(packet, wait)
}

func inspect(s *story) *preflight.Report {
	state, config := projector.NewState(), s.w.router.State().Config
	state.Apply(events.Event{Seq: 1, Body: &config})
	report, err := hwbridge.Inspect(context.Background(), hwbridge.Options{
		Transport: getsOnly{s.w}, Now: func() time.Time { return s.w.now }, State: state,
		Logger: slog.New(slog.DiscardHandler), Window: 4, Keys: s.w.keys,
	})
	s.must(err)
	whatif.Forecast(state, report)
	s.w.said.Reset()
	for _, item := range slices.Concat(report.Breaks, report.Changes, report.Unknown) {
		fmt.Fprintf(&s.w.said, "%s: %s\n", item.What, strings.Join(item.Places, " "))
	}
	return report
}
