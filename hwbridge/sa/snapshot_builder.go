package sa

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	"github.com/tidwall/btree"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A Builder makes snapshots of a state as events are folded into it. Each copies what those events touched, and
// shares the rest with the one before. The zero value is ready.
type Builder struct {
	state   *projector.State // that latest was made from
	latest  Snapshot
	touched touched

	// Copy-on-write trees, of which each snapshot has a copy.
	nodes     btree.Map[events.GUID, *fabric.Node]
	portInfos btree.Map[events.GUID, []unique.Handle[mad.PortInfo]]
	lfts      btree.Map[events.GUID, lft]
}

// touched is what the events since the latest snapshot may have changed.
type touched struct {
	config   bool
	allNodes bool
	groups   bool
	devices  bool
	mfts     bool // or the members that they must serve
	nodes    []events.GUID
	lfts     map[events.GUID]*pageSet
	members  map[events.MGID][]events.PortID
}

func newTouched() touched {
	return touched{lfts: map[events.GUID]*pageSet{}, members: map[events.MGID][]events.PortID{}}
}

func (t *touched) pages(guid events.GUID) *pageSet {
	if t.lfts[guid] == nil {
		t.lfts[guid] = new(pageSet)
	}
	return t.lfts[guid]
}

// noteLeaving spares the groups of a host that is gone a reading of all their members.
func (t *touched) noteLeaving(state *projector.State, node *fabric.Node) {
	if node == nil {
		return
	}
	for port := range node.Addressed() {
		for mgid, group := range state.Multicast.Groups {
			if group.Members[port.PortID] != 0 {
				t.members[mgid] = append(t.members[mgid], port.PortID)
			}
		}
	}
}

// Note must see each event just before it is folded into a state.
func (b *Builder) Note(state *projector.State, event events.Event) {
	seen, _ := event.Body.(*events.Observation)
	if seen != nil && seen.Trigger == events.OnStart && len(state.Clients.Subscriptions) > 0 {
		b.latest.beforeStart = b.Snapshot(state, nil, false)
	}
	if len(state.Clients.Subscriptions) == 0 {
		b.latest.beforeStart = nil
	}
	if state != b.state {
		return // a snapshot of this state will be made from scratch
	}
	t := &b.touched
	for _, change := range state.LFTChanges(event) {
		t.pages(change.Switch).add(change.Runs)
	}
	t.groups = t.groups || mayChangeGroups(state, event.Body)
	switch event.Body.(type) {
	case *events.Observation, *events.Applied, *events.TreesApplied:
		t.devices = true
	}
	switch body := event.Body.(type) {
	case *events.Trees: // one plan may follow another with no snapshot between them
		b.latest.grafts = b.latest.grafts.withoutWritten(state)
	case *events.TreesApplied:
		t.mfts = true
	case *events.Config:
		t.config, t.allNodes = true, true // it names the nodes
	case *events.Observation:
		t.allNodes = t.allNodes || body.Unknown != nil
		for _, guid := range body.Gone {
			t.nodes = append(t.nodes, guid)
			b.lfts.Delete(guid)
			t.noteLeaving(state, state.Topology.Nodes[guid])
		}
		for _, node := range body.Nodes {
			t.nodes = append(t.nodes, node.GUID)
		}
		for _, port := range body.Ports {
			t.nodes = append(t.nodes, port.Node)
		}
	case *events.Applied:
		if changesPorts(state, body) {
			t.allNodes = t.allNodes || !state.Unsettled.Listed
			t.nodes = slices.AppendSeq(t.nodes, maps.Keys(state.Unsettled.GUIDs))
		}
	case *events.Memberships:
		b.latest.grafts, t.mfts = b.latest.grafts.with(body.Changes, event.Time), true
		for _, change := range body.Changes {
			t.members[change.MGID] = append(t.members[change.MGID], change.PortID)
		}
	}
}

// mayChangeGroups is false for the events of a repair between switches, since there can be a group for each host.
func mayChangeGroups(state *projector.State, body events.Body) bool {
	switch body := body.(type) {
	case *events.Traps, *events.Applied, *events.TreesApplied, *events.Services, *events.Subscriptions:
		return false
	case *events.Plan:
		return len(body.MLIDs) > 0
	case *events.Observation:
		notOfSwitch := func(port events.PortStatus) bool {
			node := state.Topology.Nodes[port.Node]
			return node == nil || !node.IsSwitch()
		}
		return len(body.Gone) > 0 || body.Unknown != nil || slices.ContainsFunc(body.Ports, notOfSwitch)
	}
	return true
}

// changesPorts says whether a wave gives ports their LIDs or activates them. Its event does not list those ports.
func changesPorts(state *projector.State, applied *events.Applied) bool {
	plan := state.Plan
	if !plan.Live || applied.Wave < 1 || int(applied.Wave) > len(plan.Waves) {
		return false
	}
	step := plan.Waves[applied.Wave-1]
	return step == events.Address || step == events.Activate
}

