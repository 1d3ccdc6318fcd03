package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A trial does one thing to a whole fabric at rest. With nothing else going wrong, more can be required of the
// manager than that it is safe and recovers in the end.
type trial func(w *world, random *rand.Rand)

var trials = []trial{
	slowSwitchIsServed, upOnlyAfterTraining, bystandersAreLeftAlone, cutHealsBesideAHungSwitch, sweepsFindNothing,
	swapKeepsAddresses, errorsStayInBudget,
}

// sweepsFindNothing lasts long enough for the light sweeps to read a dozen switches in full.
func sweepsFindNothing(w *world, _ *rand.Rand) {
	w.hostsAsk = false
	w.rest(time.Second)
	blocks, observed := w.devices.Writes().Blocks, w.router.State().LastObservation()
	w.rest(12 * sweep)
	if w.devices.Writes().Blocks > blocks || w.router.State().LastObservation() > observed {
		w.fail("nothing changed, and yet a sweep found something")
	}
}

func slowSwitchIsServed(w *world, random *rand.Rand) {
	node := w.devices.Node(pick(random, otherSwitches(w)).GUID)
	// The retries of a slow switch's SMPs would fill any buffer.
	w.devices.SetConditions(func(c *sim.Conditions) { c.VL15Buffer = 0 })
	node.SetDelay(pick(random, []time.Duration{250 * time.Millisecond, 600 * time.Millisecond}))
	pick(random, []func(){node.Reboot, w.restart, func() { w.Append(w.now, 0, &events.Sweep{}) }})()
	w.rest(30 * time.Second)
	w.hostsAsk = false // so that the last join has reached the MFTs
	w.settle(4*time.Minute*time.Duration(1+len(w.hosts)/100), requireRested)
	node.SetDelay(0)
}

func upOnlyAfterTraining(w *world, random *rand.Rand) {
	w.devices.SetConditions(func(c *sim.Conditions) { c.Training = time.Duration(1+random.IntN(8)) * time.Second })
	powerCycle(w)
	if random.IntN(2) == 0 {
		w.restart()
	}
	ups := w.ups
	w.onUp = func() {
		for _, cable := range w.cables() {
			info, _ := w.devices.Port(cable[0]).Settings()
			if info.State != mad.Active {
				w.fail("SUBNET UP, but %s is in state %d", w.cabling.CableName(cable), info.State)
			}
		}
	}
	w.settle(30*time.Second, func(w *world) {
		if w.ups == ups {
			w.fail("there was no SUBNET UP")
		}
	})
	w.onUp = nil
}

func bystandersAreLeftAlone(w *world, random *rand.Rand) {
	group, hosts := someGroup(0), w.hostPorts()
	recordJoins(w, group, events.FullMember, hosts...)
	w.run(time.Second)
	away := pick(random, [][]fabric.Cable{nil, managersCables(w), {pick(random, w.cables())}})
	for _, cable := range away {
		withdrawReplacement(w, cable[0].Node)
		withdrawReplacement(w, cable[1].Node)
	}
	bystanders := joinedWithout(w, hosts, away)
	told := map[events.PortID]int{}
	for _, id := range bystanders {
		_, told[id] = w.devices.Port(id).Settings()
	}
	w.devices.SetCut(away, true)
	w.rest(time.Duration(random.IntN(15)) * time.Second)
	if away == nil {
		w.restart()
	}
	w.devices.SetCut(away, false)
	w.rest(15 * time.Second)
	for _, id := range bystanders {
		_, times := w.devices.Port(id).Settings()
		member := w.bridge.State.Multicast.Groups[group].Members[id].Receives()
		if times > told[id] || !member {
			w.fail("while %v was away, %s was told to register again %d times; it is still a member: %t",
				away, w.cabling.PortName(id), times-told[id], member)
		}
	}
}

func managersCables(w *world) []fabric.Cable {
	origin := w.cabling.Port(w.cabling.Origin)
	if !origin.Cabled() {
		return nil
	}
	return []fabric.Cable{fabric.CableAt(origin)}
}

// joinedWithout returns the hosts that keep their own cables, and with those their way to the manager's switch.
func joinedWithout(w *world, hosts []events.PortID, away []fabric.Cable) []events.PortID {
	rest := w.cabling.Clone()
	if !slices.Equal(away, managersCables(w)) {
		rest.Observe(rest.Severing(away))
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(id events.PortID) bool {
		port := rest.Port(id)
		return port == nil || !port.Cabled() || slices.Contains(away, fabric.CableAt(port))
	})
}

func cutHealsBesideAHungSwitch(w *world, random *rand.Rand) {
	hung := pick(random, otherSwitches(w))
	setNodeFault(w, hung, sim.Unresponsive)
	w.rest(time.Duration(random.IntN(25)) * time.Second)
	w.run(time.Duration(random.IntN(1000)) * time.Millisecond)
	cable := pick(random, w.cables())
	w.devices.SetCut([]fabric.Cable{cable}, true)
	var hosts []events.PortID // by the switch ports that they are on
	reachable := w.devices.SMPort.Reachable(w.wired)
	for _, id := range w.hosts {
		if reachable[fabric.CableAt(w.cabling.Port(id))] {
			hosts = append(hosts, w.cabling.Port(id).Peer)
		}
	}
	// A trap follows the LFTs, so the cut may lose both. The next sweep then finds it.
	traps, limit := w.wire.repressed, w.now.Add(sweep+healLimit)
	for checked := -1; ; w.step(1) {
		if w.wire.repressed > traps && limit.After(w.now.Add(healLimit)) {
			limit = w.now.Add(healLimit)
		}
		if w.now.After(limit) {
			w.fail("the cut of %s has not healed beside %s", w.cabling.CableName(cable), hung.Name())
		}
		if checked != w.devices.Writes().Sets && allConnect(w, hosts) {
			break
		}
		checked = w.devices.Writes().Sets
	}
	setNodeFault(w, hung, sim.Healthy)
}

func allConnect(w *world, hosts []events.PortID) bool {
	w.plane.update()
	for _, from := range hosts {
		for _, to := range hosts {
			if from != to && !w.plane.delivers(from, to) {
				return false
			}
		}
	}
	return true
}

// healLimit allows for two SMPs that time out with all their retries: one under way, and one to the hung switch.
const healLimit = 2 * time.Second

func otherSwitches(w *world) []*fabric.Node {
	return slices.DeleteFunc(w.cabling.Sorted(), func(node *fabric.Node) bool {
		return !node.IsSwitch() || node.GUID == w.cabling.Origin.Node
	})
}
