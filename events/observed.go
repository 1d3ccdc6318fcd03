package events

import "time"

// Traps are the notices that devices sent since the bridge last looked. They are hints: only the
// Observation that follows says what changed.
type Traps struct {
	Traps []Trap `json:"traps"`
}

// Kind is KindTraps.
func (*Traps) Kind() Kind { return KindTraps }

// TrapNumber is a generic trap's number in the InfiniBand specification.
type TrapNumber uint16

// The traps whose details are decoded.
const (
	TrapLinkState     TrapNumber = 128
	TrapLinkIntegrity TrapNumber = 129
	TrapBufferOverrun TrapNumber = 130
	TrapFlowControl   TrapNumber = 131
	TrapLocalChange   TrapNumber = 144 // capabilities, description, enabled widths or speeds
	TrapSystemImage   TrapNumber = 145
	TrapWrongKey      TrapNumber = 256 // a packet showed the wrong M_Key
)

// Trap is one notice, and how often it came.
type Trap struct {
	Number TrapNumber `json:"number"` // 0 for a vendor's own
	LID    LID        `json:"lid"`
	Node   GUID       `json:"node,omitzero"` // who has that LID, if known
	Port   Port       `json:"port,omitzero"` // traps 129 to 131 name one
	Count  int        `json:"count"`
	Raw    []byte     `json:"raw"` // the Notice attribute as it first came, less any M_Key
}

// Observation is what one read pass found different from the log.
type Observation struct {
	Trigger Trigger `json:"trigger"`
	// Since is when a sweep last found the fabric as the log had it. News that no trap told may be as old.
	Since  time.Time `json:"since,omitzero"`
	Origin PortID    `json:"origin,omitzero"` // the manager's own port
	Master GUID      `json:"master,omitzero"` // another manager's port, while that one rules the fabric
	Prefix Prefix    `json:"prefix,omitzero"` // of the subnet, if it is new; at first it is the link-local one

	Keys []KeyOption `json:"keys,omitempty"` // on a start, those that protect the fabric

	Unknown *Unknown `json:"unknown,omitempty"` // absent while that stays as it is

	Gone   []GUID        `json:"gone,omitempty"`   // nodes that left; their ports and tables go with them
	Nodes  []Node        `json:"nodes,omitempty"`  // new or changed
	Ports  []PortStatus  `json:"ports,omitempty"`  // new or changed; a cable appears at both ends
	Tables []TableChange `json:"tables,omitempty"` // entries that were read and differ

	Branches []MFTEntry `json:"branches,omitempty"` // and so with the multicast tables

	Finding *Finding `json:"finding,omitempty"` // from an observer, once the fabric has stopped changing
}

// Unknown is the parts of the fabric that the manager cannot reach after an observation. They keep the nodes, cables
// and tables that the log last had of them, and when one is reached again only the differences are reported.
type Unknown struct {
	Parts []GUID `json:"parts,omitempty"` // a switch of each; the rest is what the log has cabled to that
}

// Finding is what the verifier makes of the tables that another manager wrote, with all traffic on one lane.
type Finding struct {
	Unreachable int      `json:"unreachable"`    // ordered pairs of host ports
	Loop        []PortID `json:"loop,omitempty"` // the output ports of one credit loop
}

// Kind is KindObservation.
func (*Observation) Kind() Kind { return KindObservation }

// Trigger is why the bridge read.
type Trigger string

// The triggers of a read pass.
const (
	OnStart   Trigger = "start"
	OnTrap    Trigger = "trap"
	OnSweep   Trigger = "sweep"
	OnFailure Trigger = "failure" // of a wave
	OnRequest Trigger = "request" // of an operator
	OnYield   Trigger = "yield"   // to another manager
)

// NodeKind is a node's type.
type NodeKind string

// The kinds of node. An InfiniBand router is an end of paths, as a host is.
const (
	Host   NodeKind = "host"
	Switch NodeKind = "switch"
	Router NodeKind = "router"
)

// Node is a device, apart from its ports.
type Node struct {
	GUID        GUID     `json:"guid"`
	Kind        NodeKind `json:"kind"`
	Description string   `json:"description"` // set by whoever owns the device: never trust it
	PortCount   Port     `json:"port_count"`
	System      GUID     `json:"system,omitzero"`
	Vendor      uint32   `json:"vendor,omitzero"`
	Device      uint16   `json:"device,omitzero"`
	Capacity    int      `json:"capacity,omitzero"` // entries in a switch's table; 0 if unknown
	Enhanced    bool     `json:"enhanced,omitzero"` // a switch whose port 0 is a full end port

	Revision uint32 `json:"revision,omitzero"`
	Keys     int    `json:"keys,omitzero"`   // entries in an end port's table of partitions
	Groups   int    `json:"groups,omitzero"` // entries in a switch's multicast table; 0 if unknown or it has none
}

// PortState is how far a port has come.
type PortState string

// The states of a port.
const (
	Down         PortState = ""        // no link
	Waiting      PortState = "waiting" // Init or Armed: it carries management packets only
	Active       PortState = "active"
	Unresponsive PortState = "silent" // there is a link, but its far end does not answer or obey
)

// Width is the number of physical lanes in a link: 1, 2, 4, 8 or 12.
type Width uint8

// Speed is a link's signalling rate by its usual name, such as QDR or NDR.
type Speed string

// PortStatus is one port. A host's port and port 0 of a switch have a GUID and an address.
type PortStatus struct {
	PortID
	State   PortState `json:"state,omitzero"`
	Peer    PortID    `json:"peer,omitzero"`
	GUID    GUID      `json:"guid,omitzero"`
	LID     LID       `json:"lid,omitzero"`
	LMC     uint8     `json:"lmc,omitzero"`
	Manager LID       `json:"manager,omitzero"` // where the port sends traps and queries
	Width   Width     `json:"width,omitzero"`
	Speed   Speed     `json:"speed,omitzero"`
	MTU     uint16    `json:"mtu,omitzero"`   // in bytes; 0 if unknown
	Lanes   uint8     `json:"lanes,omitzero"` // for data; 0 if unknown. Both are what the link has, or will once active

	Able LinkMode `json:"able,omitzero"` // what both ends support and have enabled, if that is more than the link has

	Duplicate GUID `json:"duplicate,omitzero"` // of a Silent port: the node behind it is left out, as another has this GUID
}

// Cabled says whether the port leads to a known port.
func (p PortStatus) Cabled() bool { return p.Peer != PortID{} }
