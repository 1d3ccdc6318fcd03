package events

import (
	"encoding/json"
	"fmt"
	"slices"
)

// PKey is a P_Key: a partition's number in 15 bits, and above those whether a port is a full member.
type PKey uint16

const (
	// DefaultPartition is the one that every port is in, since hosts reach the SA through it.
	DefaultPartition PKey = 0x7fff
	// Full marks a member that may talk to any other. A limited one may talk only to those that are full.
	Full PKey = 0x8000
)

// Number returns the key without its membership.
func (k PKey) Number() PKey { return k &^ Full }

// IsFull says whether the key is that of a full member.
func (k PKey) IsFull() bool { return k&Full != 0 }

func (k PKey) String() string { return fmt.Sprintf("0x%04x", uint16(k)) }

// Broadcast returns the group that IPoIB needs in the partition, as it is unless configured otherwise.
func (k PKey) Broadcast() Group {
	k |= Full
	mgid := MGID{0xff, 0x12, 0x40, 0x1b, byte(k >> 8), byte(k), 12: 0xff, 0xff, 0xff, 0xff}
	return Group{MGID: mgid, Key: k, QKey: 0x0b1b, MTU: 2048, Rate: 3, Life: 18}
}

// Partition is ports that may talk to each other, and the multicast groups that they always have.
type Partition struct {
	Name    string   `json:"name"`              // for people
	Key     PKey     `json:"key"`               // its number
	Members []Member `json:"members,omitempty"` // a later one overrides an earlier
	Groups  []Group  `json:"groups,omitempty"`  // multicast groups that need no host to create them
	Kept    bool     `json:"kept,omitzero"`     // its members were read from the ports, and more are as they come
	SL      SL       `json:"sl,omitzero"`       // of its paths and groups, while QoS is on
}

// Member puts a port, or a class of ports, into a partition.
type Member struct {
	Port  GUID      `json:"port,omitzero"`  // PortGUID
	Class PortClass `json:"class,omitzero"` // in place of a GUID
	Full  bool      `json:"full,omitzero"`  // a full member; else a limited one
	First int       `json:"first,omitzero"` // above 0, it takes index 0 of the port's PKey table; the highest wins
	Out   bool      `json:"out,omitzero"`   // the port is no member after all
}

// PartitionEdit changes one partition, on top of what the configuration says.
type PartitionEdit struct {
	Name    string   `json:"name"`              // for people
	Key     PKey     `json:"key"`               // its number
	Remove  bool     `json:"remove,omitzero"`   // the members leave; with none listed, the partition ends
	Members []Member `json:"members,omitempty"` // that join or leave
	Groups  []Group  `json:"groups,omitempty"`  // of a partition that this creates
	User    string   `json:"user"`              // who asked
	Why     string   `json:"why,omitzero"`      // their reason
}

// Kind is KindPartitionEdit.
func (*PartitionEdit) Kind() Kind { return KindPartitionEdit }

// PortClass stands for all ports of a kind.
type PortClass string

// The classes of port.
const (
	AllPorts    PortClass = "all"
	AllHosts    PortClass = "hosts"
	AllSwitches PortClass = "switches"
	AllRouters  PortClass = "routers"
	ManagerPort PortClass = "self" // the SM's own
)

// PKeyTable is the PKeys of a port, and whether a switch port enforces them.
type PKeyTable struct {
	Keys     []PKey `json:"keys,omitempty"`    // by index, up to the last in use; 0 is a gap
	Inbound  bool   `json:"inbound,omitzero"`  // PartitionEnforcementInbound
	Outbound bool   `json:"outbound,omitzero"` // PartitionEnforcementOutbound
}

// Equal says whether two ports have the same PKeys at the same indexes, and enforce them alike.
func (t PKeyTable) Equal(other PKeyTable) bool {
	return t.Inbound == other.Inbound && t.Outbound == other.Outbound && slices.Equal(t.Keys, other.Keys)
}

// PKeyReading is a PKey table that was read from many ports.
type PKeyReading struct {
	Table *PKeyTable `json:"table,omitempty"` // absent for ports that did not tell theirs
	Ports []PortID   `json:"ports"`           // end ports, and switch ports that face hosts
}

// PKeyWrite gives many end ports the same PKey table, and the switch ports that face them theirs.
type PKeyWrite struct {
	Table  PKeyTable  `json:"table"`            // of each end port
	Facing *PKeyTable `json:"facing,omitempty"` // of the switch port that faces it, if that has a table
	Ports  []PortID   `json:"ports"`            // the end ports, or switch ports whose hosts are unresponsive
}

// MaxPortsInItem is the most ports that one partition, PKey reading or PKey write lists in an event. More go in the
// next item, since a large event is cut into messages only between items.
const MaxPortsInItem = 8192

type plainConfig Config

// MarshalJSON writes a partition with many members as several in a row.
func (c Config) MarshalJSON() ([]byte, error) {
	var items []Partition
	for _, p := range c.Partitions {
		for len(p.Members) > MaxPortsInItem {
			items = append(items, Partition{Name: p.Name, Key: p.Key, Members: p.Members[:MaxPortsInItem]})
			p.Members = p.Members[MaxPortsInItem:]
		}
		items = append(items, p)
	}
	c.Partitions = items
	return json.Marshal(plainConfig(c))
}

// UnmarshalJSON joins them again.
func (c *Config) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*plainConfig)(c)); err != nil {
		return err
	}
	var whole []Partition
	for _, p := range c.Partitions {
		if last := len(whole) - 1; last >= 0 && whole[last].Key == p.Key {
			p.Members = append(whole[last].Members, p.Members...)
			whole = whole[:last]
		}
		whole = append(whole, p)
	}
	c.Partitions = whole
	return nil
}
