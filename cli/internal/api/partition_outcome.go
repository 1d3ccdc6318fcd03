package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Outcome is what a command about partitions, or a reload, does to hosts, and how far the devices have it.
type Outcome struct {
	whatif.Repartition
	Notes []string `json:"notes"`

	// None of these is there after a dry run, or if nothing was to be recorded.
	Asked   events.Seq        `json:"asked,omitzero"`
	Status  *projector.Status `json:"status,omitempty"`
	Lacking []string          `json:"lacking,omitempty"` // what is recorded, but not yet in force

	edit *events.PartitionEdit // nil for a reload
}

// pruneTimeout is how long a command waits for a switch that does not take its MFT entries.
const pruneTimeout = 15 * time.Second

// await waits for the PKey tables, and then for the MFTs, which follow them in the background.
func (o *Outcome) await(ctx context.Context, m *Manager) error {
	var status projector.Status
	var unpruned bool
	check := func(s *projector.State) {
		status, o.Lacking, unpruned = s.Status(), o.lacking(s), isUnpruned(s, o.Ports)
	}
	err := m.Projection.Await(ctx, func(s *projector.State) bool {
		settled := s.Seq >= o.Asked && s.AtRest()
		if settled {
			check(s)
		}
		return settled
	})
	o.Status = &status
	if err != nil || !unpruned || !status.Converged {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, pruneTimeout)
	defer cancel()
	err = m.Projection.Await(soon, func(s *projector.State) bool { return !isUnpruned(s, o.Ports) })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		o.Lacking, err = append(o.Lacking, "switches still send multicast toward ports that have left its partition"), nil
	}
	return err
}

// lacking says which ports are left with more than they should have, or less. Besides those that changed, it takes
// all that the command names, so that one which is given again does not succeed before it is in force.
func (o *Outcome) lacking(s *projector.State) (lacking []string) {
	named, all := map[events.GUID]bool{}, false
	if o.edit != nil {
		all = len(o.edit.Members) == 0
		for _, member := range o.edit.Members {
			named[member.Port], all = true, all || member.Class != ""
		}
	}
	concerns := func(id events.PortID, guid events.GUID, partition events.PKey) bool {
		_, changed := slices.BinarySearchFunc(o.Ports, id, projector.PKeyChange.Compare)
		return changed || o.edit != nil && o.edit.Key == partition && (all || named[guid])
	}
	var strays, waiting []string
	for _, stray := range projector.Strays(s) {
		if slices.ContainsFunc(stray.Lost, func(key events.PKey) bool { return concerns(stray.PortID, stray.GUID, key) }) {
			strays = append(strays, whatif.HostOf(s, stray.PortID, stray.GUID))
		}
	}
	if s.Plan.Plan != nil && len(s.Plan.Withheld) > 0 {
		for want := range policy.DecidePKeys(s, s.Topology.Sorted()) {
			port, held := want.Port, projector.PKeyTable(s.PKeyTables[want.Port.PortID].Keys)
			waits := func(key events.PKey) bool {
				withheld := slices.Contains(s.Plan.Withheld, key.Number()) && !held.Covers(key)
				return withheld && concerns(port.PortID, port.GUID, key.Number())
			}
			if slices.ContainsFunc(want.Table.Keys, waits) {
				waiting = append(waiting, whatif.HostOf(s, port.PortID, port.GUID))
			}
		}
	}
	if len(strays) > 0 {
		lacking = append(lacking, fmt.Sprintf("out of reach, and so still holding the PKey: %s", Some(strays)))
	}
	if len(waiting) > 0 {
		const format = "without the PKey until a former member is in reach or unplugged: %s"
		lacking = append(lacking, fmt.Sprintf(format, Some(waiting)))
	}
	return lacking
}

// isUnpruned says whether an MFT still leads to a port that has left a partition, for a group that it is not in.
func isUnpruned(s *projector.State, ports []projector.PKeyChange) bool {
	var leavers []*events.PortStatus
	for _, port := range ports {
		leaves := slices.ContainsFunc(port.Before, func(key events.PKey) bool { return !port.After.Has(key) })
		if now := s.Topology.Port(port.PortID); leaves && now != nil && now.Cabled() {
			leavers = append(leavers, now)
		}
	}
	if len(leavers) == 0 {
		return false
	}
	groups := map[events.MLID]*projector.Group{}
	for _, group := range s.Multicast.Groups {
		groups[group.MLID] = group
	}
	for mlid, tree := range s.Multicast.Trees {
		for _, port := range leavers {
			isMember := groups[mlid] != nil && groups[mlid].Members[port.PortID] != 0
			if tree[port.Peer.Node].Has(port.Peer.Port) && !isMember && !s.Multicast.Inherited[mlid][port.PortID] {
				return true
			}
		}
	}
	return false
}
