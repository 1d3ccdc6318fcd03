package table

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

type table struct {
	hosts    map[events.Name][]netip.Addr // one for each rail
	places   map[netip.Addr]place
	links    map[events.LinkEnd]*events.Link
	spelling map[string]events.LinkEnd // by the end in lower case
	measured []measurement             // they are checked last, since lines may come in any order
}

// A place is where an address is attached, and whose it is.
type place struct {
	events.LinkEnd
	host events.Name
}

func newTable() *table {
	return &table{
		hosts:    map[events.Name][]netip.Addr{},
		places:   map[netip.Addr]place{},
		links:    map[events.LinkEnd]*events.Link{},
		spelling: map[string]events.LinkEnd{},
	}
}

// end keeps a link's name as it was first written, since Linux minds its case.
func (t *table) end(word string) (events.LinkEnd, error) {
	if end, known := t.spelling[strings.ToLower(word)]; known {
		return end, nil
	}
	device, link, _ := strings.Cut(word, ":")
	name, err := ethernet.DeviceName(device)
	end := events.LinkEnd{Switch: name, Link: events.Name(link)}
	if err != nil || end.Link.Validate() != nil {
		return end, fmt.Errorf("%.70q is not SWITCH:LINK, such as leaf1:swp49", word)
	}
	t.spelling[strings.ToLower(word)] = end
	return end, nil
}

func (t *table) host(typedName, typedAddress, typedEnd string) error {
	name, badName := ethernet.DeviceName(typedName)
	address, badAddress := ethernet.ParseAddress(typedAddress)
	end, badEnd := t.end(typedEnd)
	if err := cmp.Or(badName, badAddress, badEnd); err != nil {
		return err
	}
	if had, known := t.places[address]; known {
		if had != (place{end, name}) {
			return fmt.Errorf("%s is already a host's address, at %s", address, had.LinkEnd)
		}
		return nil
	}
	if len(t.hosts[name]) == maxRails {
		return fmt.Errorf("%s has more addresses than the limit of %d", name, maxRails)
	}
	if t.links[end] == nil {
		t.links[end] = &events.Link{Name: end.Link, Up: true}
	}
	link := t.links[end]
	if link.Peer.Link != "" {
		return fmt.Errorf("%s already has a cable to %s", end, link.Peer)
	}
	t.hosts[name], t.places[address] = append(t.hosts[name], address), place{end, name}
	link.Networks = append(link.Networks, netip.PrefixFrom(address, address.BitLen()))
	return nil
}

func (t *table) cable(typedOne, typedOther string, down bool) error {
	one, badOne := t.end(typedOne)
	other, badOther := t.end(typedOther)
	if err := cmp.Or(badOne, badOther); err != nil {
		return err
	}
	if one.Switch == other.Switch {
		return fmt.Errorf("both ends are on %s", one.Switch)
	}
	return cmp.Or(t.plug(one, other, !down), t.plug(other, one, !down))
}

func (t *table) plug(near, far events.LinkEnd, up bool) error {
	if had := t.links[near]; had != nil && (had.Peer != far || had.Up != up) {
		return fmt.Errorf("an earlier line says something else of %s", near)
	}
	t.links[near] = &events.Link{Name: near.Link, Up: up, Peer: far}
	return nil
}

// devices sorts everything, so that the order of the lines makes no difference.
func (t *table) devices() *events.Ethernet {
	all := &events.Ethernet{Imported: true}
	for _, name := range slices.Sorted(maps.Keys(t.hosts)) {
		rails := slices.SortedFunc(slices.Values(t.hosts[name]), netip.Addr.Compare)
		host := events.EthernetHost{Name: name, Address: rails[0]}
		host.Rails = append(host.Rails, rails[1:]...)
		all.Hosts = append(all.Hosts, host)
	}
	for _, end := range slices.SortedFunc(maps.Keys(t.links), events.LinkEnd.Compare) {
		if n := len(all.Switches); n == 0 || all.Switches[n-1].Name != end.Switch {
			all.Switches = append(all.Switches, events.EthernetSwitch{Name: end.Switch})
		}
		sw := &all.Switches[len(all.Switches)-1]
		slices.SortFunc(t.links[end].Networks, netip.Prefix.Compare)
		sw.Links = append(sw.Links, *t.links[end])
	}
	return all
}
