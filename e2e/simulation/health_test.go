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

// health does a story's command, if it is one of these:
//
//	policy FAILURES WITHIN HOLD     configure quarantines
//	flap PLACE TIMES                cut and restore, and let the manager work after each
//	release PLACE                   as an operator does; so too drain PLACE
//	held N                          require so many quarantined cables
//	used|unused PLACE               require that some pair's path crosses it, or that none does
//	counting EVERY                  restart with readings of the error counters
//	errors PLACE COUNTER N          make a port count them; wipe PLACE resets its counters
//	narrow PLACE WIDTH              start a link again with that width
//	storm NUMBER NODE DURATION      work through ten such traps each millisecond
//	wrong-key NODE                  send trap 256, and require that its key stays out of the log
//	listed N TEXT                   require so many incidents with this text, of those listed without --all
//	recorded N TEXT                 and of all
func (s *story) health(verb string, args []string) bool {
	switch verb {
	case "policy":
		s.configure(func(config *events.Config) {
			config.Flaps = events.FlapPolicy{Failures: s.number(args[0]), Within: s.span(args[1]), Hold: s.span(args[2])}
		})
	case "flap":
		for turn := range 2 * s.number(args[1]) {
			s.do([]string{"cut", "restore"}[turn%2], args[:1])
			s.run(time.Second)
		}
	case "release":
		cables, err := history.QuarantinedAt(s.router.State(), s.cabling, args[0])
		s.must(err)
		s.Append(s.now, 0, &events.Release{Place: args[0], Cables: cables})
	case "drain":
		s.Append(s.now, 0, &events.Drain{Place: args[0], Ends: s.portsAt(args[0])})
	case "held":
		if held := s.replayed().Status().Quarantined; len(held) != s.number(args[0]) {
			s.Fatalf("quarantined are %q", held)
		}
	case "used", "unused":
		if pairs := history.Carried(s.replayed(), s.portsAt(args[0])); pairs > 0 != (verb == "used") {
			s.Fatalf("it carries %d pairs", pairs)
		}
	case "counting":
		s.counting = s.span(args[0])
		s.restart()
	case "errors":
		s.devices.Port(s.portsAt(args[0])[0]).AddErrors(events.Counter(args[1]), uint16(s.number(args[2])))
	case "wipe":
		s.devices.Port(s.portsAt(args[0])[0]).ResetCounters()
	case "narrow":
		cables, err := s.cabling.Cables(args[0])
		s.must(err)
		s.devices.Retrain(cables[0], events.Width(s.number(args[1])))
	case "storm":
		s.storm(events.TrapNumber(s.number(args[0])), s.lid(args[1]), s.span(args[2]))
	case "wrong-key":
		s.wrongKey(s.lid(args[0]))
	case "listed", "recorded":
		s.requireIncidents(history.Filter{All: verb == "recorded"}, s.number(args[0]), strings.Join(args[1:], " "))
	default:
		return false
	}
	return true
}

func (s *story) span(text string) time.Duration {
	d, err := time.ParseDuration(text)
	s.must(err)
	return d
}

func (s *story) portsAt(place string) []events.PortID {
	ends, err := s.devices.Ports(place)
	s.must(err)
	return ends
}

// storm gives the manager a turn after each trap, as one that is quicker than the storm would have.
func (s *story) storm(number events.TrapNumber, lid events.LID, d time.Duration) {
	const gap = 100 * time.Microsecond
	s.before = s.counters()
	for range d / gap {
		next := s.now.Add(gap)
		s.trap(number, lid, 1)
		s.must(s.bridge.Step())
		s.now = slices.MaxFunc([]time.Time{s.now, next}, time.Time.Compare)
	}
}

func (s *story) wrongKey(lid events.LID) {
	const keyAt = 24
	key := []byte("a secret")
	s.trap(events.TrapWrongKey, lid, 1)
	copy(s.injected[len(s.injected)-1].Data()[keyAt:], key)
	s.run(2 * time.Second)
	traps, ok := s.log[len(s.log)-1].Body.(*events.Traps)
	if !ok || mad.DecodeNotice((*mad.Data)(traps.Traps[0].Raw)).Number != events.TrapWrongKey || bytes.Contains(traps.Traps[0].Raw, key) {
		s.Fatalf("the last event is %s", s.log[len(s.log)-1].Data)
	}
}

func (s *story) requireIncidents(filter history.Filter, want int, text string) {
	chronicle, all, found := history.NewRecorder(projector.NewState()), "", 0
	for _, event := range s.log {
		for _, record := range chronicle.Apply(event) {
			if incident := record.Measure(nil); filter.Admits(incident) {
				line := fmt.Sprintf("%s; cut off %d for %s", incident.Summary, incident.Affected, incident.Lasted())
				all += line + "\n"
				if strings.Contains(line, text) {
					found++
				}
			}
		}
	}
	if found != want {
		s.Fatalf("%d incidents say %q:\n%s", found, text, all)
	}
}
