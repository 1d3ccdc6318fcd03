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
	w := newWorld(t, shapes.Torus([]int{5, 5}, 1), events.LASH, 1)
	w.rest(time.Second)
	for _, pair := range [][2]int{{1, 13}, {7, 20}, {18, 5}, {24, 11}} {
		old, heir := w.hosts[pair[0]], w.hosts[pair[1]]
		lid, cables := w.router.State().LIDs[old].LID, cablesOf(w.cabling.Nodes[old.Node])
		w.Append(w.now, 0, &events.Replace{Old: old.Node, New: heir.Node})
		w.devices.SetCut(cables, true)
		w.rest(time.Second)
		if info, _ := w.devices.Port(heir).Settings(); info.LID != lid {
			t.Errorf("%v has LID %d, not %d", heir, info.LID, lid)
		}
		w.devices.SetCut(cables, false)
		w.rest(time.Second)
		requireSound(w)
	}
}
