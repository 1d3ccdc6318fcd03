package ethernet

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

type log struct {
	*State
	seq events.Seq
}

func (l *log) feed(bodies ...events.Body) {
	for _, body := range bodies {
		l.seq++
		l.Apply(events.Event{Seq: l.seq, Body: body})
	}
}

var pair = events.Pair{From: netip.MustParseAddr("10.0.1.5"), To: netip.MustParseAddr("10.0.2.5")}

func link(name events.Name, network, gateway string) events.Link {
	address, _ := netip.ParseAddr(gateway)
	return events.Link{Name: name, Up: true, Networks: []netip.Prefix{netip.MustParsePrefix(network)}, Gateway: address}
}

func report(name events.Name, links ...events.Link) *events.Ethernet {
	return &events.Ethernet{Switches: []events.EthernetSwitch{{Name: name, Links: links}}}
}

// unnumbered has a spine that gives both its links one address.
func unnumbered() *log {
	exits := []events.Exit{{Link: "up", Ports: []events.UDPPort{50000}}}
	l := &log{State: NewState()}
	l.feed(
		report("a", link("hosts", "10.0.1.1/24", ""), link("up", "fe80::a/64", "fe80::5")),
		report("b", link("hosts", "10.0.2.1/24", ""), link("up", "fe80::b/64", "fe80::5")),
		report("s", link("1", "fe80::5/64", "fe80::b"), link("2", "fe80::5/64", "fe80::a")),
		&events.Job{Name: "j", Flows: []events.Pair{pair}},
		&events.Ethernet{Samples: []events.Sample{{Switch: "a", Pair: pair, Exits: exits}}},
	)
	return l
}

func (l *log) steer(basis events.Seq, port events.UDPPort) {
	l.feed(&events.Steering{Basis: basis, Choices: []events.Choice{{Job: "j", Port: port}}})
}

func expect[Value any](t *testing.T, got Value, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestCablesAndWaysFollowFromSeparateReports(t *testing.T) {
	l := unnumbered()
	l.steer(l.seq, 50000)
	cables, _ := l.Wiring().Cables()
	expect(t, cables, "[a:up - s:2 b:up - s:1]")
	from, to := []netip.Addr{pair.From}, []netip.Addr{pair.To}
	expect(t, l.Routes("", to, from)[0].Way, "{50000 [{a hosts up} {s 2 1} {b up hosts}]  }")

	cut := report("b", link("hosts", "10.0.2.1/24", ""), link("up", "fe80::b/64", "fe80::5"))
	cut.Switches[0].Links[1].Up = false
	expect(t, l.LinkChanges(cut), "[{b:up - s:1 false}]")
	l.feed(cut)
	expect(t, l.Routes("", from, to)[0].Way.Broke, "s had no working cable to b")
	l.steer(l.seq, 50001)
	expect(t, l.Routes("", from, to)[0].Way.Unknown, "it was not measured where a sent port 50001")
}

func TestAHostHoldsWhatItLastTook(t *testing.T) {
	l := unnumbered()
	l.feed(&events.Ethernet{Hosts: []events.EthernetHost{{Name: "h", Address: pair.From}}})
	holds := func(want string) {
		t.Helper()
		expect(t, fmt.Sprint(l.Held(&l.Jobs["j"].Flows[0]), l.Converged()), want)
	}
	l.steer(l.seq, 50000)
	holds("0 false")
	l.feed(&events.Delivered{Host: pair.From, Steering: l.seq})
	holds("50000 true")
	l.steer(l.seq, 50001)
	l.steer(l.seq, 50002)
	holds("50000 false")
	l.feed(&events.Delivered{Host: pair.From, Steering: l.seq})
	holds("50002 true")
}

func TestWhatIsOutOfDateIsDropped(t *testing.T) {
	l := unnumbered()
	basis := l.seq
	l.feed(&events.Job{Name: "j", Flows: []events.Pair{pair, pair}})
	l.steer(basis, 50000)
	expect(t, fmt.Sprint(l.List("", netip.Addr{}), l.AwaitsSteering(), len(l.Switches["a"].Samples)), "[] true 1")
	l.feed(&events.Job{Name: "j"}, &events.Ethernet{Samples: []events.Sample{{Switch: "a", Pair: pair}}})
	expect(t, len(l.Switches["a"].Samples)+len(l.Wanted)+len(l.Jobs), "0")
}

func TestAnImportReplacesTheLastAndYieldsToBridges(t *testing.T) {
	l := unnumbered()
	for _, name := range []events.Name{"x", "y"} {
		switches := []events.EthernetSwitch{{Name: "a"}, {Name: name}}
		samples := []events.Sample{{Switch: "a", Pair: pair}}
		l.feed(&events.Ethernet{Imported: true, Switches: switches, Samples: samples})
	}
	a := l.Switches["a"]
	got := fmt.Sprint(len(a.Links), len(a.Samples[pair]), l.Switches["x"] != nil, l.Switches["y"] != nil)
	expect(t, got, "2 1 false true")
}
