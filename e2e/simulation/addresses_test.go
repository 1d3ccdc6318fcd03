package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// addresses does a story's command, if it is one of these. LIDS is a LID, or LID/LMC.
//
//	lmc N, engine NAME, budget LANES, prefix HEX, guid2lid NODE=LIDS ...   configure that
//	capacity NODE N           before the first run: that switch's table has so many entries
//	retire                    go on with an empty log
//	interim COMMAND           while we are stopped, a manager with a log of its own does that, runs and stops
//	rediscover NODE           power the fabric on again and manage it from there: the levels must be the same
//	move HOST SWITCH PORT     twin NODE OTHER [node|port|none]: it answers with the other's GUIDs, or that one
//	duplicate TEXT            require it of a duplicate GUID in the status
//	addressed NODE=LIDS ...   require that of the device
//	prefixed NODE HEX         and so of its subnet prefix
//	remembered NODE=LIDS ...  require it in guid2lid, where 0 is no line
//	routed-by ENGINE|found    require who computed the tables
func (s *story) addresses(verb string, args []string) bool {
	switch verb {
	case "lmc":
		s.configure(func(config *events.Config) { config.LMC = uint8(s.number(args[0])) })
	case "engine":
		s.configure(func(config *events.Config) { config.Engine = events.Engine(args[0]) })
	case "budget":
		s.configure(func(config *events.Config) { config.Lanes = s.number(args[0]) })
	case "guid2lid":
		s.configure(func(config *events.Config) { config.LIDs = s.knownLIDs(args) })
	case "prefix":
		s.configure(func(config *events.Config) { s.must(config.Prefix.UnmarshalText([]byte(args[0]))) })
	case "prefixed":
		s.devices.Port(s.node(args[0])).Tamper(func(info *mad.PortInfo) { s.requireSame(info.GIDPrefix.String(), args[1]) })
	case "capacity":
		s.cabling.Nodes[s.node(args[0]).Node].Capacity = s.number(args[1])
		s.world = newWorld(s, s.cabling, events.Auto, 1)
	case "retire":
		s.retire()
	case "interim":
		ours := s.log
		s.retire()
		s.do(args[0], args[1:])
		s.run(time.Second)
		s.log = ours
		s.restart()
	case "rediscover":
		s.rediscover(args[0])
	case "move":
		s.devices.Move(s.node(args[0]), events.PortID{Node: s.node(args[1]).Node, Port: events.Port(s.number(args[2]))})
	case "duplicate":
		s.requireDuplicate(strings.Join(args, " "))
	case "twin":
		s.twin(args)
	default:
		return s.checkAddresses(verb, args)
	}
	return true
}

func (s *story) retire() {
	s.log = nil
	s.restart()
	s.Append(s.now, 0, &events.Config{Source: events.FromSim})
}

func (s *story) rediscover(origin string) {
	before := s.bridge.State.SLs
	s.cabling.Origin = s.node(origin)
	s.world = newWorld(s, s.cabling, events.Auto, 1)
	s.run(time.Second)
	if len(before) == 0 || !slices.Equal(s.bridge.State.SLs, before) {
		s.Fatalf("the levels were %v and are %v", before, s.bridge.State.SLs)
	}
}

func (s *story) checkAddresses(verb string, args []string) bool {
	state := s.bridge.State
	switch verb {
	case "addressed":
		devices, _ := s.devices.Traffic()
		for i, want := range s.knownLIDs(args) {
			name, _, _ := strings.Cut(args[i], "=")
			if got := devices.Port(s.node(name)); got.LID != want.LID || got.LMC != want.LMC {
				s.Fatalf("%s has %v", name, fabric.HeldLID(got))
			}
		}
	case "remembered":
		lines := projector.KnownLIDs(state)
		for _, want := range s.knownLIDs(args) {
			at := slices.IndexFunc(lines, func(line events.KnownLID) bool { return line.Port == want.Port })
			if at < 0 && want.LID != 0 || at >= 0 && lines[at] != want {
				s.Fatalf("want %v in %v", want, lines)
			}
		}
	case "routed-by":
		if routing := state.Routing; routing.Found != (args[0] == "found") || !routing.Found && string(routing.Engine) != args[0] {
			s.Fatalf("it is routed by %s: %s", routing.Engine, routing.Why)
		}
	default:
		return false
	}
	return true
}

func (s *story) knownLIDs(args []string) (lids []events.KnownLID) {
	for _, arg := range args {
		name, numbers, _ := strings.Cut(arg, "=")
		known := events.KnownLID{Port: s.cabling.Port(s.node(name)).GUID}
		_, err := fmt.Sscanf(numbers+"/0", "%d/%d", &known.LID, &known.LMC)
		s.must(err)
		lids = append(lids, known)
	}
	return lids
}
