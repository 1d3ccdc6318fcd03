package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// TestStories runs each file in testdata, a command a line:
//
//	fabric A:B ...           cable these nodes; or a torus of 5x5; or by default 3 leaves, 2 spines and 6 hosts
//	cut|restore PLACE        reboot|mute|stubborn|hang|mend NODE      rename NODE TEXT
//	trap NUMBER NODE TIMES                deaf        restart
//	after N COMMAND          do that once N more requests have been sent
//	run DURATION             let the manager work
//	sound                    require that the log is true and all pairs connect
//	want FIGURE=N|FIGURE<N   of the state, or of what was done since the last run began
//	said TEXT                require it among the warnings and plans
//	lid NODE                 require the LID that it had the first time
func TestStories(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.story")
	if len(files) == 0 {
		t.Fatal("there are no stories")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			s := &story{T: t, lids: map[string]events.LID{}}
			for number, line := range strings.Split(string(text), "\n") {
				if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
					s.place = fmt.Sprintf("%s:%d", file, number+1)
					s.do(words[0], words[1:])
				}
			}
		})
	}
}

type story struct {
	*testing.T
	*world
	place  string
	before map[string]int
	lids   map[string]events.LID
}

func (s *story) Fatalf(format string, args ...any) {
	s.T.Fatalf("%s: %s", s.place, fmt.Sprintf(format, args...))
}

func (s *story) do(verb string, args []string) {
	faults := map[string]sim.Fault{"mute": sim.Unresponsive, "stubborn": sim.RejectsSets, "hang": sim.Hung, "mend": sim.Healthy}
	switch verb {
	case "fabric":
		cabling := shapes.Tree2(3, 2, 2, 1)
		if len(args) == 1 && args[0] == "torus" {
			cabling = shapes.Torus([]int{5, 5}, 1)
		} else if len(args) > 0 {
			cabling = shapes.FromCables(args...)
		}
		s.world = newWorld(s, cabling, events.Auto, 1)
	case "cut", "restore":
		cables, err := s.cabling.Cables(args[0])
		s.must(err)
		s.devices.SetCut(cables, verb == "cut")
	case "reboot":
		s.devices.Node(s.node(args[0]).Node).Reboot()
	case "mute", "stubborn", "hang", "mend":
		s.devices.Node(s.node(args[0]).Node).SetFault(faults[verb])
	case "rename":
		s.devices.Node(s.node(args[0]).Node).Rename(args[1])
	case "trap":
		s.trap(events.TrapNumber(s.number(args[0])), s.lid(args[1]), s.number(args[2]))
	case "deaf":
		s.deaf = true
	case "restart":
		s.restart()
	case "after":
		s.ambushes[s.sent+s.number(args[0])] = func() { s.do(args[1], args[2:]) }
	case "run":
		d, err := time.ParseDuration(args[0])
		s.must(err)
		s.before = s.counters()
		s.run(d)
	default:
		s.check(verb, args)
	}
}

func (s *story) check(verb string, args []string) {
	switch verb {
	case "sound":
		s.requireSound()
	case "want":
		for _, wish := range args {
			s.want(wish)
		}
	case "said":
		if text := strings.Join(args, " "); !strings.Contains(s.said.String(), text) {
			s.Fatalf("%q was not said:\n%s", text, &s.said)
		}
	case "lid":
		if first, seen := s.lids[args[0]]; seen && first != s.lid(args[0]) {
			s.Fatalf("the LID was %d and is %d", first, s.lid(args[0]))
		}
		s.lids[args[0]] = s.lid(args[0])
	default:
		for _, more := range []func(string, []string) bool{s.mastery, s.multicast, s.hosts, s.partitions, s.addresses, s.health} {
			if more(verb, args) {
				return
			}
		}
		s.Fatalf("there is no command %q", verb)
	}
}

func (s *story) counters() map[string]int {
	writes := s.devices.Writes()
	return map[string]int{"ups": s.ups, "events": len(s.log), "requests": s.sent, "sets": writes.Sets, "blocks": writes.Blocks, "repressed": s.repressed}
}

func (s *story) want(wish string) {
	status := s.bridge.State.Status()
	figures := map[string]int{"hosts": status.Hosts, "switches": status.Switches, "cables": status.Cables, "silent": len(status.Unresponsive), "lanes": status.VLs}
	s.addSightFigures(figures)
	for name, n := range s.counters() {
		figures[name] = n - s.before[name]
	}
	at := strings.IndexAny(wish, "=<")
	got, known := figures[wish[:at]]
	if bound := s.number(wish[at+1:]); !known || wish[at] == '=' && got != bound || wish[at] == '<' && got >= bound {
		s.Fatalf("want %s, have %v\n%s", wish, figures, tail(s.said.String()))
	}
}

// node returns the port that has a node's address.
func (s *story) node(name string) events.PortID {
	node, err := s.cabling.Find(name)
	s.must(err)
	if node.IsSwitch() {
		return node.Ports[0].PortID
	}
	return node.Ports[1].PortID
}

// lid finds a node by the name that it has in the log.
func (s *story) lid(name string) (lid events.LID) {
	node, err := s.bridge.State.Topology.Find(name)
	s.must(err)
	for port := range node.Addressed() {
		lid = fabric.HeldLID(port).LID
	}
	return lid
}

func (s *story) number(text string) int {
	n, err := strconv.Atoi(text)
	s.must(err)
	return n
}

func (s *story) trap(number events.TrapNumber, lid events.LID, times int) {
	notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid, Port: 1}
	for range times {
		s.injected = append(s.injected, mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode())})
	}
}
