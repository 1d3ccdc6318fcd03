package events

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// GUID is the factory identity of a node or a port. In JSON it is a string, since jq rounds 64-bit numbers.
type GUID uint64

// ParseGUID reads hexadecimal digits, with or without 0x.
func ParseGUID(text string) (GUID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a GUID", text)
	}
	return GUID(n), nil
}

func (g GUID) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

// MarshalText writes 0x and 16 digits.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText is ParseGUID.
func (g *GUID) UnmarshalText(text []byte) (err error) {
	*g, err = ParseGUID(string(text))
	return err
}

// Prefix is a subnet prefix: the upper half of a GID. It is written as a GUID is.
type Prefix uint64

func (p Prefix) String() string { return GUID(p).String() }

// MarshalText is String.
func (p Prefix) MarshalText() ([]byte, error) { return GUID(p).MarshalText() }

// UnmarshalText reads hexadecimal digits, with or without 0x.
func (p *Prefix) UnmarshalText(text []byte) error {
	if (*GUID)(p).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not a subnet prefix, such as 0xfe80000000000001", text)
	}
	return nil
}

// LID is a unicast local identifier, by which switches forward. 0 means none.
type LID uint16

// MaxLID is the highest unicast LID.
const MaxLID LID = 0xBFFF

// Valid says whether a port may have this LID.
func (l LID) Valid() bool { return l > 0 && l <= MaxLID }

// Port is a port's number on its node. Port 0 of a switch is the switch itself.
type Port uint8

// NoRoute is the LFT entry that drops a packet.
const NoRoute Port = 255

// SL is a service level. In the routes, SL n travels on VL n.
type SL uint8

// PortID is one port of one node. The zero value is no port.
type PortID struct {
	Node GUID `json:"node"` // NodeGUID
	Port Port `json:"port"` // the port's number
}

func (p PortID) String() string { return fmt.Sprintf("%v:%d", p.Node, p.Port) }

// Compare orders by node, then port.
func (p PortID) Compare(other PortID) int {
	return cmp.Or(cmp.Compare(p.Node, other.Node), cmp.Compare(p.Port, other.Port))
}
