package simulation

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// healthCommands are about bad links, traps and incidents.
//
//	policy FAILURES WITHIN HOLD     configure quarantines
//	flap PLACE TIMES                cut and restore, and let the manager work after each
//	release PLACE                   as an operator does; so too drain PLACE
//	quarantined N                   require so many quarantined cables
//	used|unused PLACE               require that some pair's path crosses it, or that none does
//	counting EVERY                  restart with readings of the error counters
//	errors PLACE COUNTER N          make a port count them, until reset-counters PLACE
//	narrow PLACE WIDTH              start a link again with that width
//	storm NUMBER NODE DURATION      work through ten such traps each millisecond
//	wrong-key NODE                  send trap 256, and require that its key stays out of the log
//	listed N TEXT                   require so many incidents with this text, of those listed without --all
//	recorded N TEXT                 and of all
var healthCommands = commands{
	"used":     requireUsed(true),
	"unused":   requireUsed(false),
	"listed":   func(s *story, args []string) { requireIncidents(s, history.Filter{}, args) },
	"recorded": func(s *story, args []string) { requireIncidents(s, history.Filter{All: true}, args) },
	"policy": func(s *story, args []string) {
		s.w.configure(func(config *events.Config) {
			failures := s.number(args[0])
			config.Flaps = events.FlapPolicy{Failures: failures, Within: s.duration(args[1]), Hold: s.duration(args[2])}
		})
	},
	"flap": func(s *story, args []string) {
		for turn := range 2 * s.number(args[1]) {
			s.do([]string{"cut", "restore"}[turn%2], args[:1])
			s.w.run(time.Second)
		}
	},
	"release": func(s *story, args []string) {
		cables, err := history.QuarantinedAt(s.w.router.State(), s.w.cabling, args[0])
		s.must(err)
		s.w.Append(s.w.now, 0, &events.Release{Place: args[0], Cables: cables})
	},
	"drain": func(s *story, args []string) {
		s.w.Append(s.w.now, 0, &events.Drain{Place: args[0], Ends: s.portsAt(args[0])})
	},
	"quarantined": func(s *story, args []string) {
		held := s.w.replayed().Status().Quarantined
		if len(held) != s.number(args[0]) {
			s.t.Fatalf("quarantined are %q", held)
		}
	},
	"counting": func(s *story, args []string) {
		s.w.counting = s.duration(args[0])
		s.w.restart()
	},
	"errors": func(s *story, args []string) {
		s.w.devices.Port(s.portsAt(args[0])[0]).AddErrors(events.Counter(args[1]), uint16(s.number(args[2])))
	},
	"reset-counters": func(s *story, args []string) {
		s.w.devices.Port(s.portsAt(args[0])[0]).ResetCounters()
	},
	"narrow": func(s *story, args []string) {
		cables, err := s.w.cabling.Cables(args[0])
		s.must(err)
		s.w.devices.Retrain(cables[0], events.Width(s.number(args[1])))
	},
	"storm": func(s *story, args []string) {
		trapStorm(s, events.TrapNumber(s.number(args[0])), s.lid(args[1]), s.duration(args[2]))
	},
	"wrong-key": func(s *story, args []string) { sendWrongKeyTrap(s, s.lid(args[0])) },
}

func requireUsed(used bool) command {
	return func(s *story, args []string) {
		pairs := history.Carried(s.w.replayed(), s.portsAt(args[0]))
		if pairs > 0 != used {
			s.t.Fatalf("it carries %d pairs", pairs)
		}
	}
}

// trapStorm gives the manager a turn after each trap, as one that is quicker than the storm would have.
func trapStorm(s *story, number events.TrapNumber, lid events.LID, d time.Duration) {
	const gap = 100 * time.Microsecond
	s.before = s.counters()
	for range d / gap {
		next := s.w.now.Add(gap)
		injectTraps(s, number, lid, 1)
		s.must(s.w.bridge.Step())
		s.w.now = slices.MaxFunc([]time.Time{s.w.now, next}, time.Time.Compare)
	}
}

func sendWrongKeyTrap(s *story, lid events.LID) {
	const keyAt = 24
	key := []byte("a secret")
	injectTraps(s, events.TrapWrongKey, lid, 1)
	copy(s.w.wire.injected[len(s.w.wire.injected)-1].Data()[keyAt:], key)
	s.w.run(2 * time.Second)
	traps, ok := s.w.log[len(s.w.log)-1].Body.(*events.Traps)
	logged := ok && mad.DecodeNotice((*mad.Data)(traps.Traps[0].Raw)).Number == events.TrapWrongKey
	if !logged || bytes.Contains(traps.Traps[0].Raw, key) {
		s.t.Fatalf("the last event is %s", s.w.log[len(s.w.log)-1].Data)
	}
}

func requireIncidents(s *story, filter history.Filter, args []string) {
	want, text := s.number(args[0]), strings.Join(args[1:], " ")
	recorder, all, found := history.NewRecorder(projector.NewState()), "", 0
	for _, event := range s.w.log {
		for _, record := range recorder.Apply(event) {
			incident := record.Measure(nil)
			if filter.Admits(incident) {
				line := fmt.Sprintf("%s; cut off %d for %s", incident.Summary, incident.Affected, incident.Lasted())
				all += line + "\n"
				if strings.Contains(line, text) {
					found++
				}
			}
		}
	}
	if found != want {
		s.t.Fatalf("%d incidents say %q:\n%s", found, text, all)
	}
}
