package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

type groupsCommand struct {
	Group string `arg:"" optional:"" help:"An MGID, or an MLID such as 0xc000."`
	atFlag
}

func (g groupsCommand) Run(c *call) error {
	state, err := c.stateAt(g.At)
	if err != nil {
		return err
	}
	list := listGroups(state)
	if g.Group == "" {
		return c.show(list)
	}
	mgid, notMGID := events.ParseMGID(g.Group)
	mlid, notMLID := strconv.ParseUint(g.Group, 0, 16)
	if notMGID != nil && (notMLID != nil || events.MLID(mlid) < events.FirstMLID) {
		return fmt.Errorf("%q is neither an MGID nor an MLID, which is from 0xc000 to 0xfffe", g.Group)
	}
	for _, line := range list {
		if notMGID == nil && line.Group != nil && line.MGID == mgid || notMGID != nil && line.MLID == events.MLID(mlid) {
			return c.show(describeGroup(state, line))
		}
	}
	return fmt.Errorf("there is no group %s: `fabricctl groups` lists them", g.Group)
}

// A groupLine without a Group is a tree that another manager wrote.
type groupLine struct {
	*events.Group
	MLID       events.MLID `json:"mlid"`
	Configured bool        `json:"configured"`
	Receivers  int         `json:"receivers"`
	SendOnly   int         `json:"send_only"`
	Switches   int         `json:"switches"`
	Whole      bool        `json:"whole"` // the switches deliver it as they should
	Why        string      `json:"why,omitzero"`
}

type groupList []groupLine

func listGroups(state *projector.State) groupList {
	m, list := &state.Multicast, groupList{}
	delivery, unknown := verify.NewDelivery(fabric.NewGraph(state.Topology, fabric.HeldLID)), maps.Clone(m.Trees)
	for _, mgid := range slices.SortedFunc(maps.Keys(m.Groups), events.MGID.Compare) {
		group := m.Groups[mgid]
		line := groupLine{Group: new(group.Group), MLID: group.MLID, Configured: group.Configured, Switches: len(m.Trees[group.MLID])}
		line.Level = projector.GroupSL(state, group)
		for _, join := range group.Members {
			if join.Receives() {
				line.Receivers++
			} else {
				line.SendOnly++
			}
		}
		if group.MLID == 0 {
			line.Why = "it waits for an MLID"
		} else if err := delivery.Check(m.Trees[group.MLID], append(group.Attached(state.Topology), state.Multicast.InheritedMembers(state.Topology, group.MLID)...)); err != nil {
			line.Why = err.Error()
		}
		line.Whole = line.Why == ""
		list = append(list, line)
		delete(unknown, group.MLID)
	}
	for mlid, tree := range unknown {
		list = append(list, groupLine{MLID: mlid, Switches: len(tree), Why: "the log knows no group for these entries"})
	}
	slices.SortStableFunc(list, func(a, b groupLine) int { return int(a.MLID) - int(b.MLID) })
	return list
}

func (list groupList) write(s *sheet) {
	s.line("MLID", "MGID", "KEY", "MTU", "LEVEL", "RECEIVERS", "SEND-ONLY", "SWITCHES", "TREE")
	for _, g := range list {
		mlid, tree, facts := "-", g.Why, slices.Repeat([]string{"-"}, 6)
		if g.MLID != 0 {
			mlid = fmt.Sprintf("%#x", g.MLID)
		}
		if g.Whole {
			tree = "whole"
		}
		if g.Group != nil {
			facts = []string{g.MGID.String(), g.Key.String(), number(g.MTU), number(g.Level), count(g.Receivers), count(g.SendOnly)}
		}
		s.line(slices.Concat([]string{mlid}, facts, []string{count(g.Switches), tree})...)
	}
}

type groupPage struct {
	groupLine
	Members  []groupMember `json:"members"`
	Branches []groupBranch `json:"branches"`
}

type groupMember struct {
	events.PortID
	Name     string           `json:"name"`
	Join     events.JoinState `json:"join"`
	Receives bool             `json:"receives"`
}

type groupBranch struct {
	Switch events.GUID     `json:"switch"`
	Name   string          `json:"name"`
	Ports  events.PortMask `json:"ports"`
}

func describeGroup(state *projector.State, line groupLine) groupPage {
	page, tree := groupPage{line, []groupMember{}, []groupBranch{}}, state.Multicast.Trees[line.MLID]
	if line.Group != nil {
		members, known := state.Multicast.Groups[line.MGID].Members, state.LastKnown()
		for _, end := range slices.SortedFunc(maps.Keys(members), events.PortID.Compare) {
			page.Members = append(page.Members, groupMember{end, known.PortName(end), members[end], members[end].Receives()})
		}
	}
	for _, guid := range slices.Sorted(maps.Keys(tree)) {
		page.Branches = append(page.Branches, groupBranch{guid, state.Topology.Name(guid), tree[guid].Less(events.PortMask{}.With(fabric.Unacknowledged))})
	}
	return page
}

func (p groupPage) write(s *sheet) {
	groupList{p.groupLine}.write(s)
	if len(p.Members) > 0 {
		s.line()
		s.line("MEMBER", "ROLE")
	}
	for _, member := range p.Members {
		s.line(member.Name, map[bool]string{true: "receives", false: "only sends"}[member.Receives])
	}
	if len(p.Branches) > 0 {
		s.line()
		s.line("SWITCH", "PORTS")
	}
	for _, branch := range p.Branches {
		var ports []string
		for port := range branch.Ports.All() {
			ports = append(ports, number(port))
		}
		s.line(branch.Name, strings.Join(ports, " "))
	}
}
