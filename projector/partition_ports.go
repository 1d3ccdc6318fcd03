package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// PartitionPorts is a partition, and the ports of the fabric that the configuration puts into it.
type PartitionPorts struct {
	Name    string          `json:"name"`
	Key     events.PKey     `json:"key"`
	Full    []events.PortID `json:"full"`
	Limited []events.PortID `json:"limited"`
	Absent  []events.GUID   `json:"absent"` // named, but no port of the fabric
	Groups  []events.MGID   `json:"groups"`
}

// PortsByPartition returns the partitions in the order of the configuration.
func PortsByPartition(s *State) []PartitionPorts {
	partitions, pkeys := s.Partitions(), s.PKeys()
	list := make([]PartitionPorts, len(partitions))
	byKey, present := map[events.PKey]*PartitionPorts{}, map[events.GUID]bool{}
	for i, p := range partitions {
		list[i] = PartitionPorts{p.Name, p.Key, []events.PortID{}, []events.PortID{}, []events.GUID{}, []events.MGID{}}
		byKey[p.Key] = &list[i]
	}
	for _, node := range s.LastKnown().Sorted() {
		for port := range node.Addressed() {
			present[port.GUID] = true
			for _, key := range pkeys.Keys(node.Kind, port) {
				if r := byKey[key.Number()]; r != nil && key.IsFull() {
					r.Full = append(r.Full, port.PortID)
				} else if r != nil {
					r.Limited = append(r.Limited, port.PortID)
				}
			}
		}
	}
	for i, p := range partitions {
		r := &list[i]
		for _, member := range p.Members {
			if member.Class == "" && !member.Out && !present[member.Port] {
				r.Absent = append(r.Absent, member.Port)
			}
		}
		slices.Sort(r.Absent)
		r.Absent = slices.Compact(r.Absent)
		for _, group := range p.Groups {
			r.Groups = append(r.Groups, group.MGID)
		}
	}
	return list
}
