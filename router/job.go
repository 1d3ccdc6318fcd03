package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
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
	gate *verify.Gate // of the last plan, until a proof takes it

	addresses         *lids.Allocation
	vls               vlDecision
	pkeys             policy.PKeyChanges
	touched           touched
	address, activate bool // the plan needs these steps
}

// newJob reads what has changed since a plan left its cache.
func newJob(s *projector.State, last cache) (*job, error) {
	j, t := &job{touched: last.touched}, s.Topology
	j.State = s
	j.touched.all = j.touched.all || last.live == nil || s.Pending().Has(^localReasons)
	err := j.assignLIDs(last)
	if err != nil {
		return nil, err
	}
	before := last.live
	if j.touched.all {
		before = new(fabric.Graph)
	}
	guids, nodes := j.touched.list(t)
	j.Live, j.Touched = before.Updated(t, j.addresses.Of, guids), nodes
	j.Held = borrow(j.Live, s.LFTs)
	if last.gate != nil || last.memory != nil {
		drift, few := last.drift.list(last.live, s.LFTs)
		if few {
			j.gate, j.Memory, j.Drift = last.gate, last.memory, drift
		}
	}
	exclusion := policy.Exclude(j.Live, s)
	j.Graph = exclusion.Graph
	j.readSwitchPorts()
	j.Closed = exclusion.AddTo(j.Unresponsive)
	j.readEndPorts()
	j.pkeys = policy.ChangePKeys(s, j.Touched)
	// The log does not hold the MKey, so the bridge is asked to see to it whenever it may be new.
	newMKey := s.Pending().Has(projector.Restart | projector.Configured)
	j.address = j.address || j.activate || newMKey || len(j.pkeys.Writes) > 0
	return j, nil
}

// assignLIDs counts the ports whose LIDs change as touched, and all if the manager's does.
func (j *job) assignLIDs(last cache) (err error) {
	s := j.State
	if !j.touched.all {
		_, nodes := j.touched.list(s.Topology)
		j.addresses = lids.AssignTo(s, nodes, last.lftSize)
	}
	if j.addresses == nil {
		j.addresses, err = lids.Assign(s)
	}
	if err != nil {
		return err
	}
	j.SMLID = j.addresses.SMLID()
	j.touched.all = j.touched.all || j.SMLID != last.smLID
	if !j.touched.all {
		for _, given := range j.addresses.Changes {
			j.touched.addPort(s.Topology, given.PortID)
		}
	}
	return nil
}

func (j *job) readSwitchPorts() {
	const gains = projector.NewCables | projector.Undrain | projector.Release | projector.SwitchBack
	j.Gained = j.State.Pending().Has(gains)
	for _, node := range j.Touched {
		s := j.Live.Find(node.GUID)
		for i := range node.Ports {
			port := &node.Ports[i]
			j.activate = j.activate || port.State == events.Waiting && port.Cabled()
			if s != fabric.NoSwitch && i > 0 && port.State == events.Waiting {
				far := j.Graph.Next(s, port.Port)
				j.Waiting, j.Gained = j.Waiting.With(j.Live, s, port.Port), j.Gained || far != fabric.NoSwitch && far != s
			}
		}
	}
	for s := range fabric.Switch(len(j.Live.Switches)) {
		if v := &j.Live.Switches[s]; v.Unresponsive {
			for port := range j.State.Topology.UnresponsivePorts(v.GUID).All() {
				j.Unresponsive = j.Unresponsive.With(j.Live, s, port)
			}
		}
	}
}

func (j *job) readEndPorts() {
	s := j.State
	for _, node := range j.Touched {
		for port := range node.Addressed() {
			j.address = j.address || fabric.HeldLID(port) != j.addresses.Of(port) || port.Manager != j.SMLID
			j.address = j.address || !s.Clients.Told[port.PortID] // it is due ClientReregister
		}
	}
	for _, node := range s.Topology.Nodes {
		for port := range node.Addressed() {
			if !node.IsSwitch() && port.State == events.Active {
				j.Running = true
				return
			}
		}
	}
}

// borrow returns LFTs as routes without a copy, which at the limit of LIDs would take 160 MB. It widens the
// graph to the longest LFT, since entries for LIDs that left still carry packets, and pads the shorter ones.
func borrow(g *fabric.Graph, lfts fabric.LFTs) fabric.Routes {
	routes := make(fabric.Routes, len(g.Switches))
	for s := range routes {
		routes[s] = lfts[g.Switches[s].GUID]
		g.Widen(len(routes[s]))
	}
	width, blank := len(g.Homes), fabric.BlankLFT(len(g.Homes))
	for s, lft := range routes {
		if len(lft) == width {
			continue
		}
		if cap(lft) < width { // with room for new LIDs, so that each does not move all LFTs
			lft = append(make(fabric.LFT, 0, width+width/growthRoom), lft...)
		}
		routes[s] = append(lft, blank[len(lft):]...)
		lfts[g.Switches[s].GUID] = routes[s]
	}
	return routes
}

const growthRoom = 32

// takeGate returns a gate that has the held LFTs, if there is one. A proof that fails leaves it of no use.
func (j *job) takeGate() *verify.Gate {
	gate := j.gate
	j.gate = nil
	if gate == nil || !verify.Follow(gate, j.Live, j.Held, j.Drift) {
		return nil
	}
	return gate
}

// cache returns what the next plan may start from, once these waves are proved.
func (j *job) cache(memory engine.Memory, waves []fabric.Wave) cache {
	return cache{
		basis: j.State.Seq, live: j.Live, smLID: j.SMLID, lftSize: j.addresses.LFTSize, touched: j.touched,
		memory: memory, drift: drift{held: j.Held, waves: waves},
	}
}

// quickEntries is the size of a fabric whose LFTs are read in a moment.
var quickEntries = 8 << 20

// canWait says whether there is time to look for waves that stop less traffic: for a change that an operator asked
// for, and for a gain on a fabric that is not too large. Behind an unresponsive port anyone may be sending, so then no
// entry can be taken for idle.
func (j *job) canWait() bool {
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
