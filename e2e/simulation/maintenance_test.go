package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// maintenanceCommands are an operator's work on ports and nodes.
//
//	port ACTION PLACE [force]          as the command does, but with no preview
//	port-refused ACTION PLACE TEXT     require that the command would be refused with this text
//	ibportstate disable|enable PORT    as somebody else does
//	disabled [PORT...]                 require that just these ports are disabled in the devices
//	undrain PLACE...
//	swap NODE GUID                     put another device in its place
//	replace NODE [GUID]                ask for that: for the last swap, or ahead of one
//	seamless on|off                    meanwhile, require after every Set that all pairs connect
//	link-downs PORT N                  require that the log has seen its link fall so often
//	crash-after-set                    end the manager as soon as it has sent its next Set
//	step-until-port-plan               stop as soon as the latest plan is one that writes ports
//	erring PORT N                      have it count errors until they have been reported so often
//	fault TEXT                         require it among the faults
var maintenanceCommands = commands{
	"crash-after-set": func(s *story, _ []string) {
		s.w.devices.SetConditions(func(c *sim.Conditions) {
			usual := c.AfterSet
			c.AfterSet = func() {
				c.AfterSet = usual
				s.w.crashFor(0)
			}
		})
	},
	"step-until-port-plan": func(s *story, _ []string) {
		for end := s.w.now.Add(sweep); len(s.w.router.State().Plan.Ports) == 0; s.w.step(1) {
			if s.w.now.After(end) {
				s.t.Fatalf("no plan writes a port")
			}
		}
	},
	"erring": func(s *story, args []string) {
		for range s.number(args[1]) {
			s.w.devices.Port(s.portAt(args[0])).AddErrors(events.SymbolErrors, 100)
			s.w.rest(10 * time.Second)
		}
	},
	"fault": func(s *story, args []string) {
		if lines := faultLines(faultsOf(s.w)...); !strings.Contains(lines, args[0]) {
			s.t.Fatalf("the faults are:\n%s", lines)
		}
	},
	"port": func(s *story, args []string) {
		s.w.Append(s.w.now, 0, portChange(s, args[0], args[1], len(args) > 2))
	},
	"port-refused": func(s *story, args []string) {
		_, err := whatif.PreviewPorts(s.w.replayed(), portChange(s, args[0], args[1], false))
		if !strings.Contains(fmt.Sprint(err), args[2]) {
			s.t.Fatalf("the answer is %v", err)
		}
	},
	"ibportstate": func(s *story, args []string) {
		s.w.devices.Port(s.portAt(args[1])).SetDisabled(args[0] == "disable")
	},
	"disabled": func(s *story, args []string) {
		var names []string
		for _, id := range disabledPorts(s.w) {
			names = append(names, s.w.cabling.PortName(id))
		}
		slices.Sort(names)
		s.requireSame(fmt.Sprint(names), fmt.Sprint(args))
	},
	"undrain": func(s *story, args []string) {
		asked, err := history.UndrainOf(s.w.router.State(), s.w.cabling, args)
		s.must(err)
		s.w.Append(s.w.now, 0, asked)
	},
	"swap": func(s *story, args []string) {
		swap(s.w, sim.Swap{Old: s.node(args[0]).Node, New: events.GUID(s.unsigned(args[1]))})
	},
	"replace": func(s *story, args []string) {
		guid := s.node(args[0]).Node
		asked := &events.Replace{Old: s.w.router.State().Troubles.Lost.Successors[guid].Old.GUID, New: guid}
		if len(args) > 1 {
			asked = &events.Replace{Old: guid, New: events.GUID(s.unsigned(args[1]))}
		}
		s.w.Append(s.w.now, 0, asked)
	},
	"seamless": func(s *story, args []string) { s.w.seamless = args[0] == "on" },
	"link-downs": func(s *story, args []string) {
		downs, id := 0, s.portAt(args[0])
		fell := func(port events.PortStatus) bool { return port.PortID == id && port.State != events.Active }
		for _, event := range s.w.log {
			seen, ok := event.Body.(*events.Observation)
			if ok && len(seen.Nodes) < len(s.w.cabling.Nodes) && slices.ContainsFunc(seen.Ports, fell) {
				downs++
			}
		}
		s.requireSame(fmt.Sprint(downs), args[1])
	},
}

func portChange(s *story, action, place string, force bool) *events.PortChange {
	ports, err := whatif.PortsToWrite(s.w.router.State(), s.w.cabling, place, events.PortAction(action))
	s.must(err)
	return &events.PortChange{Place: place, Action: events.PortAction(action), Ports: ports, Force: force}
}

