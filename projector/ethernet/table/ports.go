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

const anyHost = "*"

// A measurement is one line of ports.
type measurement struct {
	line     int
	exit     events.LinkEnd
	from, to string
	ranges   []portRange
}

func (t *table) measure(line int, end, from, to string, ranges []portRange) error {
	exit, err := t.end(end)
	t.measured = append(t.measured, measurement{line, exit, from, to, slices.Clone(ranges)})
	return err
}

type sampled struct {
	device events.Name
	events.Pair
}

// samples returns them in order, or else the line that is wrong.
func (t *table) samples() (samples []events.Sample, line int, err error) {
	tiers, lines := t.tiers(), map[sampled][]*measurement{}
	for i, m := range t.measured {
		pair, err := t.pair(m, tiers)
		if err != nil {
			return nil, m.line, err
		}
		key := sampled{m.exit.Switch, pair}
		lines[key] = append(lines[key], &t.measured[i])
	}
	inOrder := func(a, b sampled) int {
		return cmp.Or(cmp.Compare(a.device, b.device), a.From.Compare(b.From), a.To.Compare(b.To))
	}
	for _, key := range slices.SortedFunc(maps.Keys(lines), inOrder) {
		exits, line, err := t.exits(lines[key], tiers)
		if err != nil {
			return nil, line, err
		}
		samples = append(samples, events.Sample{Switch: key.device, Pair: key.Pair, Exits: exits})
	}
	return samples, 0, nil
}

// exits joins the lines of one sample. A port leaves by one link of an ECMP group, and `* *` covers several groups:
// the uplinks, and the cables to each switch below.
func (t *table) exits(lines []*measurement, tiers map[events.Name]int) (exits []events.Exit, line int, err error) {
	type choice struct {
		below events.Name
		port  events.UDPPort
	}
	chosen, ports := map[choice]events.Name{}, map[events.Name][]events.UDPPort{}
	for _, m := range lines {
		var below events.Name
		if peer := t.links[m.exit].Peer.Switch; m.from == anyHost && tiers[peer] < tiers[m.exit.Switch] {
			below = peer
		}
		for _, r := range m.ranges {
			for n := range r.last - r.first + 1 {
				key := choice{below, r.first + n}
				switch link := chosen[key]; link {
				case "":
					chosen[key], ports[m.exit.Link] = m.exit.Link, append(ports[m.exit.Link], key.port)
				case m.exit.Link:
				default:
					return nil, m.line, fmt.Errorf("port %d already leaves by %s", key.port, link)
				}
			}
		}
	}
	for _, link := range slices.Sorted(maps.Keys(ports)) {
		slices.Sort(ports[link])
		exits = append(exits, events.Exit{Link: link, Ports: ports[link]})
	}
	return exits, 0, nil
}

func (t *table) pair(m measurement, tiers map[events.Name]int) (pair events.Pair, err error) {
	link := t.links[m.exit]
	switch {
	case link == nil || link.Peer.Link == "":
		return pair, fmt.Errorf("no line gives %s a cable", m.exit)
	case !link.Up:
		const stale = "%s is down, so these ports were measured before that: measure %s again"
		return pair, fmt.Errorf(stale, m.exit, m.exit.Switch)
	case m.from == anyHost && m.to == anyHost:
		return pair, nil
	}
	from, badFrom := t.address(m.from)
	to, badTo := t.address(m.to)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return pair, err
	}
	place, placed := t.places[from]
	isUplinkOfLeaf := tiers[m.exit.Switch] == 1 && tiers[link.Peer.Switch] > 1
	if !placed || isUplinkOfLeaf && place.Switch != m.exit.Switch {
		return pair, fmt.Errorf("no line puts %s on %s, or below it", m.from, m.exit.Switch)
	}
	return events.Pair{From: from, To: to}, nil
}

func (t *table) address(word string) (netip.Addr, error) {
	switch rails := t.hosts[events.Name(strings.ToLower(word))]; {
	case len(rails) == 1:
		return rails[0], nil
	case len(rails) > 1:
		return netip.Addr{}, fmt.Errorf("%s has %d addresses: give the one that was measured", word, len(rails))
	}
	address, err := ethernet.ParseAddress(word)
	if err != nil {
		const unknown = "%.70q is no host of this table and no address; only `* *` stands for every pair"
		return address, fmt.Errorf(unknown, word)
	}
	return address, nil
}

// tiers gives the switches with hosts 1, those cabled to them 2, and so on.
func (t *table) tiers() map[events.Name]int {
	tiers, peers := map[events.Name]int{}, map[events.Name][]events.Name{}
	var queue []events.Name
	for end, link := range t.links {
		if link.Peer.Switch != "" {
			peers[end.Switch] = append(peers[end.Switch], link.Peer.Switch)
		} else if tiers[end.Switch] == 0 {
			tiers[end.Switch], queue = 1, append(queue, end.Switch)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, peer := range peers[queue[i]] {
			if tiers[peer] == 0 {
				tiers[peer], queue = tiers[queue[i]]+1, append(queue, peer)
			}
		}
	}
	return tiers
}
