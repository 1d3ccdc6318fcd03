package events

import "slices"

// VL is a virtual lane.
type VL uint8

// DropVL, in an SL2VL, makes a port discard the packets of an SL.
const DropVL VL = 15

// SL2VL gives the VL on which the packets of each SL leave a port.
type SL2VL [16]VL

// VLWeight is one entry of a VLArb table.
type VLWeight struct {
	VL     VL    `json:"vl"`     // whose turn it is
	Weight uint8 `json:"weight"` // how much it may send, in units of 64 bytes
}

// VLTables are the SL2VL and VLArb tables of an output port. VLArb entries past those listed have no weight.
type VLTables struct {
	SL2VL SL2VL      `json:"sl2vl"`          // the VL of each SL, whichever port a packet came in by
	Low   []VLWeight `json:"low,omitempty"`  // the VLArb table of low priority
	High  []VLWeight `json:"high,omitempty"` // the VLArb table of high priority

	HighLimit uint8 `json:"high_limit,omitzero"` // VLHighLimit: the 4 KiB units that high priority sends in a turn
}

// Equal says whether two ports treat packets alike.
func (t VLTables) Equal(other VLTables) bool {
	return t.SL2VL == other.SL2VL && t.HighLimit == other.HighLimit &&
		slices.Equal(t.Low, other.Low) && slices.Equal(t.High, other.High)
}

// VLChange gives many ports the same SL2VL and VLArb tables.
type VLChange struct {
	Tables VLTables    `json:"tables"` // what each port gets
	At     []NodePorts `json:"at"`     // the ports
}

// Ports yields the ports that get the tables.
func (c VLChange) Ports(yield func(PortID) bool) {
	for _, at := range c.At {
		for _, node := range at.Nodes {
			for number := range at.Ports.All() {
				if !yield(PortID{Node: node, Port: number}) {
					return
				}
			}
		}
	}
}

// NodePorts is the ports with the same numbers on several nodes.
type NodePorts struct {
	Ports PortMask `json:"ports"` // their numbers
	Nodes []GUID   `json:"nodes"` // NodeGUIDs, rising
}
