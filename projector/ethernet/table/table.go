package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

type table struct {
	hosts    map[events.Name]netip.Addr
	places   map[netip.Addr]events.LinkEnd
	links    map[events.LinkEnd]*events.Link
	spelling map[string]events.LinkEnd // by the end in lower case

	measured  []measurement // they are checked last, since lines may come in any order
	portCount int
	samples   map[sampled][]events.Exit
}

type sampled struct {
	leaf events.Name
	events.Pair
}

func newTable() *table {
	return &table{
		hosts:    map[events.Name]netip.Addr{},
		places:   map[netip.Addr]events.LinkEnd{},
		links:    map[events.LinkEnd]*events.Link{},
		spelling: map[string]events.LinkEnd{},
		samples:  map[sampled][]events.Exit{},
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

func (t *table) host(words []string) error {
	if len(words) != 3 {
		return errors.New("expected `host NAME ADDRESS SWITCH:LINK`")
	}
	name, badName := ethernet.DeviceName(words[0])
	address, badAddress := ethernet.ParseAddress(words[1])
	end, badEnd := t.end(words[2])
	if err := cmp.Or(badName, badAddress, badEnd); err != nil {
		return err
	}
	if had, known := t.hosts[name]; known && had != address {
		return fmt.Errorf("%s already has the address %s; give each adapter a name of its own", name, had)
	}
	if place, known := t.places[address]; known {
		if place != end || t.hosts[name] != address {
			return fmt.Errorf("%s is already a host's address, at %s", address, place)
		}
		return nil
	}
	if t.links[end] == nil {
		t.links[end] = &events.Link{Name: end.Link, Up: true}
	}
	link := t.links[end]
	if link.Peer.Link != "" {
		return fmt.Errorf("%s already has a cable to %s", end, link.Peer)
	}
	t.hosts[name], t.places[address] = address, end
	link.Networks = append(link.Networks, netip.PrefixFrom(address, address.BitLen()))
	return nil
}

func (t *table) cable(words []string) error {
	down := len(words) == 3 && strings.EqualFold(words[2], "down")
	if len(words) != 2 && !down {
		return errors.New("expected `cable SWITCH:LINK SWITCH:LINK`, and `down` if it is")
	}
	one, badOne := t.end(words[0])
	other, badOther := t.end(words[1])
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

// event sorts everything, so that the order of the lines makes no difference.
func (t *table) event() *events.Ethernet {
	all := &events.Ethernet{Imported: true}
	for _, name := range slices.Sorted(maps.Keys(t.hosts)) {
		all.Hosts = append(all.Hosts, events.EthernetHost{Name: name, Address: t.hosts[name]})
	}
	for _, end := range slices.SortedFunc(maps.Keys(t.links), events.LinkEnd.Compare) {
		if n := len(all.Switches); n == 0 || all.Switches[n-1].Name != end.Switch {
			all.Switches = append(all.Switches, events.EthernetSwitch{Name: end.Switch})
		}
		sw := &all.Switches[len(all.Switches)-1]
		slices.SortFunc(t.links[end].Networks, netip.Prefix.Compare)
		sw.Links = append(sw.Links, *t.links[end])
	}
	for key, exits := range t.samples {
		slices.SortFunc(exits, func(a, b events.Exit) int { return cmp.Compare(a.Link, b.Link) })
		all.Samples = append(all.Samples, events.Sample{Switch: key.leaf, Pair: key.Pair, Exits: exits})
	}
	slices.SortFunc(all.Samples, func(a, b events.Sample) int {
		return cmp.Or(cmp.Compare(a.Switch, b.Switch), a.From.Compare(b.From), a.To.Compare(b.To))
	})
	return all
}
