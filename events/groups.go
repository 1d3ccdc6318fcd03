package events

import (
	"bytes"
	"fmt"
	"net/netip"
)

// MGID names a multicast group. It is written as an IPv6 address is.
type MGID [16]byte

// ParseMGID reads a group's name.
func ParseMGID(text string) (MGID, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is6() || !address.IsMulticast() {
		return MGID{}, fmt.Errorf("%q is not a multicast GID", text)
	}
	return address.As16(), nil
}

func (m MGID) String() string { return netip.AddrFrom16(m).String() }

// Compare orders groups by name.
func (m MGID) Compare(other MGID) int { return bytes.Compare(m[:], other[:]) }

// MarshalText is String.
func (m MGID) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText is ParseMGID.
func (m *MGID) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMGID(string(text))
	return err
}

// MLID is the address by which switches forward to a group. 0 means none.
type MLID uint16

// The range of multicast addresses.
const (
	FirstMLID MLID = 0xC000
	LastMLID  MLID = 0xFFFE
)

// RateCode is the specification's code for a link's rate: 3 is 10 Gb/s.
type RateCode uint8

// Group is a multicast group as its creator described it.
type Group struct {
	MGID         MGID     `json:"mgid"`
	Key          PKey     `json:"pkey"`
	QKey         uint32   `json:"qkey"`
	MTU          uint16   `json:"mtu"` // in bytes
	Rate         RateCode `json:"rate"`
	Life         uint8    `json:"life"` // of a packet: 4.096 µs × 2^Life
	Level        SL       `json:"level,omitzero"`
	TrafficClass uint8    `json:"traffic_class,omitzero"`
	FlowLabel    uint32   `json:"flow_label,omitzero"`
	HopLimit     uint8    `json:"hop_limit,omitzero"`
}

// JoinState is the ways in which a port belongs to a group: the bits of JoinState.
type JoinState uint8

// The ways to belong.
const (
	FullMember JoinState = 1 << iota
	NonMember
	SendOnly
	SendOnlyFull
)

// Receives says whether the group's packets go to the port.
func (j JoinState) Receives() bool { return j&(FullMember|NonMember) != 0 }

// Holds says whether the port keeps alive a group that a host created.
func (j JoinState) Holds() bool { return j&(FullMember|SendOnlyFull) != 0 }

// Memberships are the joins and leaves that the subnet administrator has granted since it last wrote.
type Memberships struct {
	Created []Group      `json:"created,omitempty"`
	Changes []Membership `json:"changes,omitempty"` // in order
}

// Kind is KindMemberships.
func (*Memberships) Kind() Kind { return KindMemberships }

// Membership is how a port belongs to a group from now on. With no Join it has left.
type Membership struct {
	MGID MGID `json:"mgid"`
	PortID
	Join JoinState `json:"join"`
}
