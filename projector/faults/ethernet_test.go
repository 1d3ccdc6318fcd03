package faults_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A clos is what the bridges of three leaves and two spines report. Host a has a rail on l0 and on l1, b one on l1, and
// c and d share a link of l2. Each leaf also has a port that is not in use.
type clos struct {
	*projector.State
	switches map[events.Name]*events.EthernetSwitch
}

func newClos() *clos {
	c := &clos{projector.NewState(), map[events.Name]*events.EthernetSwitch{}}
	c.Time = time.Date(2026, 5, 17, 3, 12, 0, 0, time.UTC)
	own := func(a, b, n int) netip.Prefix { return netip.MustParsePrefix(fmt.Sprintf("10.%d.%d.%d/24", a, b, n)) }
	add := func(device, linkName string, up bool, network netip.Prefix, gateway netip.Addr) {
		name, link := events.Name(device), events.Link{Name: events.Name(linkName), Up: up, Gateway: gateway}
		link.Networks = []netip.Prefix{network}
		if c.switches[name] == nil {
			c.switches[name] = &events.EthernetSwitch{Name: name}
		}
		c.switches[name].Links = append(c.switches[name].Links, link)
	}
	for l := range 3 {
		leaf := fmt.Sprint("l", l)
		for p := range 3 {
			add(leaf, fmt.Sprint("p", p), p < 2, own(l, p, 254), netip.Addr{})
		}
		for s := range 2 {
			spine, near, far := fmt.Sprint("s", s), own(100+l, s, 1), own(100+l, s, 2)
			add(leaf, spine, true, near, far.Addr())
			add(spine, leaf, true, far, near.Addr())
		}
		c.switches[events.Name(leaf)].Groups = []events.NextHopGroup{{Links: []events.Name{"s0", "s1"}}}
	}
	for _, name := range []events.Name{"l0", "l1", "l2", "s0", "s1"} {
		c.report(name)
	}
	c.add(&events.Ethernet{Hosts: []events.EthernetHost{
		{Name: "a", Address: own(0, 0, 1).Addr(), Rails: []netip.Addr{own(1, 0, 1).Addr()}},
		{Name: "b", Address: own(1, 1, 1).Addr()}, {Name: "c", Address: own(2, 0, 1).Addr()},
		{Name: "d", Address: own(2, 0, 2).Addr()},
	}})
	return c
}

func (c *clos) add(body events.Body) {
	header := events.Header{Kind: body.Kind(), Time: c.Time.Add(time.Second)}
	c.Apply(events.Event{Seq: c.Seq + 1, Header: header, Body: body})
}

func (c *clos) report(name events.Name) {
	facts := *c.switches[name]
	facts.Links = slices.Clone(facts.Links)
	c.add(&events.Ethernet{Switches: []events.EthernetSwitch{facts}})
}

// do takes VERB:DEVICE or VERB:SWITCH:LINK.
func (c *clos) do(step string) {
	words := strings.Split(step+"::", ":")
	verb, name := words[0], events.Name(words[1])
	named := func(link events.Link) bool { return string(link.Name) == words[2] }
	switch sw := c.switches[name]; verb {
	case "down", "up":
		sw.Links[slices.IndexFunc(sw.Links, named)].Up = verb == "up"
		c.report(name)
	case "delete":
		sw.Links = slices.DeleteFunc(sw.Links, named)
		c.report(name)
	case "blind":
		sw.Blind = "its hash cannot be asked"
		c.report(name)
	case "mute":
		c.add(&events.Steering{Unresponsive: []events.Name{name}})
	case "unheard":
		host := c.Ethernet.Hosts[name]
		c.add(&events.Ethernet{Hosts: []events.EthernetHost{
			{Name: name, Address: host.Address, Rails: host.Rails, Unheard: c.Time},
		}})
	case "forget":
		c.add(&events.Ethernet{Gone: []events.Name{name}})
	case "wait":
		c.Time = c.Time.Add(time.Hour)
		c.add(&events.Steering{})
	}
}

