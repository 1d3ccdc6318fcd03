package history

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// WholeState is the kind of a RouteChange that no event made, and that holds whole LFTs.
const WholeState events.Kind = "state"

// A RouteChange is what one event did to the LFTs that the switches hold.
type RouteChange struct {
	Seq      events.Seq     `json:"seq"`
	Time     time.Time      `json:"time"`
	Kind     events.Kind    `json:"kind"`
	Reason   string         `json:"reason"`
	Plan     events.Seq     `json:"plan,omitzero"` // absent for LFTs that were read, not written
	Wave     events.Wave    `json:"wave,omitzero"`
	Entries  int            `json:"entries"`
	Switches []SwitchChange `json:"switches"`

	// On Ethernet, it is what one event did to links or to flows.
	Links []Change         `json:"links,omitempty"`
	Flows []ethernet.Entry `json:"flows,omitempty"` // with a new port or path
	Ended events.Name      `json:"ended,omitzero"`  // a job whose flows are gone

	// Connections come and go too often to be told one by one.
	JobsBegun []events.Name `json:"jobs_begun,omitempty"` // by their first connection
	JobsEnded []events.Name `json:"jobs_ended,omitempty"` // with their last
}

// Empty says whether there is nothing to tell.
func (c RouteChange) Empty() bool {
	return len(c.Switches)+len(c.Links)+len(c.Flows)+len(c.JobsBegun)+len(c.JobsEnded) == 0 && c.Ended == ""
}

// A SwitchChange is one switch's part of a RouteChange.
type SwitchChange struct {
	Name   string      `json:"name"`
	GUID   events.GUID `json:"guid"`
	Gone   bool        `json:"gone,omitzero"` // and its LFT with it
	Routes []RouteRun  `json:"routes,omitempty"`
}

// A RouteRun is the ports for consecutive LIDs, as numbers: encoding/json would make base64 of bytes.
type RouteRun struct {
	LID   events.LID `json:"lid"`
	Ports []uint16   `json:"ports"`
}

// A Watch folds a log, and tells the changes to routes. With Nodes it tells only of their LFTs, and of the
// routes to those that are hosts.
type Watch struct {
	State   *projector.State
	Nodes   []events.GUID
	Devices ethernet.Directory // the same for Ethernet
}

// Whole returns the present LFTs, as a change from none.
func (w Watch) Whole() RouteChange {
	change := RouteChange{Seq: w.State.Seq, Time: w.State.Time, Kind: WholeState, Switches: []SwitchChange{}}
	change.Reason = "what the switches hold"
	w.State = w.State.WithUnknown()
	for _, guid := range slices.Sorted(maps.Keys(w.State.LFTs)) {
		w.add(&change, events.TableChange{Switch: guid, Runs: fabric.LFT{}.Diff(w.State.LFTs[guid])})
	}
	change.Flows = w.wantedFlows(w.State.Ethernet.List("", netip.Addr{}))
	return change
}

// Apply folds the next event.
func (w Watch) Apply(event events.Event) RouteChange {
	switch event.Body.(type) {
	case *events.Ethernet, *events.Job, *events.Steering, *events.Connections:
		return w.applyEthernet(event)
	}
	s := w.State
	lfts := s.LFTChanges(event)
	change := RouteChange{Seq: event.Seq, Time: event.When(), Kind: event.Kind, Reason: "read from the fabric"}
	if applied, ok := event.Body.(*events.Applied); ok && len(lfts) > 0 {
		change.Reason, change.Plan, change.Wave = s.Plan.Reason, applied.Plan, applied.Wave
	}
	if seen, ok := event.Body.(*events.Observation); ok {
		for _, guid := range seen.Gone {
			if s.LFTs[guid] != nil && w.wantsTable(guid) {
				gone := SwitchChange{Name: s.LastKnown().Name(guid), GUID: guid, Gone: true}
				change.Switches = append(change.Switches, gone)
			}
		}
	}
	s.Apply(event)
	for _, lft := range lfts {
		w.add(&change, lft)
	}
	return change
}

