package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// partitions does a story's command, if it is one of these:
//
//	partitions TEXT          configure this partitions.conf, in which @NODE is the GUID of a node's port
//	many FIRST LAST NODE     configure partitions with those numbers, for that node
//	keys PLACE KEY...        require the table of a node, or of a switch's NODE:PORT; 0000 is a gap
//	holds PLACE N            require that many keys in it
//	enforces PLACE yes|no    registered NODE TIMES
//	pkey NODE INDEX KEY      have the host write that into its own table
//	usurp NODE LID           have the port name another manager
//	manager NODE MANAGER     require that it names this one
//	raised                   require that some host reaches the manager on a level above 0
//	always keyed|active      require, before each of the next requests, that no link is active with wrong keys,
//	                         or that all that are active now stay so
func (s *story) partitions(verb string, args []string) bool {
	switch verb {
	case "partitions":
		s.configurePartitions(strings.Join(args, " "))
	case "many":
		var text strings.Builder
		for key := s.number(args[0]); key <= s.number(args[1]); key++ {
			fmt.Fprintf(&text, "p=%d: @%s;", key, args[2])
		}
		s.configurePartitions(text.String())
	case "keys":
		table, _ := s.devices.Port(s.portAt(args[0])).PKeyTable()
		held := strings.Trim(fmt.Sprintf("%04x", numbers(table)), "[]")
		s.requireSame(regexp.MustCompile(`( 0000)+$`).ReplaceAllString(held, ""), strings.Join(args[1:], " "))
	case "holds":
		table, _ := s.devices.Port(s.portAt(args[0])).PKeyTable()
		s.requireSame(fmt.Sprint(len(keySet(table))), args[1])
	case "enforces":
		_, enforced := s.devices.Port(s.portAt(args[0])).PKeyTable()
		s.requireSame(map[bool]string{true: "yes", false: "no"}[enforced], args[1])
	case "registered":
		_, times := s.devices.Port(s.node(args[0])).Settings()
		s.requireSame(fmt.Sprint(times), args[1])
	case "manager":
		info, _ := s.devices.Port(s.node(args[0])).Settings()
		s.requireSame(fmt.Sprint(info.MasterSMLID), fmt.Sprint(s.lid(args[1])))
	case "raised":
		if !slices.ContainsFunc(s.activePorts(), func(end events.PortID) bool { return s.devices.Port(end).MasterSMSL() > 0 }) {
			s.Fatalf("every host reaches the manager on level 0")
		}
	case "pkey":
		key, err := strconv.ParseUint(args[2], 16, 16)
		s.must(err)
		s.devices.Port(s.node(args[0])).SetPKey(s.number(args[1]), events.PKey(key))
	case "usurp":
		s.devices.Port(s.node(args[0])).Tamper(func(info *mad.PortInfo) { info.MasterSMLID = events.LID(s.number(args[1])) })
	case "always":
		s.always(args[0])
	default:
		return s.preflight(verb, args)
	}
	return true
}

func (s *story) requireSame(have, want string) {
	if have != want {
		s.Fatalf("want %s, have %s", want, have)
	}
}

func (s *story) portAt(place string) events.PortID {
	name, port, given := strings.Cut(place, ":")
	end := s.node(name)
	if given {
		end.Port = events.Port(s.number(port))
	}
	return end
}

func (s *story) configurePartitions(text string) {
	text = regexp.MustCompile(`@[\w-]+`).ReplaceAllStringFunc(text, func(name string) string {
		return s.cabling.Port(s.node(name[1:])).GUID.String()
	})
	file := filepath.Join(s.TempDir(), "partitions.conf")
	s.must(os.WriteFile(file, []byte(text), 0o600))
	partitions, _, err := formats.LoadPartitions(file)
	s.must(err)
	s.configure(func(config *events.Config) { config.Partitions = partitions })
}

func (s *story) always(what string) {
	const requests = 2000
	before := s.activePorts()
	check := func() {
		now := s.activePorts()
		if what == "active" && !slices.Equal(now, before) {
			s.Fatalf("%d ports were active, and now %d are", len(before), len(now))
		} else if what == "keyed" {
			s.requireKeyed(now)
		}
	}
	for i := range requests {
		s.ambushes[s.sent+1+i] = check
	}
}

func (w *world) activePorts() (ends []events.PortID) {
	for _, cable := range w.cables() {
		for _, end := range cable {
			if info, _ := w.devices.Port(end).Settings(); info.State == mad.Active {
				ends = append(ends, end)
			}
		}
	}
	return ends
}

// requireSoundPartitions holds at rest, for all that the manager can reach.
func (w *world) requireSoundPartitions() {
	var ends []events.PortID
	for _, node := range w.bridge.State.Topology.Sorted() {
		for _, port := range node.Ports {
			if port.Cabled() || node.IsSwitch() && port.Port == 0 {
				ends = append(ends, port.PortID)
			}
		}
	}
	w.requireKeyed(ends)
}

// requireKeyed wants an end port in its partitions and no others, and a switch's port to hold its host to them.
func (w *world) requireKeyed(ends []events.PortID) {
	ring := w.bridge.State.PKeys()
	for _, end := range ends {
		table, enforced := w.devices.Port(end).PKeyTable()
		owner, guards := w.cabling.Port(end), w.cabling.Nodes[end.Node].IsSwitch() && end.Port > 0
		if guards {
			owner = w.cabling.Port(owner.Peer)
		}
		kind := w.cabling.Nodes[owner.Node].Kind
		want := keySet(ring.Keys(kind, owner))
		guarded := guards && kind != events.Switch && len(want) <= len(table)
		if enforced != guarded || (guarded || !guards) && len(want) <= len(table) && !slices.Equal(keySet(table), want) {
			w.t.Fatalf("%s holds %v (enforced: %t) for %v", w.cabling.PortName(end), keySet(table), enforced, want)
		}
	}
}

func keySet(table []events.PKey) []events.PKey {
	return slices.DeleteFunc(slices.Sorted(slices.Values(table)), func(key events.PKey) bool { return key == 0 })
}

func numbers(table []events.PKey) (plain []uint16) {
	for _, key := range table {
		plain = append(plain, uint16(key))
	}
	return plain
}
