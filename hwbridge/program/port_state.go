package program

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// writePortStates disables, enables and resets ports. No SMP crosses their cables, or its response would be lost.
func writePortStates(w *wave, writes []events.PortWrite) error {
	var ports []*subnet.Port
	actions := map[*subnet.Port]events.PortAction{}
	for _, write := range writes {
		p := &w.Subnet.Nodes[write.Node].Ports[write.Port]
		ports, actions[p] = append(ports, p), write.Action
	}
	w.Subnet.FindPathsAround(func(p *subnet.Port) bool { return actions[p] != "" || actions[p.Peer] != "" })
	defer w.Subnet.FindPaths()
	return w.writePorts(ports, func(p *subnet.Port, path mad.DRPath, done func(error)) {
		want := inState(p, mad.Down)
		want.PhysicalState = mad.Polling
		if actions[p] == events.DisablePort {
			want.PhysicalState = mad.Disabled
		}
		w.MADs.Set(path, mad.AttrPortInfo, p.Modifier(), want.Encode(), func(_ *mad.Data, err error) {
			if err == nil { // a port may respond before its link has fallen, so the sweep that follows is the judge
				w.Subnet.SetPortInfo(p, want)
			}
			done(err)
		})
	})
}
