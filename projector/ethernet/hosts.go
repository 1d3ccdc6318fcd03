package ethernet

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// DeviceName returns the name of a switch or host as the log has it, which is in lower case.
func DeviceName(typed string) (events.Name, error) {
	name := events.Name(strings.ToLower(typed))
	return name, name.Validate()
}

// ParseAddress reads a host's IP address.
func ParseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" || address.IsUnspecified() {
		return netip.Addr{}, fmt.Errorf("%.70q is not a host's IP address", text)
	}
	return address.Unmap(), nil
}

// Names is what hosts are called, by their addresses.
type Names map[netip.Addr]events.Name

// Of returns a host's name, or else its address.
func (n Names) Of(address netip.Addr) string {
	if name, known := n[address]; known {
		return name.String()
	}
	return address.String()
}

// A Directory has the name of every host with its addresses, and of every switch with none.
type Directory map[events.Name][]netip.Addr

// Find returns the device that a name or an address stands for. Any address will do for a host.
func (d Directory) Find(typed string) (name events.Name, addresses []netip.Addr, found bool) {
	name = events.Name(strings.ToLower(typed))
	addresses, found = d[name]
	if found {
		return name, addresses, true
	}
	address, err := ParseAddress(typed)
	if err != nil {
		return name, nil, false
	}
	return name, []netip.Addr{address}, true
}
