package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// A vlDecision is what a plan does about SL2VL, VLArb and QoS.
type vlDecision struct {
	changes []events.VLChange
	qos     events.QoSChange
	refusal string
	notes   []string
}

// addTo says whether the plan needs a wave for it.
func (d vlDecision) addTo(plan *events.Plan) bool {
	plan.VLs, plan.QoS, plan.QoSRefusal, plan.Notes = d.changes, d.qos, d.refusal, append(plan.Notes, d.notes...)
	if d.refusal != "" {
		plan.Notes = append(plan.Notes, "the QoS is refused: "+d.refusal)
	}
	return len(d.changes) > 0 || d.qos != ""
}

// proveOnVLs proves a schedule with the first QoS under which it is safe, and decides on that. So routes never give
// way to QoS. The gate may be nil.
func (j *job) proveOnVLs(
	planner *policy.VLPlanner, routing *events.Routing, waves schedule.Schedule, gate *verify.Gate,
) (proof schedule.Proof, err error) {
	s, refusal := j.State, ""
	for _, choice := range policy.QoSChoices(s) {
		err = choice.Carries(s, routing)
		if err != nil {
			refusal = cmp.Or(refusal, err.Error())
			continue
		}
		j.vls = vlDecision{planner.Changes(s, choice.QoS, routing), choice.Change, refusal, choice.Notes(s, routing)}
		if waves.SLs != nil {
			waves.SLs.VLs, waves.SLs.Idle = j.vls.changes, j.idleSwitches()
		}
		if len(j.Graph.Switches) > 0 {
			proof, err = waves.Prove(s, j.Live, gate)
		}
		if routing.Engine != events.LASH { // the proof is on one VL, where no map matters
			return proof, err
		}
		err = cmp.Or(err, choice.LeavesMulticastAVL(s, routing))
		if err == nil {
			return proof, nil
		}
		refusal, gate = cmp.Or(refusal, describeLoop(s.Topology, err)), nil
	}
	return proof, err
}

// idleSwitches returns those whose hosts all wait to be activated.
func (j *job) idleSwitches() (idle []fabric.Switch) {
	for s := range fabric.Switch(len(j.Waiting)) {
		v := &j.Live.Switches[s]
		active := func(host fabric.Host) bool { return !j.Waiting.Has(s, host.SwitchPort) }
		if len(v.Hosts) > 0 && !v.Unresponsive && !slices.ContainsFunc(v.Hosts, active) {
			idle = append(idle, s)
		}
	}
	return idle
}

// describeLoop names the ports of a credit loop. Any other error stays as it is.
func describeLoop(t *fabric.Topology, err error) string {
	ports, vl := verify.LoopIn(err)
	if ports == nil {
		return err.Error()
	}
	var names []string
	for _, port := range ports {
		names = append(names, t.PortName(port))
	}
	const format = "its SL2VL map lets LASH's SLs meet, so traffic can deadlock in a credit loop on VL %d through %s"
	return fmt.Sprintf(format, vl, strings.Join(names, ", "))
}
