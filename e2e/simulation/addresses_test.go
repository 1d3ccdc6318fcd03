package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// addressCommands are about LIDs, GUIDs and engines. LIDS is a LID, or LID/LMC.
//
//	lmc N, engine NAME, vls N, prefix HEX, guid2lid NODE=LIDS ...   configure that
//	lft-cap NODE N            before the first run: that switch's LFT has so many entries
//	new-log                   go on with an empty log
//	other-sm COMMAND          while we are stopped, an SM with a log of its own does that, runs and stops
//	rediscover NODE           power the fabric on again and manage it from there: the SLs must be the same
//	move HOST SWITCH PORT     plug the host in there
//	copy-guid NODE OTHER [node|port|none]   it answers with the other's GUIDs, or with that one
//	duplicate TEXT            require it of a duplicate GUID in the status
//	addressed NODE=LIDS ...   require that of the device
//	prefixed NODE HEX         and so of its subnet prefix
//	remembered NODE=LIDS ...  require it in guid2lid, where 0 is no line
//	routed-by ENGINE|found    require who computed the LFTs
var addressCommands = commands{
	"lmc": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.LMC = uint8(s.number(args[0])) })
	},
	"engine": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.Engine = events.Engine(args[0]) })
	},
	"vls": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.Lanes = s.number(args[0]) })
	},
	"guid2lid": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { config.LIDs = s.knownLIDs(args) })
	},
	"prefix": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) { s.must(config.Prefix.UnmarshalText([]byte(args[0]))) })
	},
	"prefixed": func(s *story, args []string) {
		port := s.w.devices.Port(s.node(args[0]))
		port.Tamper(func(info *mad.PortInfo) { s.requireSame(info.GIDPrefix.String(), args[1]) })
	},
	"lft-cap": func(s *story, args []string) {
		s.w.cabling.Nodes[s.node(args[0]).Node].Capacity = s.number(args[1])
		s.w = newWorld(s.t, s.w.cabling, events.Auto, 1)
	},
	"new-log": func(s *story, _ []string) { newLog(s) },
	"other-sm": func(s *story, args []string) {
		ours := s.w.log
		newLog(s)
		s.do(args[0], args[1:])
		s.w.run(time.Second)
		s.w.log = ours
		s.w.restart()
	},
	"rediscover": func(s *story, args []string) { rediscover(s, args[0]) },
	"move": func(s *story, args []string) {
		to := events.PortID{Node: s.node(args[1]).Node, Port: events.Port(s.number(args[2]))}
		s.w.devices.Move(s.node(args[0]), to)
	},
	"duplicate": func(s *story, args []string) { requireDuplicate(s, strings.Join(args, " ")) },
	"copy-guid": func(s *story, args []string) { copyGUID(s, args) },
	"addressed": func(s *story, args []string) {
		devices, _ := s.w.devices.Traffic()
		for i, want := range s.knownLIDs(args) {
			name, _, _ := strings.Cut(args[i], "=")
			got := devices.Port(s.node(name))
			if got.LID != want.LID || got.LMC != want.LMC {
				s.t.Fatalf("%s has %v", name, fabric.HeldLID(got))
			}
		}
	},
	"remembered": func(s *story, args []string) {
		lines := projector.KnownLIDs(s.w.bridge.State)
		for _, want := range s.knownLIDs(args) {
			at := slices.IndexFunc(lines, func(line events.KnownLID) bool { return line.Port == want.Port })
			if at < 0 && want.LID != 0 || at >= 0 && lines[at] != want {
				s.t.Fatalf("want %v in %v", want, lines)
			}
		}
	},
	"routed-by": func(s *story, args []string) {
		routing := s.w.bridge.State.Routing
		if routing.Found != (args[0] == "found") || !routing.Found && string(routing.Engine) != args[0] {
			s.t.Fatalf("it is routed by %s: %s", routing.Engine, routing.Why)
		}
	},
}

func newLog(s *story) {
	s.w.log = nil
	s.w.restart()
	s.w.Append(s.w.now, 0, &events.Config{Source: events.FromSim})
}

func rediscover(s *story, origin string) {
	before := s.w.bridge.State.SLs
	s.w.cabling.Origin = s.node(origin)
	s.w = newWorld(s.t, s.w.cabling, events.Auto, 1)
	s.w.run(time.Second)
	if len(before) == 0 || !slices.Equal(s.w.bridge.State.SLs, before) {
		s.t.Fatalf("the SLs were %v and are %v", before, s.w.bridge.State.SLs)
	}
}
