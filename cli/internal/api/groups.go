package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

var (
	// Groups lists the multicast groups.
	Groups = query("groups", groups)
	// Group lists the members and the MFT entries of one.
	Group = query("group", group)
)

// A GroupSummary without a Group is a multicast tree that another manager wrote.
type GroupSummary struct {
	*events.Group
	MLID       events.MLID `json:"mlid"`
	Configured bool        `json:"configured"`
	Receivers  int         `json:"receivers"`
	SendOnly   int         `json:"send_only"`
	Switches   int         `json:"switches"`
	Whole      bool        `json:"whole"` // the switches deliver it as they should
	Why        string      `json:"why,omitzero"`
}

func groups(ctx context.Context, s *Service, r AtRequest) ([]GroupSummary, error) {
	state, err := s.fabricAt(ctx, r.At)
	if err != nil {
		return nil, err
	}
	return summarizeGroups(state), nil
}

func summarizeGroups(state *projector.State) []GroupSummary {
	m, list := &state.Multicast, []GroupSummary{}
	delivery, unknown := verify.NewDelivery(fabric.NewGraph(state.Topology, fabric.HeldLID)), maps.Clone(m.Trees)
	for _, mgid := range slices.SortedFunc(maps.Keys(m.Groups), events.MGID.Compare) {
		group := m.Groups[mgid]
		tree := m.Trees[group.MLID]
		one := GroupSummary{Group: new(group.Group), MLID: group.MLID, Configured: group.Configured}
		one.Level, one.Switches = projector.GroupSL(state, group), len(tree)
		for _, join := range group.Members {
			if join.Receives() {
				one.Receivers++
			} else {
				one.SendOnly++
			}
		}
		members := append(group.Attached(state.Topology), m.InheritedMembers(state.Topology, group.MLID)...)
		if group.MLID == 0 {
			one.Why = "it waits for an MLID"
		} else if err := delivery.Check(tree, members); err != nil {
			one.Why = err.Error()
		}
		one.Whole = one.Why == ""
		list = append(list, one)
		delete(unknown, group.MLID)
	}
	const noGroup = "the log knows no group for these entries"
	for mlid, tree := range unknown {
		list = append(list, GroupSummary{MLID: mlid, Switches: len(tree), Why: noGroup})
	}
	slices.SortStableFunc(list, func(a, b GroupSummary) int { return int(a.MLID) - int(b.MLID) })
	return list
}

// GroupRequest names a group by its MGID or its MLID.
type GroupRequest struct {
	At    projector.When `json:"at,omitzero"`
	Group string         `json:"group"`
}

// GroupResult is the answer of Group.
type GroupResult struct {
	GroupSummary
	Members []GroupMember `json:"members"`
	Entries []MFTEntry    `json:"branches"`
}

// A GroupMember is a port that has joined.
type GroupMember struct {
	events.PortID
	Name     string           `json:"name"`
	Join     events.JoinState `json:"join"`
	Receives bool             `json:"receives"`
}

// An MFTEntry is the ports on which a switch forwards a group.
type MFTEntry struct {
	Switch events.GUID     `json:"switch"`
	Name   string          `json:"name"`
	Ports  events.PortMask `json:"ports"`
}

func group(ctx context.Context, s *Service, r GroupRequest) (GroupResult, error) {
	state, err := s.fabricAt(ctx, r.At)
	if err != nil {
		return GroupResult{}, err
	}
	mgid, notMGID := events.ParseMGID(r.Group)
	mlid, notMLID := strconv.ParseUint(r.Group, 0, 16)
	if notMGID != nil && (notMLID != nil || events.MLID(mlid) < events.FirstMLID) {
		return GroupResult{}, fmt.Errorf("%q is neither an MGID nor an MLID, which is from 0xc000 to 0xfffe", r.Group)
	}
	for _, one := range summarizeGroups(state) {
		if notMGID == nil && one.Group != nil && one.MGID == mgid || notMGID != nil && one.MLID == events.MLID(mlid) {
			return describeGroup(state, one), nil
		}
	}
	return GroupResult{}, fmt.Errorf("there is no group %s: `fabricctl groups` lists them", r.Group)
}

func describeGroup(state *projector.State, summary GroupSummary) GroupResult {
	r, tree := GroupResult{summary, []GroupMember{}, []MFTEntry{}}, state.Multicast.Trees[summary.MLID]
	if summary.Group != nil {
		members, known := state.Multicast.Groups[summary.MGID].Members, state.LastKnown()
		for _, port := range slices.SortedFunc(maps.Keys(members), events.PortID.Compare) {
			join := members[port]
			r.Members = append(r.Members, GroupMember{port, known.PortName(port), join, join.Receives()})
		}
	}
	for _, guid := range slices.Sorted(maps.Keys(tree)) {
		ports := tree[guid].Less(events.PortMask{}.With(fabric.Unacknowledged))
		r.Entries = append(r.Entries, MFTEntry{guid, state.Topology.Name(guid), ports})
	}
	return r
}