func TestEthernetHasOneFaultForEachCause(t *testing.T) {
	flaps := strings.Repeat("down:l0:s0 up:l0:s0 ", 10)
	sharedFlaps := strings.Repeat("down:l2:p0 up:l2:p0 ", 10)
	for steps, want := range map[string]string{
		"":                      "",
		"down:l0:p1 blind:s0":   "",
		"down:l0:s0 up:l0:s0":   "",
		"down:s0:l1":            "warning link_down [l1:s0 s0:l1] [a b]",
		"down:s0:l1 down:l1:s0": "warning link_down [l1:s0 s0:l1] [a b]",
		"delete:l1:s0":          "warning link_down [l1:s0 s0:l1] [a b]",

		"down:l0:s0 down:l1:s0 down:l2:s0":           "critical switch_down [s0] [] out",
		"delete:l0:s0 delete:l1:s0 delete:l2:s0":     "critical switch_down [s0] [] out",
		"down:l0:s0 down:l1:s0 down:l2:s0 forget:s0": "",
		"down:s0:l2 down:s1:l2 unheard:c mute:l2":    "critical switch_down [l2] [c d] out",
		"down:s0:l2 wait down:s1:l2": "critical link_down [l2:s1 s1:l2] [c d] out; " +
			"warning link_down [l2:s0 s0:l2] [c d]",

		"down:l1:p1 unheard:b":  "critical host_down [b l1:p1] [b] out",
		"delete:l1:p1":          "critical host_down [b l1:p1] [b] out",
		"down:l1:p0":            "critical link_down [a l1:p0] [a] out",
		"down:l1:p0 down:l0:p0": "critical host_down [a l0:p0 l1:p0] [a] out",
		"down:l2:p0":            "critical link_down [l2:p0] [c d] out",
		"down:l1:p1 forget:b":   "",

		flaps:                "warning link_flapping [l0:s0 s0:l0] [a]",
		flaps + "down:l0:s0": "warning link_flapping [l0:s0 s0:l0] [a]",
		flaps + "wait":       "",

		sharedFlaps:                "warning link_flapping [l2:p0] [c d] out",
		sharedFlaps + "down:l2:p0": "critical link_flapping [l2:p0] [c d] out",

		"forget:c forget:d down:s0:l2": "warning link_down [l2:s0 s0:l2] []",

		"blind:l2":                 "warning switch_unmeasured [l2] [c d]",
		"mute:l0":                  "warning switch_unmeasured [l0] [a]",
		"mute:l0 wait":             "",
		"unheard:c unheard:a":      "warning bridge_unheard [a c] [a c]",
		"unheard:c wait unheard:a": "warning bridge_unheard [a] [a]; warning bridge_unheard [c] [c]",
	} {
		c := newClos()
		for step := range strings.FieldsSeq(steps) {
			c.do(step)
		}
		var got []string
		found := faults.Find(faults.Live(c.State, c.Time))
		for _, f := range found {
			line := fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Places, " ", f.Hosts)
			if f.TakeOut {
				line += " out"
			}
			got = append(got, line)
			if f.Since.IsZero() || f.Advice == "" {
				t.Errorf("%s: %+v", steps, f)
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: %q", steps, got)
		}
		c.report("l0")
		if changes := faults.Changes(found, faults.Find(faults.Live(c.State, c.Time)), c.Time); changes != nil {
			t.Errorf("%s: a report with no news makes %+v", steps, changes)
		}
	}
}

// A host is known only if it has a bridge, so a leaf may have none that is, and then looks like a higher tier.
func TestUnknownHostsRaiseNothing(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		trees := []*fabric.Topology{
			shapes.Tree2(6, 3, 2, 1), shapes.Tree3(2, 2), shapes.Tree3(4, 2), shapes.Tree3(3, 3),
		}
		tree, all := trees[seed%4], &events.Ethernet{Imported: true}
		end := func(id events.PortID) events.LinkEnd {
			return events.LinkEnd{Switch: events.Name(tree.Name(id.Node)), Link: events.Name(fmt.Sprint(id.Port))}
		}
		for _, node := range tree.Sorted() {
			sw := events.EthernetSwitch{Name: events.Name(node.Name())}
			for _, port := range node.Ports {
				link := events.Link{Name: end(port.PortID).Link, Up: true}
				switch far := tree.Nodes[port.Peer.Node]; {
				case far == nil || !node.IsSwitch():
					continue
				case far.IsSwitch():
					link.Peer = end(port.Peer)
				case random.Uint64N(8) <= seed/4%8:
					address := netip.AddrFrom4([4]byte{10, 0, 0, byte(len(all.Hosts))})
					all.Hosts = append(all.Hosts, events.EthernetHost{Name: events.Name(far.Name()), Address: address})
					link.Networks = []netip.Prefix{netip.PrefixFrom(address, 32)}
				}
				sw.Links = append(sw.Links, link)
			}
			if node.IsSwitch() {
				all.Switches = append(all.Switches, sw)
			}
		}
		c := clos{State: projector.NewState()}
		c.add(all)
		for _, fault := range faults.Find(faults.Live(c.State, c.Time)) {
			t.Errorf("seed %d: %s", seed, fault.Summary)
			break
		}
	}
}

func TestALeafIsKnownByTheRoutesToIt(t *testing.T) {
	c := newClos()
	c.do("forget:c")
	c.do("forget:d")
	c.switches["l0"].Groups[0].To = []netip.Prefix{netip.MustParsePrefix("10.2.0.0/24")}
	c.report("l0")
	if tier := projector.EthernetInventory(c.State).Device("l2").Tier; tier != 1 {
		t.Errorf("its tier is %d", tier)
	}
}
