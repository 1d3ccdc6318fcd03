package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A flow is the path from one switch's hosts to one LID, on its VL.
type flow struct {
	vl   *vl
	from fabric.Switch
	path path
}

// traffic holds on their VLs all the paths that hosts' packets can take while the LFTs change.
type traffic struct {
	sc    *scheduler
	net   *channels.Net
	vls   vlStack
	flows map[events.LID][]flow // of the LIDs that have pending entries
}

// newTraffic returns nil if the LFTs can deadlock as they are.
func newTraffic(sc *scheduler) *traffic {
	t := &traffic{sc, sc.net, vlStack{net: sc.net}, map[events.LID][]flow{}}
	for _, e := range sc.pending {
		t.flows[e.lid] = nil
	}
	for _, lid := range slices.Concat(sc.start.lids...) {
		flows := t.flowsTo(lid)
		if !addFlows(flows) {
			return nil
		}
		if _, changing := t.flows[lid]; changing {
			t.flows[lid] = flows
		}
	}
	return t
}

func (t *traffic) flowsTo(lid events.LID) []flow {
	return flowsAlong(t.sc.start, column{t.net, t.sc.now, lid}, &t.vls, t.sc.change.SLs)
}

func flowsAlong(s *start, tree column, vls *vlStack, sls fabric.SLs) (flows []flow) {
	home := tree.home()
	if home.IsHost() {
		for _, from := range s.parts[s.partOf[home.Switch]] {
			if hasHosts(s.net.Graph, from) {
				flows = append(flows, flow{vls.on(sls[from][home.Switch]), from, tree.path(nil, from)})
			}
		}
	}
	return flows
}

// load puts all the paths of some routes on their VLs, and says whether they fit.
func load(s *start, vls *vlStack, routes fabric.Routes, sls fabric.SLs) bool {
	for _, lid := range slices.Concat(s.lids...) {
		if !addFlows(flowsAlong(s, column{s.net, routes, lid}, vls, sls)) {
			return false
		}
	}
	return true
}

// addFlows adds all the flows, or none.
func addFlows(flows []flow) bool {
	for i, f := range flows {
		if !f.vl.add(f.path) {
			removeFlows(flows[:i])
			return false
		}
	}
	return true
}

func removeFlows(flows []flow) {
	for _, f := range flows {
		f.vl.remove(f.path)
	}
}

// move adds waves for as long as some entry can change without a pause.
func (t *traffic) move() {
	for wave := 0; wave < maxLiveWaves && t.sc.stuck(); wave++ {
		moved := t.advance()
		if len(moved) == 0 {
			return
		}
		t.sc.emit(moved)
		t.sc.pending = slices.DeleteFunc(t.sc.pending, t.sc.done)
	}
}

// advance writes and returns the pending entries that can safely change in one wave.
func (t *traffic) advance() (moved []entry) {
	var trial []flow
	var lids []events.LID
	for _, e := range t.sc.pending {
		if !t.ready(e) {
			continue
		}
		diverted := t.diverted(e)
		if addFlows(diverted) {
			moved, trial, lids = append(moved, e), append(trial, diverted...), append(lids, e.lid)
		}
	}
	t.sc.write(moved)
	slices.Sort(lids)
	for _, lid := range slices.Compact(lids) {
		flows := t.flowsTo(lid)
		addFlows(flows) // cannot fail: each is part of a path that the VLs hold
		removeFlows(t.flows[lid])
		t.flows[lid] = flows
	}
	removeFlows(trial)
	return moved
}

// ready says whether packets that take an entry's new port will keep to the target from there on. A live
// entry also waits until that path is complete, so that it loses nothing.
func (t *traffic) ready(e entry) bool {
	for _, c := range (column{t.net, t.sc.aim, e.lid}).path(nil, e.at) {
		if onward := (entry{t.net.Head[c], e.lid}); !t.sc.done(onward) && (t.sc.forwards(onward) || t.sc.forwards(e)) {
			return false
		}
	}
	return true
}

// diverted returns the flows that come to an entry, as they would go on by the target.
func (t *traffic) diverted(e entry) (flows []flow) {
	target := column{t.net, t.sc.aim, e.lid}
	for _, f := range t.flows[e.lid] {
		before := 1 + slices.IndexFunc(f.path, func(c channels.Channel) bool { return t.net.Head[c] == e.at })
		if before > 0 || f.from == e.at {
			flows = append(flows, flow{f.vl, f.from, target.path(slices.Clone(f.path[:before]), e.at)})
		}
	}
	return flows
}