func (w Watch) applyEthernet(event events.Event) RouteChange {
	s, links := w.State, changesBy(w.State, event)
	change := RouteChange{Seq: event.Seq, Time: event.When(), Kind: event.Kind, Switches: []SwitchChange{}}
	change.Reason = stepOf(s, event, links).Text
	unwanted := func(link Change) bool { return !w.wantsDevice(link.At.device(), link.Peer.device()) }
	change.Links = slices.DeleteFunc(links, unwanted)
	var rerouted []*ethernet.Flow
	switch body := event.Body.(type) {
	case *events.Job:
		if job := s.Ethernet.Jobs[body.Name]; job != nil && len(job.Flows) > 0 {
			change.Ended = body.Name
		}
	case *events.Connections:
		for _, news := range body.Open {
			if flow := s.Ethernet.Connection(news.ConnectionKey); flow != nil && reroutes(s.Ethernet, flow, news) {
				rerouted = append(rerouted, flow)
			}
		}
	}
	before := JobSizes(s.Ethernet, event)
	s.Apply(event)
	for _, job := range slices.Sorted(maps.Keys(before)) {
		switch after := JobSize(s.Ethernet, job); {
		case event.Kind == events.KindJob || w.Devices != nil:
		case before[job] == 0 && after > 0:
			change.JobsBegun = append(change.JobsBegun, job)
		case before[job] > 0 && after == 0:
			change.JobsEnded = append(change.JobsEnded, job)
		}
	}
	if steering, ok := event.Body.(*events.Steering); ok {
		change.Flows = s.Ethernet.Steers(steering)
	}
	if len(rerouted) > 0 {
		names := s.Ethernet.Names()
		for _, flow := range rerouted {
			change.Flows = append(change.Flows, names.Entry(flow))
		}
	}
	change.Flows = w.wantedFlows(change.Flows)
	return change
}

func (w Watch) wantedFlows(flows []ethernet.Entry) []ethernet.Entry {
	return slices.DeleteFunc(flows, func(flow ethernet.Entry) bool {
		from, to := events.Name(flow.From.String()), events.Name(flow.To.String())
		devices := []events.Name{flow.Uplink.Switch, flow.FromHost, flow.ToHost, from, to}
		for _, path := range []events.Path{flow.Path, flow.InUse.Path} {
			for link := range path.Links() {
				devices = append(devices, link.Switch)
			}
		}
		return !w.wantsDevice(devices...)
	})
}

func (w Watch) wantsDevice(names ...events.Name) bool {
	for _, name := range names {
		if _, wanted := w.Devices[name]; wanted {
			return true
		}
	}
	return w.Devices == nil
}

func (w Watch) wantsTable(guid events.GUID) bool {
	return w.Nodes == nil || slices.Contains(w.Nodes, guid)
}

func (w Watch) add(change *RouteChange, lft events.TableChange) {
	if !w.wantsTable(lft.Switch) {
		lft.Runs = w.toHosts(lft.Runs)
	}
	if len(lft.Runs) == 0 {
		return
	}
	one := SwitchChange{Name: w.State.Topology.Name(lft.Switch), GUID: lft.Switch}
	for _, run := range lft.Runs {
		ports := make([]uint16, len(run.Ports))
		for i, port := range run.Ports {
			ports[i] = uint16(port)
		}
		one.Routes = append(one.Routes, RouteRun{run.First, ports})
	}
	change.Entries, change.Switches = change.Entries+lft.Runs.Len(), append(change.Switches, one)
}

func (w Watch) toHosts(runs events.Runs) (kept events.Runs) {
	wanted := map[events.LID]bool{}
	for _, guid := range w.Nodes {
		if node := w.State.Topology.Nodes[guid]; node != nil && !node.IsSwitch() {
			for port := range node.Addressed() {
				wanted[port.LID] = true
			}
		}
	}
	for lid, port := range runs.All() {
		if wanted[lid] {
			kept = kept.Add(lid, port)
		}
	}
	return kept
}

// Mentions says whether an event names any of some nodes or devices. Whatever its kind, it spells their GUIDs one way.
func Mentions(event events.Event, nodes []events.GUID, devices ethernet.Directory) bool {
	has := func(text string) bool { return bytes.Contains(event.Data, []byte(text)) }
	hasAddress := func(address netip.Addr) bool { return has(fmt.Sprintf("%q", address)) }
	for name, addresses := range devices {
		inPath := has(`"`+string(name)+":") || has(" "+string(name)+":")
		if has(fmt.Sprintf("%q", name)) || inPath && addresses == nil || slices.ContainsFunc(addresses, hasAddress) {
			return true
		}
	}
	return slices.ContainsFunc(nodes, func(guid events.GUID) bool { return has(guid.String()) })
}
