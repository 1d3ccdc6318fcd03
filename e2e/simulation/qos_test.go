package simulation

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// tablesFor gives all kinds of port a map, and a weight to just the VLs in that.
func tablesFor(sl2vl events.SL2VL) (q events.QoS) {
	tables := events.VLTables{SL2VL: sl2vl, HighLimit: 3, High: []events.VLWeight{{VL: sl2vl[0], Weight: 7}}}
	for vl := range events.VL(qos.UsualVLs) {
		if vl != sl2vl[0] && slices.Contains(sl2vl[:], vl) {
			tables.Low = append(tables.Low, events.VLWeight{VL: vl, Weight: 10 + uint8(vl)})
		}
	}
	for _, kind := range qos.Kinds {
		q.Tables = append(q.Tables, events.KindTables{Kind: kind, VLTables: tables})
	}
	return q
}

func setQoS(w *world, q events.QoS, rules ...events.QoSRule) {
	w.configure(func(config *events.Config) { config.QoS, config.QoSRules = q, rules })
}

func allOn(sl events.SL) events.QoSRule { return events.QoSRule{Level: events.QoSLevel{SL: sl}} }

// someQoS turns QoS off, or gives classes, or any map. Under LASH many of those can deadlock.
func someQoS(w *world, random *rand.Rand) {
	w.has("QoS")
	var sl2vl events.SL2VL
	switch random.IntN(5) {
	case 0:
		setQoS(w, events.QoS{})
	case 1:
		class := events.QoSClass{Name: "a", SL: events.SL(1 + random.IntN(14)), Share: 40, Partitions: []string{"p1"}}
		q, err := qos.OfClasses([]events.QoSClass{class})
		w.must(err)
		setQoS(w, q)
	case 2:
		for sl, vl := range random.Perm(qos.UsualVLs) {
			sl2vl[sl] = events.VL(vl)
		}
		setQoS(w, tablesFor(sl2vl))
	default:
		vls := 1 + random.IntN(qos.UsualVLs)
		for sl := range sl2vl {
			sl2vl[sl] = events.VL(random.IntN(vls))
		}
		setQoS(w, tablesFor(sl2vl), allOn(events.SL(random.IntN(8))))
	}
}

// wantedSL returns that of a path under what someQoS gives.
func wantedSL(state *projector.State, from, to events.PortID, key events.PKey) events.SL {
	inP1 := func(p events.Partition) bool { return p.Name == "p1" && p.Key == key.Number() }
	switch q := state.QoS.InForce; {
	case len(state.SLs) > 0:
		return state.SL(from, to)
	case len(q.Rules) > 0:
		return q.Rules[0].Level.SL
	case len(q.Classes) > 0 && slices.ContainsFunc(state.Partitions(), inP1):
		return q.Classes[1].SL
	}
	return 0
}

// requireSoundQoS holds at rest: the QoS is in force or was refused, and the devices have the one that is in force.
func requireSoundQoS(w *world) {
	state := w.router.State()
	inForce := state.QoS.InForce
	if state.QoS.Refusal != "" {
		w.has("QoS refused")
	} else if !state.Config.Observe && !inForce.Equal(projector.QoSOf(state.Config)) {
		w.fail("the QoS is neither in force nor refused")
	}
	if !inForce.On() {
		return
	}
	if state.Routing.Lanes > 1 {
		w.has("QoS with LASH's SLs")
	}
	for _, cable := range w.wired {
		for _, id := range cable {
			if port := state.Topology.Port(id); port != nil && port.Cabled() && !holdsQoS(w, id, inForce) {
				w.fail("%s lacks the tables of the QoS in force", w.cabling.PortName(id))
			}
		}
	}
}

func holdsQoS(w *world, id events.PortID, q projector.QoS) bool {
	info, _ := w.devices.Port(id).Settings()
	want := qos.Tables(q, qos.KindOf(w.cabling.Nodes[id.Node].Kind, id.Port), info.OperationalVLs.Count())
	sets, weights := w.devices.Port(id).VLs()
	for sl, vl := range want.SL2VL {
		sets[sl] ^= 1 << vl
	}
	low, high := min(len(want.Low), int(info.VLArbLowCap)), min(len(want.High), int(info.VLArbHighCap))
	for _, entry := range slices.Concat(want.Low[:low], want.High[:high]) {
		weights[entry.VL] -= int(entry.Weight)
	}
	return sets == sim.VLSets{} && weights == [16]int{} && (len(want.High) == 0 || info.VLHighLimit == want.HighLimit)
}

