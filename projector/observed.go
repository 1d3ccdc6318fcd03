package projector

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Observed is what the devices hold, by what the bridge read and what they acknowledged.
type Observed struct {
	Topology *fabric.Topology
	Unknown  Unknown // out of the manager's reach, and so not in Topology
	Health   LinkHealth
	Troubles Troubles

	Congested Congested

	LFTs   fabric.LFTs
	VLs    HeldVLs
	SLs    events.SLs         // that hosts are told to use
	Prefix events.Prefix      // of the subnet; 0 while it has always been link-local
	Keys   []events.KeyOption // that protect the fabric

	PKeyTables PKeyTables
	Unsettled  Unsettled

	Addressed  events.Seq // the latest wave that gave ports their LIDs
	WaveFailed bool       // and the bridge has not yet read what it left behind

	Master      events.GUID     // another manager's port, while that one is master
	Finding     *events.Finding // on its LFTs; nil while they may be changing
	ForeignLIDs ForeignLIDs     // since the latest plan

	pool  *fabric.LFTPool  // if not nil, it has the LFTs
	ports *fabric.PortPool // likewise
}

// SharePorts has a state keep its nodes' ports in a pool from now on.
func SharePorts(s *State, pool *fabric.PortPool) {
	s.ports = pool
	for _, node := range s.Topology.Nodes {
		pool.Share(s.Seq, node)
	}
}

// ShareLFTs has a state keep its LFTs in a pool from now on. Nothing may then write to them in place.
func ShareLFTs(s *State, pool *fabric.LFTPool) {
	s.pool = pool
	for guid := range s.LFTs {
		s.writeLFT(s.Seq, events.TableChange{Switch: guid})
	}
}

func (o *Observed) writeLFT(seq events.Seq, change events.TableChange) {
	held := o.LFTs[change.Switch]
	if o.pool == nil {
		o.LFTs[change.Switch] = held.Write(change.Runs)
		return
	}
	o.LFTs[change.Switch] = o.pool.Write(seq, held, change)
}

// LastKnown returns the topology with the parts that are out of reach. It lasts while the state stays as it is.
func (o *Observed) LastKnown() *fabric.Topology { return o.Topology.Joined(o.Unknown.Nodes) }

// CutOff says whether the manager's own port is down.
func (o *Observed) CutOff() bool {
	origin := o.Topology.Port(o.Topology.Origin)
	return origin != nil && origin.State == events.Down
}

func (o *Observed) configure(config *events.Config) {
	o.Prefix, o.Finding = cmp.Or(config.Prefix, o.Prefix), nil
	o.Topology.Rename(config.Names)
}

func (o *Observed) observe(seen *events.Observation, seq events.Seq) Reasons {
	raised := News
	o.Master, o.Finding, o.WaveFailed = seen.Master, seen.Finding, false
	o.Prefix = cmp.Or(seen.Prefix, o.Prefix)
	if seen.Trigger == events.OnStart {
		o.Keys = seen.Keys
		raised |= Restart
	}
	answering := answeringAgain(o.Topology, seen)
	o.Topology.Observe(seen)
	for i, port := range seen.Ports {
		if i == 0 || port.Node != seen.Ports[i-1].Node {
			o.ports.Share(seq, o.Topology.Nodes[port.Node])
		}
	}
	o.PKeyTables.observe(o.Topology, seen)
	for _, guid := range answering {
		if node := o.Topology.Nodes[guid]; node != nil && node.IsSwitch() {
			raised |= SwitchBack
		}
	}
	for _, guid := range seen.Gone {
		delete(o.LFTs, guid)
	}
	return raised
}

// A departure is what an observation takes out of the topology.
type departure struct {
	ports    []events.PortID // of all the nodes that are gone
	switches []events.GUID
}

// departureOf takes an observation that the topology does not have yet.
func departureOf(t *fabric.Topology, seen *events.Observation) (left departure) {
	for _, guid := range seen.Gone {
		node := t.Nodes[guid]
		if node == nil {
			continue
		}
		for i := range node.Ports {
			left.ports = append(left.ports, node.Ports[i].PortID)
		}
		if node.IsSwitch() {
			left.switches = append(left.switches, guid)
		}
	}
	return left
}

