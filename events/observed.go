package events

import "time"

// Traps are the traps that arrived since the bridge last read the fabric. They are hints: only the observation that
// follows says what changed.
type Traps struct {
	Traps []Trap `json:"traps"` // with repeats counted
}

// Kind is KindTraps.
func (*Traps) Kind() Kind { return KindTraps }

// TrapNumber is a generic trap's number in the InfiniBand specification.
type TrapNumber uint16

// The traps whose details are decoded.
const (
	TrapLinkState     TrapNumber = 128 // a link changed state
	TrapLinkIntegrity TrapNumber = 129 // local link integrity threshold
	TrapBufferOverrun TrapNumber = 130 // excessive buffer overrun threshold
	TrapFlowControl   TrapNumber = 131 // flow control update watchdog
	TrapLocalChange   TrapNumber = 144 // capabilities, description, enabled widths or speeds
	TrapSystemImage   TrapNumber = 145 // SystemImageGUID changed
	TrapWrongKey      TrapNumber = 256 // an SMP had a bad MKey
)

// Trap is one trap, and how often it came.
type Trap struct {
	Number TrapNumber `json:"number"`        // 0 for a vendor's own
	LID    LID        `json:"lid"`           // of the port that it is about
	Node   GUID       `json:"node,omitzero"` // the node that has that LID, if known
	Port   Port       `json:"port,omitzero"` // traps 129 to 131 name one
	Count  int        `json:"count"`         // how often it came
	Raw    []byte     `json:"raw"`           // the Notice attribute as it first came, less any MKey
}

// Observation is what one sweep, or one reading after a trap, found different from the log.
type Observation struct {
	Trigger Trigger `json:"trigger"` // why the bridge read the fabric
	// Since: when a sweep last found the fabric as the log had it; a change that sent no trap may be as old
	Since  time.Time `json:"since,omitzero"`
	Origin PortID    `json:"origin,omitzero"` // this SM's own port
	Master GUID      `json:"master,omitzero"` // another SM's port GUID, while that one is master
	Prefix Prefix    `json:"prefix,omitzero"` // the subnet prefix, if it changed; at first it is the link-local one

	Keys []KeyOption `json:"keys,omitempty"` // on a start, the key options that are in force
	// JoinFlaps: on a start, that from here on a flapping cable is one incident; older history reads as it did
	JoinFlaps bool `json:"join_flaps,omitzero"`

	Unknown *Unknown `json:"unknown,omitempty"` // replaces what the SM cannot reach; absent while that stays the same

	Gone   []GUID        `json:"gone,omitempty"`   // nodes that left; their ports and LFTs go with them
	Nodes  []Node        `json:"nodes,omitempty"`  // new or changed
	Ports  []PortStatus  `json:"ports,omitempty"`  // new or changed; a cable appears at both its ports
	Tables []TableChange `json:"tables,omitempty"` // LFT entries that were read and differ

	Branches []MFTEntry `json:"branches,omitempty"` // MFT entries that were read and differ

	PKeys []PKeyReading `json:"pkeys,omitempty"` // PKey tables that the master read, where they differ

	// HasQoS: on a takeover, that ports hold the tables of the configured QoS, which is therefore in force
	HasQoS bool `json:"has_qos,omitzero"`

	Finding *Finding `json:"finding,omitempty"` // from an observer, once the fabric has stopped changing
}

// Unknown is the parts of the fabric that the SM cannot reach. They keep the nodes, cables and LFTs that the log last
// had of them, and when one is reached again only the differences are reported.
type Unknown struct {
	Parts []GUID `json:"parts,omitempty"` // a switch of each part; the rest is what the log has cabled to it
}

// Finding is the verifier's result for the LFTs that another SM wrote, with all traffic on one VL.
type Finding struct {
	Unreachable int      `json:"unreachable"`    // ordered pairs of host ports
	Loop        []PortID `json:"loop,omitempty"` // the output ports of one credit loop
}

// Kind is KindObservation.
func (*Observation) Kind() Kind { return KindObservation }

// Trigger is why the bridge read the fabric.
type Trigger string

