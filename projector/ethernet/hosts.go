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

// Address returns the address of a host that is given by its name or its address.
func (s *State) Address(host string) (netip.Addr, error) {
	if known, ok := s.Hosts[events.Name(strings.ToLower(host))]; ok {
		return known.Address, nil
	}
	address, err := ParseAddress(host)
	if err != nil {
		return address, fmt.Errorf("no Ethernet host is called %.70q: give its IP address, run `fabricctl roce host` on it, or import a table that names it", host)
	}
	return address, nil
}

// Names is what hosts are called, by their addresses.
type Names map[netip.Addr]events.Name

// Names returns the hosts' names. Of several for one address, it takes the first in the alphabet.
func (s *State) Names() Names {
	names := Names{}
	for name, host := range s.Hosts {
		if other, taken := names[host.Address]; !taken || name < other {
			names[host.Address] = name
		}
	}
	return names
}

// Of returns a host's name, or else its address.
func (n Names) Of(address netip.Addr) string {
	if name, known := n[address]; known {
		return name.String()
	}
	return address.String()
}

// A Directory has the name of every host with its address, and of every switch with none.
type Directory map[events.Name]netip.Addr

// Directory lists the devices.
func (s *State) Directory() Directory {
	directory := Directory{}
	for name := range s.Switches {
		directory[name] = netip.Addr{}
	}
	for name, host := range s.Hosts {
		directory[name] = host.Address
	}
	return directory
}

// Find returns the device that a name or an address stands for. Any address will do for a host.
func (d Directory) Find(typed string) (name events.Name, address netip.Addr, found bool) {
	name = events.Name(strings.ToLower(typed))
	address, found = d[name]
	if found {
		return name, address, true
	}
	address, err := ParseAddress(typed)
	return name, address, err == nil
}
