package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/lash"
	"github.com/fabricctl/fabricctl/router/lids"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/schedule"
	"github.com/fabricctl/fabricctl/router/takeover"
)

// A job is one plan in the making: the request for the engines, and what the plan must do besides writing LFTs.
type job struct {
	engine.Request
	exclusion policy.Exclusion

	lids              []events.Assignment
	vls               vlDecision
	pkeys             policy.PKeyChanges
	address, activate bool // the plan needs these steps
	oneSided          bool // some cable is reported by one of its ends only, and is left out
}

// jobOn returns a job for a fabric that has only lost things since its last plan.
func jobOn(s *projector.State, live *fabric.Graph, held fabric.Routes) *job {
	j := &job{exclusion: policy.Exclude(live, s)}
	j.State, j.Live, j.Graph, j.Held = s, live, j.exclusion.Graph, held
	return j
}

// newJob reads the whole state.
func newJob(s *projector.State, addresses *lids.Allocation) *job {
	t := s.Topology
	live := fabric.NewGraph(t, addresses.Of)
	oneSided := live.Prune(t)
	j := jobOn(s, live, borrow(live, s.LFTs))
	j.oneSided, j.lids, j.SMLID = oneSided, addresses.Changes, addresses.SMLID()
	j.Waiting, j.Unresponsive = live.PortsIn(t, events.Waiting), live.PortsIn(t, events.Unresponsive)
	j.Closed = j.exclusion.AddTo(j.Unresponsive)
	const gains = projector.NewCables | projector.Undrain | projector.Release | projector.SwitchBack
	j.Gained = j.hasWaitingTrunk() || s.Pending().Has(gains)
	for _, node := range t.Nodes {
		for port := range node.Addressed() {
			j.address = j.address || fabric.HeldLID(port) != addresses.Of(port) || port.Manager != j.SMLID
			j.address = j.address || !s.Clients.Told[port.PortID] // it is due ClientReregister
			j.Running = j.Running || !node.IsSwitch() && port.State == events.Active
		}
		for i := range node.Ports {
			j.activate = j.activate || node.Ports[i].State == events.Waiting && node.Ports[i].Cabled()
		}
	}
	j.pkeys = policy.ChangePKeys(s, t.Sorted())
	// The log does not hold the MKey, so the bridge is asked to see to it whenever it may be new.
	newMKey := s.Pending().Has(projector.Restart | projector.Configured)
	j.address = j.address || j.activate || newMKey || len(j.pkeys.Writes) > 0
	return j
}

// borrow returns LFTs as routes without a copy, which at the limit of LIDs would take 160 MB. It widens the
// graph to the longest LFT, since entries for LIDs that left still carry packets, and pads the shorter ones.
func borrow(g *fabric.Graph, lfts fabric.LFTs) fabric.Routes {
	for _, v := range g.Switches {
		g.Widen(len(lfts[v.GUID]))
	}
	routes := make(fabric.Routes, len(g.Switches))
	for s, v := range g.Switches {
		routes[s] = lfts[v.GUID]
		if len(routes[s]) < len(g.Homes) {
			routes[s] = fabric.BlankLFT(len(g.Homes))
			copy(routes[s], lfts[v.GUID])
			lfts[v.GUID] = routes[s]
		}
	}
	return routes
}

func (j *job) hasWaitingTrunk() bool {
	for s, v := range j.Graph.Switches {
		for _, link := range v.Links {
			if j.Waiting.Has(fabric.Switch(s), link.Port) {
				return true
			}
		}
	}
	return false
}

// canWait says whether there is time to look for waves that stop less traffic: for a change that an operator asked
// for, and for a gain on a fabric whose LFTs are read in a moment. Behind an unresponsive port anyone may be sending,
// so then no entry can be taken for idle.
func (j *job) canWait() bool {
	const quickEntries = 8 << 20
	asked := j.State.Pending().Has(projector.Exclusions|projector.Rebalance) || takeover.Due(&j.Request)
	small := len(j.Graph.Switches)*len(j.Graph.Homes) <= quickEntries
	return j.Unresponsive == nil && (asked || j.activate && small)
}

// reschedule returns another way to the same LFTs if that stops less traffic and is safe, and otherwise the given one.
func (j *job) reschedule(given schedule.Schedule, proof schedule.Proof) (schedule.Schedule, schedule.Proof) {
	other := lash.RescheduleOnOneVL(&j.Request, given.Waves)
	if other.Stopped >= given.Stopped {
		return given, proof
	}
	otherProof, err := other.Prove(j.State, j.Live, nil)
	if err != nil {
		return given, proof
	}
	other.SLs = nil // they were for the proof alone
	return other, otherProof
}
