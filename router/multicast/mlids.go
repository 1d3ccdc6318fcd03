package multicast

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// NewMLIDs gives the lowest free MLIDs to the groups that have none, as far as the switches have room.
// An MLID is not free while an MFT holds it, since its packets would reach the members of a former group.
func NewMLIDs(s *projector.State) (given []events.GroupMLID) {
	m, waiting := &s.Multicast, unaddressed(s)
	if len(waiting) == 0 {
		return nil
	}
	taken := map[events.MLID]bool{}
	for _, group := range m.Groups {
		taken[group.MLID] = true
	}
	// Hosts have the broadcast group at this MLID under OpenSM too, so what the MFTs hold for it is theirs.
	at := slices.IndexFunc(waiting, isBroadcast)
	if at >= 0 && !taken[events.FirstMLID] {
		given = append(given, events.GroupMLID{MGID: waiting[at], MLID: events.FirstMLID})
		taken[events.FirstMLID] = true
		waiting = slices.Delete(waiting, at, at+1)
	}
	if s.MFTPlan.Live {
		for _, change := range s.MFTPlan.MFTs {
			for _, entry := range change.Entries {
				taken[entry.MLID] = true
			}
		}
	}
	for i := 0; i < s.Multicast.MaxGroups() && len(waiting) > 0; i++ {
		if mlid := events.FirstMLID + events.MLID(i); !taken[mlid] && m.Trees[mlid] == nil {
			given, waiting = append(given, events.GroupMLID{MGID: waiting[0], MLID: mlid}), waiting[1:]
		}
	}
	return given
}

// unaddressed lists the groups that have no MLID: those of the configuration in its order, then the rest by name.
func unaddressed(s *projector.State) (waiting []events.MGID) {
	for mgid, group := range s.Multicast.Groups {
		if group.MLID == 0 {
			waiting = append(waiting, mgid)
		}
	}
	if len(waiting) < 2 {
		return waiting
	}
	place := map[events.MGID]int{} // below 0 for those that are configured
	for _, partition := range slices.Backward(s.Partitions()) {
		for _, group := range slices.Backward(partition.Groups) {
			place[group.MGID] = -1 - len(place)
		}
	}
	slices.SortFunc(waiting, events.MGID.Compare)
	slices.SortStableFunc(waiting, func(a, b events.MGID) int { return place[a] - place[b] })
	return waiting
}

// isBroadcast says whether a group is IPoIB's broadcast group of the default partition, in any scope.
func isBroadcast(mgid events.MGID) bool {
	mgid[1] &= 0xf0
	return mgid == events.MGID{0xff, 0x10, 0x40, 0x1b, 0xff, 0xff, 12: 0xff, 0xff, 0xff, 0xff}
}
