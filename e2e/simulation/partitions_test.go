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

// partitionCommands are about PKey tables, and what end ports know of the SM.
//
//	partitions TEXT          configure this partitions.conf, in which @NODE is the GUID of a node's port
//	many-partitions FIRST LAST NODE   configure partitions with those numbers, for that node
//	pkeys PLACE PKEY...      require the PKey table of a node, or of a switch's NODE:PORT; 0000 is a gap
//	pkey-count PLACE N       require that many PKeys in it
//	enforces PLACE yes|no    registered NODE TIMES
//	set-pkey NODE INDEX PKEY have the host write that into its own PKey table
//	set-sm-lid NODE LID      have the port name another SM
//	sm-lid NODE SM           require that it names this one
//	sm-sl-raised             require that some host reaches the SM on an SL above 0
//	always keyed|active      require, before each of the next SMPs, that no link is active with wrong PKeys,
//	                         or that all that are active now stay so
var partitionCommands = commands{
	"partitions": func(s *story, args []string) { configurePartitions(s, strings.Join(args, " ")) },
	"many-partitions": func(s *story, args []string) {
		var text strings.Builder
		for key := s.number(args[0]); key <= s.number(args[1]); key++ {
			fmt.Fprintf(&text, "p=%d: @%s;", key, args[2])
		}
		configurePartitions(s, text.String())
	},
	"pkeys": func(s *story, args []string) {
		table, _ := s.w.devices.Port(s.portAt(args[0])).PKeyTable()
		held := strings.Trim(fmt.Sprintf("%04x", numbers(table)), "[]")
		s.requireSame(regexp.MustCompile(`( 0000)+$`).ReplaceAllString(held, ""), strings.Join(args[1:], " "))
	},
	"pkey-count": func(s *story, args []string) {
		table, _ := s.w.devices.Port(s.portAt(args[0])).PKeyTable()
		s.requireSame(fmt.Sprint(len(pkeySet(table))), args[1])
	},
	"enforces": func(s *story, args []string) {
		_, enforced := s.w.devices.Port(s.portAt(args[0])).PKeyTable()
		s.requireSame(map[bool]string{true: "yes", false: "no"}[enforced], args[1])
	},
	"registered": func(s *story, args []string) {
		_, times := s.w.devices.Port(s.node(args[0])).Settings()
		s.requireSame(fmt.Sprint(times), args[1])
	},
	"sm-lid": func(s *story, args []string) {
		info, _ := s.w.devices.Port(s.node(args[0])).Settings()
		s.requireSame(fmt.Sprint(info.MasterSMLID), fmt.Sprint(s.lid(args[1])))
	},
	"sm-sl-raised": func(s *story, _ []string) {
		raised := func(id events.PortID) bool { return s.w.devices.Port(id).MasterSMSL() > 0 }
		if !slices.ContainsFunc(activePorts(s.w), raised) {
			s.t.Fatalf("every host reaches the manager on SL 0")
		}
	},
	"set-pkey": func(s *story, args []string) {
		key, err := strconv.ParseUint(args[2], 16, 16)
		s.must(err)
		s.w.devices.Port(s.node(args[0])).SetPKey(s.number(args[1]), events.PKey(key))
	},
	"set-sm-lid": func(s *story, args []string) {
		lid := events.LID(s.number(args[1]))
		s.w.devices.Port(s.node(args[0])).Tamper(func(info *mad.PortInfo) { info.MasterSMLID = lid })
	},
	"always": func(s *story, args []string) { requireAlways(s, args[0]) },
}

func pkeySet(table []events.PKey) []events.PKey {
	return slices.DeleteFunc(slices.Sorted(slices.Values(table)), func(key events.PKey) bool { return key == 0 })
}

func numbers(table []events.PKey) (plain []uint16) {
	for _, key := range table {
		plain = append(plain, uint16(key))
	}
	return plain
}

func activePorts(w *world) (ids []events.PortID) {
	for _, cable := range w.cables() {
		for _, id := range cable {
			info, _ := w.devices.Port(id).Settings()
			if info.State == mad.Active {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// requireSoundPartitions holds at rest, for all that the manager can reach.
func requireSoundPartitions(w *world) {
	var ids []events.PortID
	for _, node := range w.bridge.State.Topology.Sorted() {
		for _, port := range node.Ports {
			if port.Cabled() || node.IsSwitch() && port.Port == 0 {
				ids = append(ids, port.PortID)
			}
		}
	}
	requirePKeys(w, ids)
}

// requirePKeys wants an end port in its partitions and no others, and a switch's port to hold its host to them.
func requirePKeys(w *world, ids []events.PortID) {
	pkeys := w.bridge.State.PKeys()
	for _, id := range ids {
		table, enforced := w.devices.Port(id).PKeyTable()
		owner, guards := w.cabling.Port(id), w.cabling.Nodes[id.Node].IsSwitch() && id.Port > 0
		if guards {
			owner = w.cabling.Port(owner.Peer)
		}
		kind := w.cabling.Nodes[owner.Node].Kind
		want := pkeySet(pkeys.Keys(kind, owner))
		guarded := guards && kind != events.Switch && len(want) <= len(table)
		compared := (guarded || !guards) && len(want) <= len(table)
		logged := w.bridge.State.PKeyTables[id]
		truthful := !logged.Stale && slices.Equal(pkeySet(logged.Keys), pkeySet(table)) && logged.Inbound == enforced
		if !truthful && w.bridge.State.Converged() && (!guards || kind != events.Switch) {
			w.t.Fatalf("%s holds %v, but the log says %+v", w.cabling.PortName(id), pkeySet(table), logged)
		}
		if enforced != guarded || compared && !slices.Equal(pkeySet(table), want) {
			w.t.Fatalf("%s holds %v (enforced: %t) for %v", w.cabling.PortName(id), pkeySet(table), enforced, want)
		}
	}
}

func configurePartitions(s *story, text string) {
	text = regexp.MustCompile(`@[\w-]+`).ReplaceAllStringFunc(text, func(name string) string {
		return s.w.cabling.Port(s.node(name[1:])).GUID.String()
	})
	file := filepath.Join(s.dir, "partitions.conf")
	s.must(os.WriteFile(file, []byte(text), 0o600))
	partitions, _, err := formats.LoadPartitions(file)
	s.must(err)
	s.w.configure(func(config *events.Config) { config.Partitions = partitions })
}

func requireAlways(s *story, what string) {
	const requests = 2000
	before := activePorts(s.w)
	check := func() {
		now := activePorts(s.w)
		if what == "active" && !slices.Equal(now, before) {
			s.t.Fatalf("%d ports were active, and now %d are", len(before), len(now))
		} else if what == "keyed" {
			requirePKeys(s.w, now)
		}
	}
	for i := range requests {
		s.w.wire.triggers[s.w.wire.sent+1+i] = check
	}
}
