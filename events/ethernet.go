package events

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Name is what people call an Ethernet switch, one of its links, a host or a job.
type Name string

// plain is asked of every new connection's job, for which a regular expression is too slow.
func (n Name) plain() bool {
	for i, c := range []byte(n) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !letter && (i == 0 || strings.IndexByte("_./-", c) < 0) {
			return false
		}
	}
	return 0 < len(n) && len(n) <= 64
}

// Validate refuses a name that would need quoting.
func (n Name) Validate() error {
	if !n.plain() {
		return fmt.Errorf("%.70q cannot be a name: use up to 64 letters, digits and _ . / -", string(n))
	}
	return nil
}

// String quotes a name that is not plain, so that it cannot act on a terminal.
func (n Name) String() string {
	if n != "" && !n.plain() {
		return strconv.QuoteToASCII(string(n))
	}
	return string(n)
}

// The writers of a RoCE fabric, beside its bridges.
const (
	ByRoCE  Author = wire.ByRoCE // the router of source ports
	ByTable Author = "table"     // whoever imports a measured table
)

// ByEthernet returns the author that is the bridge on an Ethernet switch or host with a valid name.
func ByEthernet(device Name) Author {
	return Author("eth-" + strings.ReplaceAll(string(device), ".", "~")) // a dot would split the subject
}

// Ethernet is what a bridge found different from the log, or else a whole imported table.
type Ethernet struct {
	Imported bool `json:"imported,omitzero"` // a table; it replaces the last, but not a device that has a bridge

	Gone     []Name           `json:"gone,omitempty"`     // switches and hosts that are to be forgotten
	Switches []EthernetSwitch `json:"switches,omitempty"` // new or changed, each whole
	Hosts    []EthernetHost   `json:"hosts,omitempty"`    // new or changed
	Samples  []Sample         `json:"samples,omitempty"`  // new or changed
}

// Kind is KindEthernet.
func (*Ethernet) Kind() Kind { return KindEthernet }

// EthernetHost names the addresses from which a host speaks RoCE.
type EthernetHost struct {
	Name    Name       `json:"name"`    // the host
	Address netip.Addr `json:"address"` // its IP address, or that of its first rail

	Rails   []netip.Addr `json:"rails,omitempty"`  // the addresses of its other rails
	NoFile  bool         `json:"no_file,omitzero"` // its bridge keeps no file of ports, so nothing is delivered to it
	Unheard time.Time    `json:"unheard,omitzero"` // since when the server has not heard its bridge
}

// EthernetSwitch is a switch of any tier.
type EthernetSwitch struct {
	Name   Name           `json:"name"`             // the switch
	Links  []Link         `json:"links"`            // by name
	Groups []NextHopGroup `json:"groups,omitempty"` // its ECMP groups
	Blind  string         `json:"blind,omitzero"`   // why it cannot be sampled; its samples are then void

	// Revision: raised by a bridge that answers the router's questions, whenever its answers may have changed
	Revision uint64 `json:"revision,omitzero"`
}

// Link is a switch's network interface.
type Link struct {
	Name     Name           `json:"name"`               // the interface
	Up       bool           `json:"up"`                 // whether it carries traffic
	Networks []netip.Prefix `json:"networks,omitempty"` // attached to it; from a bridge, with the link's own address
	Gateway  netip.Addr     `json:"gateway,omitzero"`   // if there is no Peer, the address of the link at its far end
	Peer     LinkEnd        `json:"peer,omitzero"`      // the link at its far end
}

// LinkEnd is one link of one switch.
type LinkEnd struct {
	Switch Name `json:"switch"` // the switch
	Link   Name `json:"link"`   // the interface
}

func (e LinkEnd) String() string { return e.Switch.String() + ":" + e.Link.String() }

// Compare orders by switch, then link.
func (e LinkEnd) Compare(other LinkEnd) int {
	return cmp.Or(cmp.Compare(e.Switch, other.Switch), cmp.Compare(e.Link, other.Link))
}

// NextHopGroup is a set of links over which a switch spreads the traffic to some networks.
type NextHopGroup struct {
	Links []Name         `json:"links"` // the next hops
	To    []netip.Prefix `json:"to"`    // the destinations
}

// Sample is what was measured of a switch's hash: by which link some source ports leave, for one pair of addresses.
// With no addresses it stands for every pair, on a switch that hashes none.
type Sample struct {
	Switch Name `json:"switch"` // the switch
	Pair
	Exits []Exit `json:"exits"` // by link; none if there is no route
}

// Exit is a link, and source ports that leave by it.
type Exit struct {
	Link  Name      `json:"link"`  // the interface
	Ports []UDPPort `json:"ports"` // rising
}
