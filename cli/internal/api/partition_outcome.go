package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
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
}

// pruneTimeout is how long a command waits for a switch that does not take its MFT entries.
const pruneTimeout = 15 * time.Second

// await waits for the PKey tables, and then for the MFTs, which follow them in the background.
func (o *Outcome) await(ctx context.Context, m *Manager) error {
	var status projector.Status
	var unpruned bool
	check := func(s *projector.State) {
		status, o.Lacking, unpruned = s.Status(), lackingOf(s, o.Ports), isUnpruned(s, o.Ports)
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

// lackingOf says which of some ports are left with more than they should have, or less.
func lackingOf(s *projector.State, ports []projector.PKeyChange) (lacking []string) {
	var strays, waiting []string
	for _, stray := range projector.Strays(s) {
		_, changed := slices.BinarySearchFunc(ports, stray.PortID, projector.PKeyChange.Compare)
		if changed {
			strays = append(strays, whatif.HostOf(s, stray.PortID, stray.GUID))
		}
	}
	for _, port := range ports {
		held := projector.PKeyTable(s.PKeyTables[port.PortID].Keys)
		waits := func(key events.PKey) bool { return slices.Contains(s.Plan.Withheld, key.Number()) && !held.Covers(key) }
		if s.Plan.Plan != nil && port.Node != nil && slices.ContainsFunc(port.After, waits) {
			waiting = append(waiting, whatif.HostOf(s, port.PortID, port.GUID))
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
