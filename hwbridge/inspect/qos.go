package inspect

import (
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// checkQoS compares the QoS that a takeover would run with to the tables that ports hold.
func (i *inspection) checkQoS() {
	q := projector.QoSOf(i.State.Config)
	if q.On() && !i.Takeover.Found.Is(q) {
		i.report.Changes.Add(preflight.QoS, "ports get other SL2VL or VLArb tables")
	}
	if !q.Kept {
		return
	}
	if len(q.Rules) == 0 {
		i.report.Unknown.Add(preflight.QoS, "whether the other manager has a qos-policy.conf, which no port shows: "+
			"without --qos-policy, paths get their partition's SL")
	}
	err := qos.UsersOf(q, i.State.Partitions()).Check(q, qos.UsualVLs)
	if err != nil {
		i.report.Unknown.Add(preflight.QoS, "whether this is meant, which is kept as it is: "+err.Error())
	}
}
