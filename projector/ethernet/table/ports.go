package table

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const anyHost = "*"

// A measurement is one line of ports.
type measurement struct {
	line     int
	uplink   events.LinkEnd
	from, to string
	ports    []events.UDPPort
}

func (t *table) ports(line int, words []string) error {
	if len(words) < 4 {
		return errors.New("expected `ports SWITCH:LINK FROM TO PORT...`")
	}
	uplink, err := t.end(words[0])
	if err != nil {
		return err
	}
	m := measurement{line: line, uplink: uplink, from: words[1], to: words[2]}
	for _, word := range words[3:] {
		first, last, err := portRange(word)
		if err != nil {
			return err
		}
		t.portCount += last - first + 1
		if t.portCount > maxPorts {
			return fmt.Errorf("more ports than the limit of %d; one for each uplink and pair is enough", maxPorts)
		}
		for port := first; port <= last; port++ {
			m.ports = append(m.ports, events.UDPPort(port))
		}
	}
	t.measured = append(t.measured, m)
	return nil
}

func portRange(word string) (first, last int, err error) {
	low, high, isRange := strings.Cut(word, "-")
	if !isRange {
		high = low
	}
	a, badLow := strconv.ParseUint(low, 0, 16)
	b, badHigh := strconv.ParseUint(high, 0, 16)
	if badLow != nil || badHigh != nil || a < uint64(events.FirstUDPPort) || b < a {
		const notAPort = "%.40q is not a source port from %d to %d, nor a range of them"
		return 0, 0, fmt.Errorf(notAPort, word, events.FirstUDPPort, events.LastUDPPort)
	}
	return int(a), int(b), nil
}

func (t *table) sample(m measurement) error {
	switch link := t.links[m.uplink]; {
	case link == nil || link.Peer.Link == "":
		return fmt.Errorf("no line gives %s a cable", m.uplink)
	case !link.Up:
		const stale = "%s is down, so these ports were measured before that: measure %s again"
		return fmt.Errorf(stale, m.uplink, m.uplink.Switch)
	}
	pair, err := t.pair(m)
	if err != nil {
		return err
	}
	key := sampled{m.uplink.Switch, pair}
	exits := t.samples[key]
	at := slices.IndexFunc(exits, func(exit events.Exit) bool { return exit.Link == m.uplink.Link })
	if at < 0 {
		at, exits = len(exits), append(exits, events.Exit{Link: m.uplink.Link})
	}
	for _, port := range m.ports {
		for i, exit := range exits {
			if place, listed := slices.BinarySearch(exit.Ports, port); listed && i != at {
				return fmt.Errorf("port %d already leaves by %s", port, exit.Link)
			} else if !listed && i == at {
				exits[i].Ports = slices.Insert(exit.Ports, place, port)
			}
		}
	}
	t.samples[key] = exits
	return nil
}

func (t *table) pair(m measurement) (events.Pair, error) {
	if m.from == anyHost && m.to == anyHost {
		return events.Pair{}, nil
	}
	from, badFrom := t.address(m.from)
	to, badTo := t.address(m.to)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return events.Pair{}, err
	}
	if place, known := t.places[from]; !known || place.Switch != m.uplink.Switch {
		const notFirst = "no line puts %s on %s, and only a flow's first switch is measured"
		return events.Pair{}, fmt.Errorf(notFirst, m.from, m.uplink.Switch)
	}
	return events.Pair{From: from, To: to}, nil
}

func (t *table) address(word string) (netip.Addr, error) {
	if address, known := t.hosts[events.Name(strings.ToLower(word))]; known {
		return address, nil
	}
	address, err := ethernet.ParseAddress(word)
	if err != nil {
		const unknown = "%.70q is no host of this table and no address; only `* *` stands for every pair"
		return address, fmt.Errorf(unknown, word)
	}
	return address, nil
}
