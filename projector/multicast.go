package projector

import "github.com/fabricctl/fabricctl/events"

// Multicast is the groups, and the trees that carry their packets.
type Multicast struct {
	Groups map[events.MGID]*Group
}

// Group is a multicast group and its members.
type Group struct {
	events.Group
	MLID       events.MLID // 0 until the router has given one
	Configured bool        // it lives on with no members
	Members    map[events.End]events.Join
}

func (s *State) foldMulticast(event events.Event) {
	m := &s.Multicast
	if m.Groups == nil {
		m.Groups = map[events.MGID]*Group{}
	}
	create := func(group events.Group) *Group {
		if m.Groups[group.MGID] == nil {
			m.Groups[group.MGID] = &Group{Group: group, Members: map[events.End]events.Join{}}
		}
		return m.Groups[group.MGID]
	}
	switch body := event.Body.(type) {
	case *events.Config:
		for _, partition := range s.Partitions() {
			for _, group := range partition.Groups {
				create(group).Configured = true
			}
		}
	case *events.Memberships:
		for _, group := range body.Created {
			create(group)
		}
		for _, change := range body.Changes {
			if group := m.Groups[change.MGID]; group != nil {
				if group.Members[change.End] = change.Join; change.Join == 0 {
					delete(group.Members, change.End)
				}
			}
		}
	case *events.Plan:
		m.address(body.MLIDs)
	case *events.Trees:
		m.address(body.MLIDs)
	}
}

func (m *Multicast) address(mlids []events.GroupMLID) {
	for _, given := range mlids {
		if group := m.Groups[given.MGID]; group != nil {
			group.MLID = given.MLID
		}
	}
}

// GroupLevel returns the service level that a group's members are told to use.
func (s *State) GroupLevel(group *Group) events.Level { return group.Level }

// GroupRoom returns how many groups the fabric can carry.
func (s *State) GroupRoom() int { return 1024 }
