package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// basicCommands make a fabric, break it, and let the manager work.
//
//	fabric A:B ...           cable these nodes; or a torus of 5x5; or by default 3 leaves, 2 spines and 6 hosts
//	cut|restore PLACE        reboot|unresponsive|reject-sets|unenforcing|hang|mend NODE      rename NODE TEXT
//	trap NUMBER NODE TIMES   lose-traps        restart
//	after N COMMAND          do that once N more SMPs have been sent
//	run DURATION             let the manager work
//	sound                    require that the log is true and all pairs connect
//	want FIGURE=N|FIGURE<N   of the state, or of what was done since the last run began
//	said TEXT                require it among the warnings and plans
//	lid NODE                 require the LID that it had the first time
var basicCommands = commands{
	"cut":          setCut(true),
	"restore":      setCut(false),
	"unresponsive": setFault(sim.Unresponsive),
	"unenforcing":  setFault(sim.IgnoresEnforcement),
	"reject-sets":  setFault(sim.RejectsSets),
	"hang":         setFault(sim.Hung),
	"mend":         setFault(sim.Healthy),
	"fabric": func(s *story, args []string) {
		cabling := shapes.Tree2(3, 2, 2, 1)
		if len(args) == 1 && args[0] == "torus" {
			cabling = shapes.Torus([]int{5, 5}, 1)
		} else if len(args) > 0 {
			cabling = shapes.FromCables(args...)
		}
		s.w = newWorld(s.t, cabling, events.Auto, 1)
	},
	"reboot": func(s *story, args []string) { s.w.devices.Node(s.node(args[0]).Node).Reboot() },
	"rename": func(s *story, args []string) { s.w.devices.Node(s.node(args[0]).Node).Rename(args[1]) },
	"trap": func(s *story, args []string) {
		injectTraps(s, events.TrapNumber(s.number(args[0])), s.lid(args[1]), s.number(args[2]))
	},
	"lose-traps": func(s *story, _ []string) { s.w.wire.loseTraps = true },
	"restart":    func(s *story, _ []string) { s.w.restart() },
	"after": func(s *story, args []string) {
		s.w.wire.triggers[s.w.wire.sent+s.number(args[0])] = func() { s.do(args[1], args[2:]) }
	},
	"run": func(s *story, args []string) {
		d, err := time.ParseDuration(args[0])
		s.must(err)
		s.before = s.counters()
		s.w.run(d)
	},
	"sound": func(s *story, _ []string) { requireSound(s.w) },
	"want": func(s *story, args []string) {
		for _, want := range args {
			requireFigure(s, want)
		}
	},
	"said": func(s *story, args []string) {
		text := strings.Join(args, " ")
		if !strings.Contains(s.w.said.String(), text) {
			s.t.Fatalf("%q was not said:\n%s", text, &s.w.said)
		}
	},
	"lid": func(s *story, args []string) {
		if first, seen := s.lids[args[0]]; seen && first != s.lid(args[0]) {
			s.t.Fatalf("the LID was %d and is %d", first, s.lid(args[0]))
		}
		s.lids[args[0]] = s.lid(args[0])
	},
}

func setCut(cut bool) command {
	return func(s *story, args []string) {
		cables, err := s.w.cabling.Cables(args[0])
		s.must(err)
		s.w.devices.SetCut(cables, cut)
	}
}

func setFault(fault sim.Fault) command {
	return func(s *story, args []string) { s.w.devices.Node(s.node(args[0]).Node).SetFault(fault) }
}

func injectTraps(s *story, number events.TrapNumber, lid events.LID, times int) {
	trap := mad.Packet{MAD: sim.Trap(number, lid, 1).MAD}
	s.w.wire.injected = append(s.w.wire.injected, slices.Repeat([]mad.Packet{trap}, times)...)
}

func requireFigure(s *story, want string) {
	status := s.w.bridge.State.Status()
	figures := map[string]int{
		"hosts": status.Hosts, "switches": status.Switches, "cables": status.Cables,
		"unresponsive": len(status.Unresponsive), "vls": status.VLs,
	}
	addUnknownFigures(s, figures)
	for name, n := range s.counters() {
		figures[name] = n - s.before[name]
	}
	at := strings.IndexAny(want, "=<")
	got, known := figures[want[:at]]
	bound := s.number(want[at+1:])
	if !known || want[at] == '=' && got != bound || want[at] == '<' && got >= bound {
		s.w.fail("want %s, have %v", want, figures)
	}
}

// addUnknownFigures adds those of what is out of reach: host ports, the LFTs that the state has, and since the last
// run began the bytes of events, and the pairs that incidents count.
func addUnknownFigures(s *story, figures map[string]int) {
	state := s.w.bridge.State
	figures["lfts"], figures["unknown"] = len(state.LFTs), 0
	figures["duplicates"] = len(projector.Duplicates(state.Topology))
	unknown := state.Status().Unknown
	if unknown != nil {
		figures["unknown"] = unknown.Hosts
	}
	add := func(size int, impact history.Impact) {
		figures["bytes"] += size
		figures["pairs-lost"] += impact.Lost
		figures["pairs-cut"] += impact.Affected + impact.Interrupted
		figures["pairs-moved"] += impact.Moved
		figures["pairs-unknown"] += impact.Unknown
	}
	add(0, history.Impact{})
	recorder := history.NewRecorder(projector.NewState())
	for i, event := range s.w.log {
		closed := recorder.Apply(event)
		if i < s.before["events"] {
			continue
		}
		add(len(event.Data), history.Impact{})
		for _, record := range closed {
			add(0, record.Measure(nil).Impact)
		}
	}
}
