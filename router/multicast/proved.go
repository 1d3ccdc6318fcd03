package multicast

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// A provedTree is a spanning tree that was proved together with the LFTs of one plan.
type provedTree struct {
	graph    *fabric.Graph
	spanning *spanningTree
	proof    *verify.Backbone       // nil once a plan for hosts alone has changed the LFTs
	stops    map[fabric.Switch]bool // the switches that it was proved for
	offTree  fabric.Tree            // by switch: the ports toward other switches that are not on it
	refusal  error                  // why it has no cables
}

// newProvedTree takes the first spanning tree that the verifier admits. It joins the switches that have servers or
// members: a switch that no packet comes to should not get a tree refused.
func newProvedTree(s *projector.State, unicast Unicast, groups map[events.MLID][]fabric.Member) *provedTree {
	if unicast.Gate == nil {
		unicast = readUnicast(s)
	}
	live := unicast.Graph
	t := &provedTree{graph: live, spanning: bare(live), proof: verify.NoBackbone(live), stops: map[fabric.Switch]bool{}}
	for at := range fabric.Switch(len(live.Switches)) {
		if live.Switches[at].Servers() > 0 {
			t.stops[at] = true
		}
	}
	for _, members := range groups {
		for _, member := range members {
			t.stops[live.Find(member.Node)] = true
		}
	}
	used := fabric.Tree{}
	for _, tree := range s.Multicast.Trees {
		for guid, ports := range tree {
			used[guid] = used[guid].Or(ports)
		}
	}
	usable := policy.Exclude(live, s).Graph
	for spanning := range candidates(usable, order.Switches(usable, s.Routing.Order), used) {
		proof, err := unicast.Gate.ProveBackbone(live, spanning.span(t.stops), s.Multicast.SL)
		t.refusal = err
		if err == nil {
			t.spanning, t.proof = spanning, proof
			break
		}
	}
	cables := t.spanning.span(t.stops)
	t.offTree = fabric.Tree{}
	for _, v := range live.Switches {
		t.offTree[v.GUID] = s.Topology.Trunks(v.GUID).Less(cables[v.GUID])
	}
	return t
}

// NoRoom is the reason for fresh routes when multicast needs them.
const NoRoom = "no multicast tree is safe beside the routes in place"

// freshRoutesHelp holds for LFTs found in place, and for routes on several SLs that have lost the VL which they left
// to multicast, because a link with fewer VLs came up.
func freshRoutesHelp(s *projector.State) bool {
	sharesVL := len(s.SLs) > 0 && s.Routing.GroupLevel == 0 && policy.LinkVLs(s.Topology) > 0
	return s.Routing.Found || sharesVL
}

// Check returns an error if no spanning tree is safe beside the state's LFTs, and then says whether fresh routes
// would make room for one. IPoIB cannot do without.
func Check(s *projector.State) (needsFreshRoutes bool, err error) {
	err = newProvedTree(s, Unicast{}, nil).refusal
	return err != nil && freshRoutesHelp(s), err
}

func readUnicast(s *projector.State) Unicast {
	graph := fabric.NewGraph(s.Topology, s.DecidedLID)
	graph.Prune(s.Topology)
	for _, v := range graph.Switches {
		graph.Widen(len(s.LFTs[v.GUID]))
	}
	sls := s.SLsIn(graph)
	if sls == nil {
		sls = schedule.HostTraffic
	}
	return Unicast{graph, schedule.NewGate(s, graph, sls)}
}

// serves says whether the tree reaches all members, and is safe beside the LFTs as they are now.
func (t *provedTree) serves(s *projector.State, unicast Unicast, groups map[events.MLID][]fabric.Member) bool {
	if !t.covers(groups) {
		return false
	}
	if t.proof != nil {
		return true
	}
	sameSwitch := func(a, b fabric.Vertex) bool { return a.GUID == b.GUID }
	if unicast.Gate == nil || t.refusal != nil || !slices.EqualFunc(t.graph.Switches, unicast.Graph.Switches, sameSwitch) {
		return false
	}
	var err error
	t.proof, err = unicast.Gate.ProveBackbone(unicast.Graph, t.spanning.span(t.stops), s.Multicast.SL)
	return err == nil
}

func (t *provedTree) covers(groups map[events.MLID][]fabric.Member) bool {
	for _, members := range groups {
		if slices.ContainsFunc(members, func(m fabric.Member) bool { return !t.stops[t.graph.Find(m.Node)] }) {
			return false
		}
	}
	return true
}

// plan adds to a decision what turns the held trees of these groups into their parts of this one, and proves it.
func (t *provedTree) plan(s *projector.State, groups map[events.MLID][]fabric.Member, decided *events.Trees) {
	crowded := 0
	for mlid, members := range groups {
		want := t.spanning.entries(members)
		for guid := range want {
			if int(mlid-events.FirstMLID) >= s.Topology.Nodes[guid].Groups {
				delete(want, guid)
				if groups[mlid] != nil {
					crowded++
				}
				delete(groups, mlid) // it is still proved safe, but not whole
			}
		}
		t.change(mlid, s.Multicast.Trees[mlid], want, decided)
	}
	slices.SortFunc(decided.Prune, events.MFTEntry.Compare)
	slices.SortFunc(decided.Graft, events.MFTEntry.Compare)
	if crowded > 0 {
		const format = "%d groups miss some members, since a switch's MFT is too small for their MLIDs"
		decided.Notes = append(decided.Notes, fmt.Sprintf(format, crowded))
	}
	if t.refusal != nil {
		groups = nil
		decided.Notes = append(decided.Notes,
			fmt.Sprintf("multicast stays within each switch, since every tree that was tried makes %v", t.refusal))
	}
	err := t.proof.Prove(s.Multicast.Trees, decided, groups)
	if err != nil {
		decided.Prune, decided.Graft = nil, nil
		decided.Notes = append(decided.Notes,
			fmt.Sprintf("the verifier refused the trees, so nothing is written: %v", err))
	}
}

// change leaves the cables that are off the tree in the first wave, and does all else in the second.
func (t *provedTree) change(mlid events.MLID, held, want fabric.Tree, decided *events.Trees) {
	step := func(guid events.GUID) {
		now := held[guid]
		if !now.And(t.offTree[guid]).Empty() {
			now = now.And(want[guid])
			decided.Prune = append(decided.Prune, events.MFTEntry{Switch: guid, MLID: mlid, Ports: now})
		}
		if now != want[guid] {
			decided.Graft = append(decided.Graft, events.MFTEntry{Switch: guid, MLID: mlid, Ports: want[guid]})
		}
	}
	for guid := range held {
		step(guid)
	}
	for guid := range want {
		if held[guid].Empty() {
			step(guid)
		}
	}
}
