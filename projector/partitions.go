package projector

import "github.com/fabricctl/fabricctl/events"

// Partitions returns those that are in force.
func (s *State) Partitions() []events.Partition {
	if len(s.Config.Partitions) > 0 {
		return s.Config.Partitions
	}
	broadcast := events.Group{
		MGID: events.MGID{0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 12: 0xff, 0xff, 0xff, 0xff},
		Key:  events.DefaultPartition | events.Full, QKey: 0x0b1b, MTU: 2048, Rate: 3, Life: 18,
	}
	return []events.Partition{{
		Name: "Default", Key: events.DefaultPartition,
		Members: []events.Member{{Class: events.AllPorts, Full: true}}, Groups: []events.Group{broadcast},
	}}
}

// Keyring knows the partitions of every port, for one configuration and one place of the manager.
type Keyring struct{}

// Keyring returns the present one. Making it takes a pass over the configuration.
func (s *State) Keyring() *Keyring { return new(Keyring) }

// Keys returns the table of a host's port, or of port 0 of a switch. The caller must not change it.
func (k *Keyring) Keys(kind events.NodeKind, port *events.PortStatus) []events.PKey {
	return []events.PKey{events.DefaultPartition | events.Full}
}
