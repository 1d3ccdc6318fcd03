package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// A job is the state in the dense form in which engines and the wave planner read it.
// Its Held rows are the state's own tables, so whoever edits them must put them back.
type job struct {
	waves.Start               // its Graph has every cable, since traffic is still on those that are being drained
	Graph       *fabric.Graph // less the shunned cables: what engines route
	shunned     []trunk
	state       *projector.State

	lids              []events.Assignment
	manager           events.LID
	address, activate bool // the plan needs these steps
	running           bool // some host may have open connections
	keepOrder         bool // fresh routes may not change the order of the switches, which can cost a pause
	hush              bool // the latest proof holds only without the multicast trees
	oneSided          bool // some cable is reported by one of its ends only, and is left out
}

func (r *Router) newJob(lids *addressBook) *job {
	t := r.state.Topology
	j := &job{state: r.state, lids: lids.changes, manager: lids.lids[t.Origin].LID}
	j.Graph = fabric.NewGraph(t, lids.of)
	j.oneSided = j.Graph.Prune(t)
	j.Held = borrow(j.Graph, r.state.LFTs)
	j.Waiting, j.Silent = j.Graph.PortsIn(t, events.Waiting), j.Graph.PortsIn(t, events.Unresponsive)
	j.shun(j.Graph)
	for _, node := range t.Nodes {
		for port := range node.Addressed() {
			j.address = j.address || fabric.HeldLID(port) != lids.of(port) || port.Manager != j.manager
			j.running = j.running || !node.IsSwitch() && port.State == events.Active
		}
		for i := range node.Ports {
			j.activate = j.activate || node.Ports[i].State == events.Waiting && node.Ports[i].Cabled()
		}
	}
	// The log does not hold keys and partitions, so the bridge is asked to see to them whenever they may be new.
	j.address = j.address || j.activate || max(r.state.Started, r.state.Configured) > r.state.Settled
	return j
}

func (j *job) shun(live *fabric.Graph) {
	j.Start.Graph, j.shunned = live, shunned(live, j.state)
	j.Graph = without(live, j.shunned)
}

// borrow returns tables as routes without a copy, which at the limit of LIDs would take 160 MB. It widens the
// graph to the longest table, since entries for LIDs that left still carry packets, and pads the shorter ones.
func borrow(g *fabric.Graph, tables fabric.LFTs) fabric.Routes {
	for _, v := range g.Switches {
		g.Widen(len(tables[v.GUID]))
	}
	routes := make(fabric.Routes, len(g.Switches))
	for s, v := range g.Switches {
		routes[s] = tables[v.GUID]
		if len(routes[s]) < len(g.Homes) {
			routes[s] = fabric.BlankLFT(len(g.Homes))
			copy(routes[s], tables[v.GUID])
			tables[v.GUID] = routes[s]
		}
	}
	return routes
}

// grew says whether cables between switches have come that do not yet have their share.
func (j *job) grew() bool {
	for s, v := range j.Graph.Switches {
		for _, link := range v.Links {
			if j.Waiting.Has(fabric.Switch(s), link.Port) {
				return true
			}
		}
	}
	return max(j.state.Routing.Grown, j.state.Undrained, j.state.Rejoined) > j.state.Settled
}

// guids returns the GUIDs of those switches that are still in the fabric.
func (j *job) guids(switches []fabric.Switch) []events.GUID {
	var guids []events.GUID
	for _, s := range switches {
		if v := &j.Graph.Switches[s]; v.LID != 0 {
			guids = append(guids, v.GUID)
		}
	}
	return guids
}

// switches is the reverse of guids.
func (j *job) switches(guids []events.GUID) []fabric.Switch {
	var switches []fabric.Switch
	for _, guid := range guids {
		if s := j.Graph.Find(guid); s != fabric.NoSwitch {
			switches = append(switches, s)
		}
	}
	return switches
}