// The triggers of a reading.
const (
	OnStart   Trigger = "start"
	OnTrap    Trigger = "trap"
	OnSweep   Trigger = "sweep"
	OnFailure Trigger = "failure" // of a wave
	OnRequest Trigger = "request" // of an operator
	OnYield   Trigger = "yield"   // to another SM
)

// NodeKind is NodeInfo's NodeType. A router is an end node, as a host is.
type NodeKind string

// The kinds of node. An InfiniBand router is an end of paths, as a host is.
const (
	Host   NodeKind = "host"
	Switch NodeKind = "switch"
	Router NodeKind = "router"
)

// Node is a switch, a channel adapter or a router, apart from its ports.
type Node struct {
	GUID        GUID     `json:"guid"`              // NodeGUID
	Kind        NodeKind `json:"kind"`              // NodeType
	Description string   `json:"description"`       // NodeDescription, which the device's owner sets: never trust it
	PortCount   Port     `json:"port_count"`        // NumPorts
	System      GUID     `json:"system,omitzero"`   // SystemImageGUID
	Vendor      uint32   `json:"vendor,omitzero"`   // VendorID
	Device      uint16   `json:"device,omitzero"`   // DeviceID
	Capacity    int      `json:"capacity,omitzero"` // LinearFDBCap: entries in a switch's LFT; 0 if unknown
	Enhanced    bool     `json:"enhanced,omitzero"` // EnhancedPort0

	Revision uint32 `json:"revision,omitzero"` // the device's revision, from NodeInfo
	Keys     int    `json:"keys,omitzero"`     // PartitionCap: entries in an end port's PKey table
	Groups   int    `json:"groups,omitzero"`   // MulticastFDBCap: entries in the MFT; 0 if unknown or none

	PortKeys         int  `json:"port_keys,omitzero"`         // PartitionEnforcementCap
	EnforcesInbound  bool `json:"enforces_inbound,omitzero"`  // InboundEnforcementCap
	EnforcesOutbound bool `json:"enforces_outbound,omitzero"` // OutboundEnforcementCap
}

// PortState is a port's logical state.
type PortState string

// The states of a port.
const (
	Down         PortState = ""        // no link
	Waiting      PortState = "waiting" // Init or Armed: it carries SMPs only
	Active       PortState = "active"
	Unresponsive PortState = "silent" // there is a link, but the far port does not answer SMPs, or refuses them
)

// Width is the number of physical lanes in a link: 1, 2, 4, 8 or 12.
type Width uint8

// Speed is a link's signalling rate by its usual name, such as QDR or NDR.
type Speed string

// PortStatus is one port. A host's port and port 0 of a switch have a GUID and a LID.
type PortStatus struct {
	PortID
	State   PortState `json:"state,omitzero"`   // absent for a port that is down
	Peer    PortID    `json:"peer,omitzero"`    // the port at the other end of its cable
	GUID    GUID      `json:"guid,omitzero"`    // PortGUID
	LID     LID       `json:"lid,omitzero"`     // the base LID
	LMC     uint8     `json:"lmc,omitzero"`     // the port has 2^LMC LIDs
	Manager LID       `json:"manager,omitzero"` // MasterSMLID: where the port sends traps and SA queries
	Width   Width     `json:"width,omitzero"`   // LinkWidthActive
	Speed   Speed     `json:"speed,omitzero"`   // the active speed, extended speeds included
	MTU     uint16    `json:"mtu,omitzero"`     // in bytes, that the link has or will once active; 0 if unknown
	Lanes   uint8     `json:"lanes,omitzero"`   // data VLs that the link has or will once active; 0 if unknown

	Disabled bool `json:"disabled,omitzero"` // PortPhysicalState is Disabled

	Loopback  bool `json:"loopback,omitzero"`  // it leads back to itself, and is left out as an unresponsive port is
	Duplicate GUID `json:"duplicate,omitzero"` // the node behind it is left out, as another has this GUID

	Able LinkMode `json:"able,omitzero"` // what both ports support and have enabled, if the link has less
}

// Cabled says whether the port leads to a known port.
func (p PortStatus) Cabled() bool { return p.Peer != PortID{} }