func disabledPorts(w *world) (ids []events.PortID) {
	for _, cable := range w.wired {
		for _, id := range cable {
			if info, _ := w.devices.Port(id).Settings(); info.PhysicalState == mad.Disabled {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// swap changes the devices, and all that the world knows of them.
func swap(w *world, s sim.Swap) {
	s.CarryOut(w.devices)
	s.Recable(w.cabling)
	w.wired, w.hosts, w.plane = nil, nil, newDataPlane(w.devices, w.cabling)
	w.listCabling()
	w.waits = waits{plane: w.plane}
	if w.tenants != nil {
		for i, id := range w.tenants.hosts {
			if id.Node == s.Old {
				w.tenants.hosts[i].Node = s.New
			}
		}
	}
}

// swapKeepsAddresses swaps a node while the manager is killed now and then, with the command before or after.
func swapKeepsAddresses(w *world, random *rand.Rand) {
	node := someNode(w, random)
	if hasManager(w, node) || w.cabling.Port(w.at).Peer.Node == node.GUID {
		return
	}
	w.has("a swapped " + roleOf(w, node))
	withdrawReplacement(w, node.GUID)
	asked := &events.Replace{Old: node.GUID, New: events.GUID(random.Uint64()>>2) &^ 0xff}
	addresses := func() (all []string) {
		for port := range node.Addressed() {
			info, _ := w.devices.Port(port.PortID).Settings()
			pkeys, _ := w.devices.Port(port.PortID).PKeyTable()
			pkeys = slices.DeleteFunc(pkeys, func(key events.PKey) bool { return key.Number() == 0 })
			all = append(all, fmt.Sprint(info.LID, slices.Sorted(slices.Values(pkeys))))
		}
		return all
	}
	before, steps := addresses(), []func(){
		func() { w.Append(w.now, 0, asked) },
		func() { swap(w, sim.Swap{Old: asked.Old, New: asked.New}); watchSAs(w, random) },
	}
	if random.IntN(2) == 0 {
		slices.Reverse(steps)
	}
	w.crashChance = pick(random, []float64{0, 0.1})
	for _, step := range steps {
		step()
		w.step(random.IntN(8))
		w.rest(pick(random, []time.Duration{0, sweep}))
	}
	requireRecovery(w, random)
	if after := addresses(); !slices.Equal(before, after) {
		w.fail("%s had the LIDs and PKeys %v, and its replacement has %v", node.Name(), before, after)
	}
}

// withdrawReplacement is for a trial that takes a node away and expects LIDs to stay. A replacement that still waits
// for it to leave would rightly give its LID to another.
func withdrawReplacement(w *world, old events.GUID) {
	for _, earlier := range slices.Clone(w.router.State().Maintenance.Replacements) {
		if earlier.Done == 0 && earlier.Old == old {
			w.Append(w.now, 0, &events.Replace{Old: earlier.Old, New: earlier.New, Undo: true})
		}
	}
}

// errorsStayInBudget has some cables keep making errors, and then changes the fabric around their quarantines.
func errorsStayInBudget(w *world, random *rand.Rand) {
	w.configure(func(config *events.Config) {
		config.Flaps = events.FlapPolicy{Failures: 10, Within: time.Minute, Hold: time.Hour}
	})
	w.counting, w.hostsAsk = sweep/2, false
	w.restart()
	w.rest(sweep)
	erring := someOf(random, w.cables())
	erring = erring[max(0, len(erring)-12):]
	for range projector.ErrorReports {
		for _, cable := range erring {
			w.devices.Port(cable[random.IntN(2)]).AddErrors(events.SymbolErrors, 100)
		}
		w.rest(sweep)
	}
	spent, most := projector.ErrorBudget(w.router.State())
	if spent > most {
		w.fail("%d cables are quarantined for errors, and the budget is %d", spent, most)
	}
	if spent > 0 {
		w.has("a quarantine for errors")
	}
	w.counting = 0
	w.restart()
	requireRecovery(w, random)
	makeChanges(w, random)
}

// requireSeamless holds after every Set while the world is told so: the devices connect all hosts.
func requireSeamless(w *world) {
	if !w.seamless {
		return
	}
	w.plane.update()
	for _, from := range w.hosts {
		for _, to := range w.hosts {
			if !w.plane.delivers(w.cabling.Port(from).Peer, w.cabling.Port(to).Peer) {
				w.fail("%s does not reach %s", w.cabling.PortName(from), w.cabling.PortName(to))
			}
		}
	}
}

// changeAPort asks what the command would, but spares the rehearsal: the router must hold back what is unsafe itself.
func changeAPort(w *world, random *rand.Rand) {
	action := pick(random, []events.PortAction{events.DisablePort, events.DisablePort, events.ResetPort})
	place := pick(random, w.cables())[random.IntN(2)].String()
	ports, err := whatif.PortsToWrite(w.router.State(), w.cabling, place, action)
	if err == nil {
		w.has("port " + string(action))
		w.Append(w.now, 0, &events.PortChange{Action: action, Ports: ports, Force: random.IntN(4) == 0})
	}
}

func enablePorts(w *world, _ *rand.Rand) {
	ports := w.router.State().Maintenance.Ports.Sorted()
	if len(ports) > 0 {
		w.Append(w.now, 0, &events.PortChange{Action: events.EnablePort, Ports: ports})
	}
}

// restorePorts also enables by hand, since a port may have been left out of the manager's reach.
func restorePorts(w *world, random *rand.Rand) {
	enablePorts(w, random)
	for _, id := range disabledPorts(w) {
		w.devices.Port(id).SetDisabled(false)
	}
}

// replaceANode has any node inherit from one that is away, or else from any other, which may leave later.
func replaceANode(w *world, random *rand.Rand) {
	old := someNode(w, random)
	if lost := slices.Sorted(maps.Keys(w.router.State().Troubles.Lost.Nodes)); len(lost) > 0 {
		old = w.cabling.Nodes[pick(random, lost)]
	}
	heirs := slices.DeleteFunc(w.cabling.Sorted(), func(n *fabric.Node) bool { return n.Kind != old.Kind })
	w.has("replace")
	w.Append(w.now, 0, &events.Replace{Old: old.GUID, New: pick(random, heirs).GUID})
}

// withoutHostsAt returns a fabric in which a switch only forwards.
func withoutHostsAt(t *fabric.Topology, name string) *fabric.Topology {
	node, _ := t.Find(name)
	for i, port := range node.Ports {
		if host := t.Nodes[port.Peer.Node]; host != nil && host.IsHost() {
			delete(t.Nodes, host.GUID)
			node.Ports[i] = events.PortStatus{PortID: port.PortID}
		}
	}
	return t
}

// TestReplacingADrainedSpine ends on the LFTs and SLs from before the drain, and cuts no pair off after any Set.
func TestReplacingADrainedSpine(t *testing.T) {
	small := withoutHostsAt(shapes.Torus([]int{4, 4}, 1), "sw1-2")
	for _, c := range []struct {
		name, spine string
		engine      events.Engine
		cabling     *fabric.Topology
	}{
		{"two levels", "spine0", events.Auto, shapes.Tree2(4, 3, 3, 2)},
		{"three levels", "core0-1", events.Auto, shapes.Shuffle(shapes.Tree3(3, 2), 1)},
		{"the middle level", "agg1-0", events.UpDown, shapes.Shuffle(shapes.Tree3(3, 2), 2)},
		{"a damaged tree", "spine2", events.Auto, shapes.Shuffle(shapes.Cut(shapes.Tree2(5, 4, 3, 1), 2, 1), 3)},
		{"a torus", "sw2-2", events.LASH, withoutHostsAt(shapes.Torus([]int{5, 5}, 1), "sw2-2")},
		{"a shuffled torus", "sw1-2", events.LASH, shapes.Shuffle(small, 4)},
	} {
		for i, steps := range []string{"replace swap", "swap replace", "cut restart replace swap restore restart"} {
			t.Run(c.name+": "+steps, func(t *testing.T) {
				guid := []events.GUID{1 << 62, 0x100, 0x200}[i] // it sorts elsewhere than the old one
				replaceSpine(newWorld(t, c.cabling.Clone(), c.engine, 1), c.spine, guid, strings.Fields(steps))
			})
		}
	}
}

func replaceSpine(w *world, name string, guid events.GUID, steps []string) {
	s := newStory(w.t, "")
	s.w = w
	w.rest(time.Second)
	before, old := w.replayed(), s.node(name).Node
	if history.Carried(before, s.portsAt(name)) == 0 {
		w.fail("%s carries nothing", name)
	}
	drain, err := history.DrainOf(before, []string{name}, false)
	s.must(err)
	w.seamless = true
	w.Append(w.now, 0, drain)
	for _, step := range append(steps, "undrain") {
		w.rest(time.Second)
		switch step {
		case "replace":
			w.Append(w.now, 0, &events.Replace{Old: old, New: guid})
		case "swap":
			swap(w, sim.Swap{Old: old, New: guid})
		default:
			s.do(step, []string{name})
		}
		requireSeamless(w)
	}
	w.rest(time.Second)
	requireSound(w)
	_, lfts := w.devices.Traffic()
	before.LFTs[guid] = before.LFTs[old]
	for _, now := range w.cabling.SwitchGUIDs() {
		if diff := before.LFTs[now].Diff(lfts[now]); len(diff) > 0 {
			w.fail("%s has other entries than before: %v", w.cabling.Name(now), diff)
		}
	}
	for _, from := range w.hosts {
		for _, to := range w.hosts {
			if w.router.State().SL(from, to) != before.SL(from, to) {
				w.fail("%v has another SL to %v", from, to)
			}
		}
	}
}
