package simulation

import (
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// requireSoundVLs holds at rest: ports have the VL tables that the log says, and all have some if the routes need them.
func requireSoundVLs(w *world) {
	state := w.bridge.State
	for _, cable := range w.cables() {
		for _, id := range cable {
			port, tables := state.Topology.Port(id), state.VLs[id]
			switch {
			case port == nil || !port.Cabled():
			case tables == nil && state.Routing.MapsVLs():
				w.fail("the log has no VL tables for %s", state.Topology.PortName(id))
			case tables != nil && !w.devices.HoldsVLs(id, tables):
				w.fail("%s holds other VL tables than the log says", state.Topology.PortName(id))
			}
		}
	}
}

// A link turns out to have fewer VLs, so that LASH's routes take all that are left.
func TestMulticastOutlivesTheLossOfItsVL(t *testing.T) {
	for name, c := range map[string]struct {
		cabling *fabric.Topology
		vls     mad.VLCode
		engine  events.Engine
	}{
		"a torus with 2":      {shapes.Torus([]int{5, 5}, 1), 2, events.LASH},
		"the same, on auto":   {shapes.Torus([]int{5, 5}, 1), 2, events.Auto},
		"a small one, with 1": {shapes.Torus([]int{4, 4}, 1), 1, events.LASH},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.cabling, c.engine, 1)
			w.run(time.Second)
			recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
			w.run(time.Second)
			cable := w.cables()[3]
			for _, id := range cable {
				w.devices.Port(id).Tamper(func(info *mad.PortInfo) { info.OperationalVLs, info.VLCap = c.vls, c.vls })
			}
			w.restart()
			w.run(5 * time.Second)
			requireSound(w)
		})
	}
}

// The entries for a LID lead to where it was, and on the SLs to where it is going they can close a credit loop.
func TestALIDPassesToARunningHostWithNoCreditLoop(t *testing.T) {
	for name, engines := range map[string][2]events.Engine{
		"under LASH":    {events.LASH, events.LASH},
		"leaving LASH":  {events.LASH, events.UpDown},
		"entering LASH": {events.UpDown, events.LASH},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, shapes.Torus([]int{5, 5}, 1), engines[0], 1)
			w.rest(time.Second)
			for _, pair := range [][2]int{{1, 13}, {7, 20}, {18, 5}, {24, 11}} {
				old, heir := w.hosts[pair[0]], w.hosts[pair[1]]
				lid, cables := w.router.State().LIDs[old].LID, cablesOf(w.cabling.Nodes[old.Node])
				w.Append(w.now, 0, &events.Replace{Old: old.Node, New: heir.Node})
				w.devices.SetCut(cables, true)
				w.configure(func(config *events.Config) { config.Engine = engines[1] })
				w.restart() // so that one plan does all
				w.rest(time.Second)
				if info, _ := w.devices.Port(heir).Settings(); info.LID != lid {
					t.Errorf("%v has LID %d, not %d", heir, info.LID, lid)
				}
				w.devices.SetCut(cables, false)
				w.configure(func(config *events.Config) { config.Engine = engines[0] })
				w.rest(time.Second)
				requireSound(w)
			}
		})
	}
}

// A map that puts all of LASH's SLs on one VL is safe while few switches have hosts. Then it must go, and LASH stay.
func TestQoSGivesWayToANewHostUnderLASH(t *testing.T) {
	for seed := range uint64(4) {
		w := newWorld(t, shapes.Torus([]int{5, 2}, 1), events.LASH, seed)
		var late [][]fabric.Cable
		for _, i := range w.random.Perm(len(w.hosts)) {
			if id := w.hosts[i]; id != w.at {
				late = append(late, cablesOf(w.cabling.Nodes[id.Node]))
				w.devices.SetCut(late[len(late)-1], true)
			}
		}
		setQoS(w, tablesFor(events.SL2VL{7: 1}))
		w.rest(time.Second)
		state := w.router.State()
		if !state.QoS.InForce.On() {
			w.fail("seed %d: the QoS is refused from the start", seed)
		}
		for _, cables := range late {
			w.devices.SetCut(cables, false)
			w.rest(time.Second)
			if state.Routing.Engine != events.LASH {
				w.fail("seed %d: the engine is %s", seed, state.Routing.Engine)
			}
		}
		if state.QoS.InForce.On() {
			w.fail("seed %d: the QoS is still in force", seed)
		}
		requireSound(w)
	}
}
