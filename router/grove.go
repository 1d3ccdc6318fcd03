package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// A grove is a backbone that was proved together with the unicast tables of one plan.
type grove struct {
	graph    *fabric.Graph
	backbone *multicast.Backbone
	proof    *verify.Backbone
	stops    map[fabric.Switch]bool // the switches that it was proved for
	barred   fabric.Tree            // by switch: the ports toward other switches that are not on it
	refusal  error                  // why it has no cables
}

// newGrove takes the first backbone that the verifier admits. It joins the switches that have servers or members:
// a switch that no packet comes to should not get a backbone refused.
func (r *Router) newGrove(groups map[events.MLID][]fabric.Member) *grove {
	s := r.state
	live, gate := r.settledGate()
	g := &grove{graph: live, backbone: multicast.Bare(live), proof: verify.NoBackbone(live), stops: map[fabric.Switch]bool{}}
	for at := range fabric.Switch(len(live.Switches)) {
		if live.Switches[at].Servers() > 0 {
			g.stops[at] = true
		}
	}
	for _, members := range groups {
		for _, member := range members {
			g.stops[live.Find(member.Node)] = true
		}
	}
	used := fabric.Tree{}
	for _, tree := range s.Multicast.Trees {
		for guid, ports := range tree {
			used[guid] = used[guid].Or(ports)
		}
	}
	j := &job{state: s}
	j.shun(live)
	for backbone := range multicast.Offers(j.Graph, j.switches(s.Routing.Order), used) {
		proof, err := gate.ProveBackbone(live, backbone.Span(g.stops), s.Multicast.SL)
		g.refusal = err
		if err == nil {
			g.backbone, g.proof = backbone, proof
			break
		}
	}
	cables := g.backbone.Span(g.stops)
	g.barred = fabric.Tree{}
	for _, v := range live.Switches {
		g.barred[v.GUID] = s.Topology.Trunks(v.GUID).Less(cables[v.GUID])
	}
	return g
}

const noRoomForTrees = "no multicast tree is safe beside the routes in place"

// barredBy says whether fresh routes would make room for a backbone. IPoIB cannot do without one. Routes by LASH
// lose the VL that they leave to multicast when a link with fewer VLs comes up.
func (g *grove) barredBy(s *projector.State) bool {
	sharesVL := s.Routing.Engine == events.LASH && s.Routing.GroupLevel == 0 && portLanes(s.Topology) > 0
	return g != nil && g.refusal != nil && (s.Routing.Found || sharesVL)
}

// settledGate returns a gate that has the tables of a converged fabric, and its graph.
func (r *Router) settledGate() (*fabric.Graph, *verify.Gate) {
	s := r.state
	if w := r.warm; w != nil && w.basis == s.Settled && len(w.touched) == 0 {
		return w.graph, w.gate
	}
	graph := fabric.NewGraph(s.Topology, s.DecidedLID)
	graph.Prune(s.Topology)
	borrow(graph, s.LFTs)
	levels := s.SLsIn(graph)
	if levels == nil {
		levels = realTraffic
	}
	return graph, verify.NewGate(graph, graph.Routes(s.LFTs), levels)
}

func (g *grove) covers(groups map[events.MLID][]fabric.Member) bool {
	for _, members := range groups {
		if slices.ContainsFunc(members, func(m fabric.Member) bool { return !g.stops[g.graph.Find(m.Node)] }) {
			return false
		}
	}
	return true
}

// grow adds to a decision what turns the held trees of these groups into their parts of the backbone, and proves it.
func (g *grove) grow(s *projector.State, groups map[events.MLID][]fabric.Member, decided *events.Trees) {
	crowded := 0
	for mlid, members := range groups {
		want := g.backbone.Tree(members)
		for guid := range want {
			if int(mlid-events.FirstMLID) >= s.Topology.Nodes[guid].Groups {
				delete(want, guid)
				if groups[mlid] != nil {
					crowded++
				}
				delete(groups, mlid) // it is still proved safe, but not whole
			}
		}
		g.change(mlid, s.Multicast.Trees[mlid], want, decided)
	}
	slices.SortFunc(decided.Prune, events.MFTEntry.Compare)
	slices.SortFunc(decided.Graft, events.MFTEntry.Compare)
	if crowded > 0 {
		decided.Notes = append(decided.Notes, fmt.Sprintf("%d groups miss some members, since a switch's multicast table is too small for their MLIDs", crowded))
	}
	if g.refusal != nil {
		groups = nil
		decided.Notes = append(decided.Notes,
			fmt.Sprintf("multicast stays within each switch, since every tree that was tried makes %v", g.refusal))
	}
	if err := g.proof.Prove(s.Multicast.Trees, decided, groups); err != nil {
		decided.Prune, decided.Graft = nil, nil
		decided.Notes = append(decided.Notes, fmt.Sprintf("the verifier refused the trees, so nothing is written: %v", err))
	}
}

// change leaves the cables that are barred in the first wave, and does all else in the second.
func (g *grove) change(mlid events.MLID, held, want fabric.Tree, decided *events.Trees) {
	step := func(guid events.GUID) {
		now := held[guid]
		if !now.And(g.barred[guid]).Empty() {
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
