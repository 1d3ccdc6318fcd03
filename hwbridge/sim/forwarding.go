package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// followDRPath returns the port at which a directed SMP arrives, or nil if it is dropped on the way.
func followDRPath(at *port, path mad.DRPath) *port {
	for hop, out := range path {
		n := at.node
		leaves := n.IsSwitch() || hop == 0 && out == at.spec.Port
		if !leaves || n.fault == Unresponsive || int(out) >= len(n.ports) || n.ports[out].peer == nil {
			return nil
		}
		at = n.ports[out].peer
	}
	return at
}

// followLFTs returns the port that takes a packet for a LID, or nil.
func followLFTs(at *port, lid events.LID) *port {
	for hop := range mad.MaxHops {
		own := at.addressed()
		if own.info.LID>>own.info.LMC == lid>>own.info.LMC {
			return own
		}
		out := at
		if n := at.node; n.IsSwitch() && int(lftEntry(n, lid)) < len(n.ports) {
			out = &n.ports[lftEntry(n, lid)]
		} else if n.IsSwitch() || hop > 0 {
			return nil
		}
		if out.peer == nil || out.info.State != mad.Active {
			return nil
		}
		at = out.peer
	}
	return nil
}