// atEverySet adds a check of each active port.
func atEverySet(w *world, check func(events.PortID)) {
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.AfterSet = func() {
			w.require(writeInvariants)
			for _, cable := range w.wired {
				for _, id := range cable {
					if info, _ := w.devices.Port(id).Settings(); info.State == mad.Active {
						check(id)
					}
				}
			}
		}
	})
}

func slOfPath(w *world) events.SL {
	hosts := w.hostPorts()
	return mad.DecodePathRecord(askSA(w, hosts[1], pathRequest(w, hosts[1], hosts[2]))).SL
}

func TestNoSLStarvesWhileQoSChanges(t *testing.T) {
	w := newWorld(t, shapes.Tree2(2, 2, 2, 1), events.Auto, 1)
	setQoS(w, tablesFor(events.SL2VL{0, 1}), allOn(1))
	atEverySet(w, func(id events.PortID) {
		sets, weights := w.devices.Port(id).VLs()
		for vl, weight := range weights {
			if weight == 0 && slices.ContainsFunc(sets[:], func(set uint16) bool { return set>>vl&1 != 0 }) {
				w.fail("VL %d of %s has an SL and no weight", vl, w.cabling.PortName(id))
			}
		}
	})
	w.run(time.Second)
	for sl, sl2vl := range []events.SL2VL{{2, 3}, {1, 0, 5}, {6, 6, 6, 4}} {
		setQoS(w, tablesFor(sl2vl), allOn(events.SL(sl+1)))
		w.run(time.Second)
		requireSound(w)
		if got := slOfPath(w); got != events.SL(sl+1) {
			t.Errorf("under the map %v a path has SL %d", sl2vl, got)
		}
	}
	setQoS(w, events.QoS{})
	w.run(time.Second)
	requireSound(w)
	if !w.devices.Carries(w.cabling, qos.UsualVLs) || slOfPath(w) != 0 {
		t.Error("QoS is not off")
	}
}

func TestAnSLIsHandedOutOnlyWhenAllPortsCarryIt(t *testing.T) {
	w := newWorld(t, shapes.Tree2(2, 2, 2, 1), events.Auto, 1)
	w.run(time.Second)
	recordJoins(w, events.DefaultPartition.Broadcast().MGID, events.FullMember, w.hostPorts()...)
	w.run(time.Second)
	member := w.devices.Port(w.hostPorts()[1])
	_, toldBefore := member.Settings()
	q, err := qos.OfClasses([]events.QoSClass{{Name: "ip", SL: 5, Share: 50, Partitions: []string{"Default"}}})
	w.must(err)
	groupSL := func() events.SL {
		return w.bridge.State.Multicast.Groups[events.DefaultPartition.Broadcast().MGID].Level
	}
	atEverySet(w, func(id events.PortID) {
		if (qos.InForce(w.bridge.State) != nil || groupSL() != 0) && !holdsQoS(w, id, projector.QoS{QoS: q}) {
			w.fail("%s does not carry the SL yet", w.cabling.PortName(id))
		}
	})
	setQoS(w, q)
	w.run(time.Second)
	requireSound(w)
	if _, told := member.Settings(); slOfPath(w) != 5 || groupSL() != 5 || told != toldBefore+1 {
		t.Errorf("the group has SL %d, and a member was told to join %d times", groupSL(), told-toldBefore)
	}
}

func TestAPortHasItsQoSBeforeItIsActiveWhateverTheSizeOfTheFabric(t *testing.T) {
	var sets []int
	for _, leaves := range []int{2, 6} {
		w, q := newWorld(t, shapes.Tree2(leaves, 2, 2, 1), events.Auto, 1), tablesFor(events.SL2VL{1, 2})
		setQoS(w, q)
		w.run(time.Second)
		atEverySet(w, func(id events.PortID) {
			if !holdsQoS(w, id, projector.QoS{QoS: q}) {
				w.fail("%s is active without its tables", w.cabling.PortName(id))
			}
		})
		before := w.devices.Writes().Sets
		host := w.cabling.Port(w.hostPorts()[2])
		w.devices.Node(host.Node).Reboot()
		w.run(sweep + time.Second)
		requireSound(w)
		sets = append(sets, w.devices.Writes().Sets-before)
		w.devices.Node(host.Peer.Node).Reboot()
		w.run(sweep + time.Second)
		requireSound(w)
	}
	if sets[0] == 0 || sets[0] != sets[1] {
		t.Errorf("a host's reboot takes %v Sets", sets)
	}
}

