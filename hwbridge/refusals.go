package hwbridge

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// refusalPause is the least time between two warnings of refused joins, which hosts repeat for ever.
const refusalPause = 10 * time.Second

func (b asRead) Refused(port events.PortID, group events.MGID, why string) {
	total := b.Gauges.Refused.Add(1)
	if now := b.Now(); now.Sub(b.admin.warned) >= refusalPause {
		b.admin.warned = now
		b.Logger.Warn("a join is refused, since "+why, "port", b.State.Topology.PortName(port), "group", group, "refused", total)
	}
}
