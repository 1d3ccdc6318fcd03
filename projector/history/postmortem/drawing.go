package postmortem

import (
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// draw marks what failed and whose LFT changed, and shows the first route.
func draw(
	before, after history.Frame, changes []history.Change, routes []route, findGrid drawing.GridFinder,
) drawing.Drawing {
	t := before.Topology
	if len(after.Topology.Nodes) > len(t.Nodes) {
		t = after.Topology
	}
	overlay := &drawing.Overlay{Switches: map[drawing.ID]drawing.Mark{}}
	for _, rewrite := range history.Rewrites(before, after) {
		overlay.Switches[drawing.IDOf(rewrite.GUID)] = drawing.Rewritten
	}
	for _, change := range changes {
		cable := drawing.CableOf(t, fabric.Cable{change.At.PortID, change.Peer.PortID}, drawing.Failed)
		if change.Minor && cable.Ends[0].Host == "" && cable.Ends[1].Host == "" { // it went with its switch
			cable.Mark = drawing.Absent
		}
		if change.What == history.Left {
			overlay.Switches[drawing.IDOf(change.At.Node)] = drawing.Failed
		} else if change.Failure() {
			overlay.Cables = append(overlay.Cables, cable)
		}
	}
	if len(routes) > 0 {
		overlay.Before, overlay.After = routes[0].Old.stops, routes[0].New.stops
	}
	return drawing.OfInfiniBand(t, findGrid).Draw(overlay)
}