func TestLASHKeepsItsRoutesAndItsQoSWhenAMapIsRefused(t *testing.T) {
	w := newWorld(t, shapes.Torus([]int{5, 5}, 1), events.LASH, 1)
	sound := tablesFor(events.SL2VL{3, 4, 7: 5})
	setQoS(w, sound, allOn(2))
	w.run(time.Second)
	recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
	classes, err := qos.OfClasses([]events.QoSClass{{Name: "a", SL: 1, Share: 50}})
	w.must(err)
	starving := tablesFor(events.SL2VL{3, 4, 7: 5})
	starving.Tables[0].Low = starving.Tables[0].Low[:2]
	for _, c := range []struct {
		qos  events.QoS
		want string
	}{
		{tablesFor(events.SL2VL{3, 3, 7: 5}), "credit loop on VL 3 through sw"},
		{tablesFor(events.SL2VL{4, 3, 7: 5}), "credit loop"}, // safe by itself, but not on the way there
		{tablesFor(events.SL2VL{3, 4, 7: 4}), "multicast on SL 7 would share VL 4"},
		{starving, "multicast uses SL 7, but swe ports map SL 7 to VL 5, and VL 5 would starve"},
		{classes, "--engine updn"},
	} {
		setQoS(w, c.qos)
		w.run(time.Second)
		if strings.HasPrefix(c.want, "credit loop on") {
			w.restart() // after which the log has no port's tables
			w.run(time.Second)
		}
		requireSound(w)
		state := w.router.State()
		kept := state.Routing.Engine == events.LASH && state.QoS.InForce.SameTables(projector.QoS{QoS: sound})
		refusal := faultLines(faultsOf(w)...)
		if !kept || !strings.Contains(refusal, "qos_refused") || !strings.Contains(refusal, c.want) {
			t.Fatalf("want %q, have %q, on %s with %+v", c.want, refusal, state.Routing.Engine, state.QoS.InForce)
		}
	}
	w.configure(func(config *events.Config) { config.Engine = events.UpDown })
	w.run(time.Second)
	requireSound(w)
	status := w.router.State().Status()
	if status.QoSRefusal != "" || len(faultsOf(w)) > 0 || !strings.Contains(status.QoS, "a on SL 1") {
		t.Errorf("under up/down the status is %+v", status)
	}
}

func TestAutoLeavesTheSLsToQoS(t *testing.T) {
	w := newWorld(t, shapes.Torus([]int{5, 5}, 1), events.Auto, 1)
	expect := func(when string, engine events.Engine, overridden bool) {
		t.Helper()
		w.run(time.Second)
		requireSound(w)
		status := router.Status(w.router.State())
		saysSo := strings.Contains(status.QoS, "LASH overrides")
		if status.Engine != engine || saysSo != overridden || (slOfPath(w) == 5) == overridden {
			t.Fatalf("%s, a path has SL %d, and the status is %+v", when, slOfPath(w), status)
		}
	}
	w.run(time.Second)
	setQoS(w, events.QoS{}, allOn(5))
	expect("while connections have LASH's SLs", events.LASH, true)
	w.Append(w.now, 0, &events.Rebalance{})
	expect("after a rebalance", events.UpDown, false)

	w = newWorld(t, shapes.Torus([]int{5, 5}, 1), events.Auto, 1)
	classes, err := qos.OfClasses([]events.QoSClass{{Name: "a", SL: 5, Share: 50, Partitions: []string{"Default"}}})
	w.must(err)
	setQoS(w, classes)
	expect("with classes from the start", events.UpDown, false)
	w.Append(w.now, 0, &events.Rebalance{})
	expect("with classes, after a rebalance", events.UpDown, false)
}

func TestAHostThatBeginsToIgnoreSetsGetsAllOfItsQoSInTheEnd(t *testing.T) {
	for sets, whole := 1, false; !whole; sets++ {
		w := newWorld(t, shapes.Tree2(2, 1, 1, 1), events.Auto, 1)
		w.rest(time.Second)
		host, left := w.devices.Node(w.hosts[1].Node), sets
		w.devices.SetConditions(func(c *sim.Conditions) { c.AfterSet = func() { left-- } })
		w.wire.onSend = func() {
			if left == 0 {
				host.SetFault(sim.IgnoresSets)
			}
		}
		setQoS(w, tablesFor(events.SL2VL{1, 2}))
		w.rest(time.Second)
		whole, w.wire.onSend = left > 0, nil
		w.rest(sweep)
		host.SetFault(sim.Healthy)
		w.settle(recoveryLimit, requireRested)
	}
}