// answeringAgain returns the nodes that an observation finds behind ports that were unresponsive.
func answeringAgain(t *fabric.Topology, seen *events.Observation) (nodes []events.GUID) {
	for _, now := range seen.Ports {
		if was := t.Port(now.PortID); was != nil && was.State == events.Unresponsive && now.Cabled() {
			nodes = append(nodes, now.Peer.Node)
		}
	}
	return nodes
}

// otherMastersWork says what an observation that is about to be folded shows of another master.
func otherMastersWork(s *State, seen *events.Observation) (raised Reasons) {
	if s.Config.Observe || seen.Master != 0 {
		raised = OtherMaster
	}
	sinceOurPlan := raised != 0 || s.Marks.Latest(OtherMaster) > s.Plan.Seq
	// A master can also come and go while we are stopped. After a crash, though, unexpected routes are our own.
	interrupted := s.Pending().Has(UnfinishedPlan) && !s.Plan.Refused
	whileStopped := seen.Trigger == events.OnStart && !interrupted
	if (sinceOurPlan || whileStopped) && routesAnything(seen.Tables) {
		raised |= Takeover
	}
	return raised
}

func routesAnything(changes []events.TableChange) bool {
	for _, change := range changes {
		for _, port := range change.Runs.All() {
			if port != events.NoRoute {
				return true
			}
		}
	}
	return false
}

// acknowledge takes in what a wave wrote, other than LFTs and MFTs.
func (o *Observed) acknowledge(step events.Step, failed failures, decided *Decided, seq events.Seq) {
	switch step {
	case events.Address:
		o.Addressed = seq
		setLIDs(o, decided.LIDs, failed, seq)
		if len(failed) == 0 && len(o.Unknown.Nodes) == 0 {
			decided.SMLIDs = SMLIDs{decided.LIDs[o.Topology.Origin].LID}
		}
		o.PKeyTables.write(o.Topology, decided.Plan.PKeys, len(failed) > 0)
	case events.RevokePKeys:
		o.PKeyTables.write(o.Topology, decided.Plan.Revoked, len(failed) > 0)
		o.PKeyTables.send(o.Topology, decided.Plan.PKeys)
	case events.SetPKeys:
		o.PKeyTables.write(o.Topology, decided.Plan.PKeys, len(failed) > 0)
	case events.SetVLs:
		o.VLs.write(decided.Plan.VLs, failed)
		if decided.Plan.NewLevels && len(failed) == 0 {
			o.SLs = decided.Plan.Levels
		}
	case events.Activate:
		activate(o, failed, seq)
	}
}

func setLIDs(o *Observed, lids AssignedLIDs, failed failures, seq events.Seq) {
	smLID := lids[o.Topology.Origin].LID
	editUnsettled(o, seq, func(node *fabric.Node) {
		for port := range node.Addressed() {
			if given := lids[port.PortID]; given.LID != 0 && !failed.at(port.PortID) {
				port.LID, port.LMC, port.Manager = given.LID, given.LMC, smLID
			}
		}
	})
}

func activate(o *Observed, failed failures, seq events.Seq) {
	editUnsettled(o, seq, func(node *fabric.Node) {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.State == events.Waiting && !failed.at(port.PortID) {
				port.State = events.Active
			}
		}
	})
}

// editUnsettled has a copy of each unsettled node edited, and replaces the node's ports if the copy's then differ.
func editUnsettled(o *Observed, seq events.Seq, edit func(*fabric.Node)) {
	var draft fabric.Node
	for node := range o.Unsettled.In(o.Topology) {
		draft.Node, draft.Ports = node.Node, append(draft.Ports[:0], node.Ports...)
		edit(&draft)
		if !slices.Equal(draft.Ports, node.Ports) {
			node.Ports = slices.Clone(draft.Ports)
			o.ports.Share(seq, node)
		}
	}
}
