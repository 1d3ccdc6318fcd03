package history_test

import (
	"fmt"
	"net/netip"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/history"
)

const benchLeaves, benchSpines, benchHostsOnLeaf = 250, 40, 40

func nameOf(kind string, n int) events.Name { return events.Name(fmt.Sprint(kind, n)) }

func addressOf(host int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 0, byte(host >> 8), byte(host)})
}

func leafSpine() *events.Ethernet {
	all, spines := &events.Ethernet{}, make([]events.EthernetSwitch, benchSpines)
	for l := range benchLeaves {
		leaf := events.EthernetSwitch{Name: nameOf("l", l), Revision: 1}
		for s := range spines {
			spine := &spines[s]
			spine.Name, spine.Revision = nameOf("s", s), 1
			near := events.LinkEnd{Switch: leaf.Name, Link: spine.Name}
			far := events.LinkEnd{Switch: spine.Name, Link: leaf.Name}
			leaf.Links = append(leaf.Links, events.Link{Name: near.Link, Up: true, Peer: far})
			spine.Links = append(spine.Links, events.Link{Name: far.Link, Up: true, Peer: near})
		}
		for range benchHostsOnLeaf {
			host := events.EthernetHost{Name: nameOf("h", len(all.Hosts)), Address: addressOf(len(all.Hosts))}
			networks := []netip.Prefix{netip.PrefixFrom(host.Address, 32)}
			leaf.Links = append(leaf.Links, events.Link{Name: host.Name, Up: true, Networks: networks})
			all.Hosts = append(all.Hosts, host)
		}
		all.Switches = append(all.Switches, leaf)
	}
	all.Switches = append(all.Switches, spines...)
	return all
}

func nthConnection(n int) (c events.OpenConnection) {
	const hosts = benchLeaves * benchHostsOnLeaf
	from, to, spine := n%hosts, (n+benchHostsOnLeaf)%hosts, n%benchSpines
	c.Host, c.ID, c.Job = nameOf("h", from), events.ConnectionID(n), nameOf("j", from/100)
	c.Pair = events.Pair{From: addressOf(from), To: addressOf(to)}
	path := fmt.Sprintf("l%d:s%d s%[2]d:l%d", from/benchHostsOnLeaf, spine, to/benchHostsOnLeaf)
	c.Planned = events.Course{Port: events.FirstUDPPort, Path: events.Path(path)}
	return c
}

// BenchmarkConnections gives the processor time of what follows the log, with 10,000 hosts.
func BenchmarkConnections(b *testing.B) {
	for _, open := range []int{10_000, 250_000} {
		state, fabric := projector.NewState(), leafSpine()
		recorder := history.NewRecorder(state)
		add := func(body events.Body) {
			event := events.Event{Seq: state.Seq + 1, Header: events.Header{Kind: body.Kind(), Time: dawn}, Body: body}
			history.JobSizes(state.Ethernet, event)
			for _, record := range recorder.Apply(event) {
				record.Measure(nil)
			}
		}
		all, opened, closed := new(events.Connections), new(events.Connections), new(events.Connections)
		for n := range open {
			all.Open = append(all.Open, nthConnection(n))
		}
		for n := range 1000 {
			c := nthConnection(open + n)
			opened.Open, closed.Closed = append(opened.Open, c), append(closed.Closed, c.ConnectionKey)
		}
		add(fabric)
		add(all)
		measure := func(name string, work func()) {
			b.Run(fmt.Sprint(open, "/", name), func(b *testing.B) {
				began := processorTime()
				for b.Loop() {
					work()
				}
				b.ReportMetric((processorTime()-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
		measure("1000 opened and closed", func() {
			add(opened)
			add(closed)
		})
		measure("status", func() { state.Status() })
		measure("faults", func() { faults.Find(faults.Live(state, dawn)) })
		measure("incident", func() {
			leaf := &fabric.Switches[0]
			leaf.Links = slices.Clone(leaf.Links)
			leaf.Links[0].Up = !leaf.Links[0].Up
			add(&events.Ethernet{Switches: []events.EthernetSwitch{*leaf}})
			add(&events.Steering{Basis: state.Seq})
		})
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
