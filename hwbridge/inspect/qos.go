package inspect

import (
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// checkQoS compares the QoS that a takeover would run with to the tables that ports hold.
func (i *inspection) checkQoS() {
	q := projector.QoSOf(i.State.Config)
	switch odd := i.Takeover.Found.OddPorts(); {
	case !q.On():
	case !i.Takeover.Found.Is(q):
		i.report.Changes.Add(preflight.QoS, "ports get other SL2VL or VLArb tables")
	case len(odd) > 0:
		const what = "ports get the SL2VL and VLArb tables that most of their kind hold; of a sample, these differ"
		i.report.Changes.Add(preflight.QoS, what, odd...)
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