// SetPortInfos records a node's PortInfo attributes by port number, which the log does not keep. Equal ones, as
// most of switches' are, are stored once.
func (b *Builder) SetPortInfos(node events.GUID, infos []mad.PortInfo) {
	handles := make([]unique.Handle[mad.PortInfo], len(infos))
	for i, info := range infos {
		handles[i] = unique.Make(info)
	}
	b.portInfos.Set(node, handles)
}

// Snapshot returns one of a state, with the subnet's SMs and whether a repair is under way.
func (b *Builder) Snapshot(state *projector.State, sms []mad.SMInfo, healing bool) *Snapshot {
	if state != b.state {
		b.startOver(state)
		b.copyState()
	} else if state.Seq != b.latest.seq {
		b.copyState()
	}
	snapshot := b.latest
	snapshot.portInfos, snapshot.sms, snapshot.healing = b.portInfos.Copy(), sms, healing
	return &snapshot
}

func (b *Builder) startOver(state *projector.State) {
	b.state, b.latest.groups, b.latest.grafts, b.touched = state, nil, nil, newTouched()
	b.touched.config, b.touched.allNodes, b.touched.groups = true, true, true
	b.lfts.Clear()
	for guid := range state.LFTs {
		b.touched.pages(guid)
	}
}

func (b *Builder) copyState() {
	state, s, t := b.state, &b.latest, b.touched
	b.touched = newTouched()
	prefix, smPort := cmp.Or(state.Prefix, mad.SubnetPrefix), state.Topology.Origin
	repartitioned := state.Marks.Latest(projector.PartitionSettings) > s.seq
	t.groups = t.groups || repartitioned
	if repartitioned || t.allNodes || len(t.nodes) > 0 || smPort != s.smPort || prefix != s.prefix {
		s.version++
	}
	if t.devices || t.allNodes {
		s.deviceChanges++
	}
	formerPKeys, newQoS := s.pkeys, state.QoS.Changed > s.seq
	if t.config || repartitioned || smPort != s.smPort {
		s.pkeys = state.PKeys()
	}
	if newQoS || s.pkeys != formerPKeys {
		s.qos = qos.InForce(state)
	}
	if t.allNodes {
		t.nodes = b.nodes.Keys()
		for guid := range state.Topology.Nodes {
			t.nodes = append(t.nodes, guid)
		}
	}
	for _, guid := range t.nodes {
		b.copyNode(guid)
	}
	for guid, stale := range t.lfts {
		old, _ := b.lfts.Get(guid)
		b.lfts.Set(guid, old.updated(state.LFTs[guid], stale))
	}
	multicastSL := projector.GroupSL(state, &projector.Group{Group: events.Group{Level: events.NoSL}})
	if t.groups || newQoS || multicastSL != s.multicastSL {
		s.multicastSL = multicastSL
		b.copyGroups(t.members)
	}
	if t.mfts {
		s.grafts = s.grafts.withoutWritten(state)
	}
	s.seq, s.prefix, s.smPort, s.sls, s.services = state.Seq, prefix, smPort, state.SLs, state.Services
	s.subscriptions = state.Clients.Subscriptions
	s.nodes, s.lfts, s.maxGroups = b.nodes.Copy(), b.lfts.Copy(), state.Multicast.MaxGroups()
}

func (b *Builder) copyGroups(changed map[events.MGID][]events.PortID) {
	s := &b.latest
	groups := make(map[events.MGID]*group, len(b.state.Multicast.Groups))
	s.topMLID = 0
	for mgid, held := range b.state.Multicast.Groups {
		s.topMLID = max(s.topMLID, held.MLID)
		members := updatedMembers(s.groups[mgid], held, changed[mgid])
		groups[mgid] = &group{Group: held.Group, mlid: held.MLID, sl: s.groupSL(held.Group), members: members}
	}
	s.groups = groups
}

func (b *Builder) copyNode(guid events.GUID) {
	held := b.state.Topology.Nodes[guid]
	old, _ := b.nodes.Get(guid)
	switch {
	case held == nil:
		b.nodes.Delete(guid)
	case old == nil || old.Node != held.Node || old.Alias != held.Alias || !slices.Equal(old.Ports, held.Ports):
		b.nodes.Set(guid, new(*held))
	}
}

// updatedMembers returns a group's members, given the ports that have joined or left since old was made.
func updatedMembers(old *group, held *projector.Group, changed []events.PortID) *btree.BTreeG[member] {
	var members *btree.BTreeG[member]
	switch {
	case old == nil:
		members, changed = newMembers(), slices.Collect(maps.Keys(held.Members))
	case len(changed) == 0 && old.members.Len() == len(held.Members):
		return old.members
	default:
		members = old.members.Copy()
	}
	for _, port := range changed {
		if held.Members[port] == 0 {
			members.Delete(member{port: port})
		} else {
			members.Set(member{port, membership{held.Members[port], held.Proxied[port]}})
		}
	}
	// The fold adds only members that an event lists, but it drops those that leave the fabric by itself.
	if members.Len() != len(held.Members) {
		for _, m := range members.Items() {
			if held.Members[m.port] == 0 {
				members.Delete(m)
			}
		}
	}
	return members
}
