package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

var largeTiers = flag.Bool("large-tiers", false, "run TestRoCEOnThreeTiers on 44 routers")

const rails = 2

// linuxFabric is a fabric in memory, built again of Linux routers. Only their kernels say where packets go.
type linuxFabric struct {
	*rocetest.Fabric
	routers   map[*rocetest.Switch]*box
	addresses map[*rocetest.Port]netip.Addr
}

func newLinuxFabric(t *testing.T, shape rocetest.Shape) *linuxFabric {
	f := &linuxFabric{rocetest.New(shape), map[*rocetest.Switch]*box{}, map[*rocetest.Port]netip.Addr{}}
	for _, sw := range f.Switches {
		f.routers[sw] = newRouter(t, 1)
		if strings.HasPrefix(string(sw.Name), "spine") { // so that the tiers hash apart, with one seed or none
			f.routers[sw].set("ipv4/fib_multipath_hash_fields", 0x33)
		}
		f.routers[sw].set("ipv4/conf/all/rp_filter", 0)
		f.routers[sw].set("ipv4/conf/default/rp_filter", 0)
	}
	hosts := newBox(t)
	for n, sw := range f.Switches {
		for i, port := range sw.Ports {
			if _, cabled := f.addresses[port]; !cabled {
				f.addresses[port], f.addresses[port.Peer] = ip(172, 16, n, 2*i), ip(172, 16, n, 2*i+1)
				far := f.routers[port.Peer.Of]
				f.routers[sw].cable(string(port.Link), far, string(port.Peer.Link), f.addresses[port])
			}
		}
		if leaf := f.routers[sw]; n < shape.Pods*shape.Leaves {
			leaf.cable("hosts", hosts, string(sw.Name), ip(172, 17, n, 0))
			succeed(t, leaf.AddrAdd(leaf.link("hosts"), &netlink.Addr{IPNet: network(ip(10, 0, n, 254), 24)}))
		}
	}
	f.route()
	return f
}

// route does what BGP would.
func (f *linuxFabric) route() {
	for sw, router := range f.routers {
		for leaf := range f.Pods * f.Leaves {
			var gateways []netip.Addr
			for _, hop := range sw.NextHops(leaf) {
				gateways = append(gateways, f.addresses[hop.Peer])
			}
			if len(gateways) > 0 {
				router.route(ip(10, 0, leaf, 0), 24, gateways...)
			}
		}
	}
}

func (f *linuxFabric) cut(port *rocetest.Port, down bool) {
	router := f.routers[port.Of]
	set := map[bool]func(netlink.Link) error{true: router.LinkSetDown, false: router.LinkSetUp}[down]
	succeed(router.T, set(router.link(string(port.Link))))
	f.Cut(port, down)
	f.route()
}

func (f *linuxFabric) path(pair events.Pair, port events.UDPPort) (path []*rocetest.Port) {
	for at, in := f.Switches[pair.From.As4()[2]], "hosts"; ; {
		out := f.routers[at].exit(pair, in, port)
		if out == "hosts" {
			return path
		}
		taken := at.Ports[slices.Index(at.Links(), events.Name(out))]
		path, at, in = append(path, taken), taken.Peer.Of, string(taken.Peer.Link)
	}
}

// exit is `ip route get TO from FROM iif IN ipproto udp sport PORT dport 4791`.
func (b *box) exit(pair events.Pair, in string, port events.UDPPort) string {
	request := nl.NewNetlinkRequest(unix.RTM_GETROUTE, 0)
	request.AddData(&nl.RtMsg{RtMsg: unix.RtMsg{Family: unix.AF_INET, Src_len: 32, Dst_len: 32}})
	for kind, value := range map[int][]byte{
		unix.RTA_SRC: pair.From.AsSlice(), unix.RTA_DST: pair.To.AsSlice(), unix.RTA_IP_PROTO: {unix.IPPROTO_UDP},
		unix.RTA_SPORT: nl.BEUint16Attr(uint16(port)), unix.RTA_DPORT: nl.BEUint16Attr(rocePort),
		unix.RTA_IIF: nl.Uint32Attr(uint32(b.link(in).Attrs().Index)),
	} {
		request.AddData(nl.NewRtAttr(kind, value))
	}
	var answers [][]byte
	b.inside(func() (err error) {
		answers, err = request.Execute(unix.NETLINK_ROUTE, unix.RTM_NEWROUTE)
		return err
	})
	fields := must(nl.ParseRouteAttrAsMap(answers[0][unix.SizeofRtMsg:]))
	return must(b.LinkByIndex(int(nl.NativeEndian().Uint32(fields[unix.RTA_OIF].Value)))).Attrs().Name
}

// rail returns an address of a host. The n-th rails of neighbouring hosts are on one leaf.
func (f *linuxFabric) rail(host, rail int) netip.Addr {
	return f.Address((host/f.Hosts*rails+rail)*f.Hosts + host%f.Hosts)
}

// A tiersTrial makes connections through the hosts' bridges, and has the kernels judge after each step.
type tiersTrial struct {
	*roceSite
	fabric   *linuxFabric
	switches map[events.Name]*rig.Process
	hosts    []*bridge.Host
	chance   *rand.Rand

	open               map[events.ConnectionID]*judged
	lastID             events.ConnectionID
	steered, unsteered *rocetest.Load
}

type judged struct {
	ethernet.Connection
	host          *bridge.Host
	own           events.UDPPort // that Linux would have given it
	path, ownPath []*rocetest.Port
}

func newTiersTrial(t *testing.T, shape rocetest.Shape) *tiersTrial {
	s := &tiersTrial{
		roceSite: serveRoCE(t), fabric: newLinuxFabric(t, shape), switches: map[events.Name]*rig.Process{},
		chance: rand.New(rand.NewPCG(1, 1)), open: map[events.ConnectionID]*judged{},
	}
	for sw, router := range s.fabric.routers {
		args := []string{"--name", string(sw.Name), "--netns", router.path(), "--sweep", "1s"}
		s.switches[sw.Name] = s.start(append([]string{"fabricctl", "roce", "switch"}, args...)...)
	}
	for _, process := range s.switches {
		s.await("watching", process)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for n := range s.fabric.Size() / rails {
		host := s.newHost(n)
		s.hosts = append(s.hosts, host)
		running.Go(func() { host.Run(t.Context()) })
	}
	s.until("the hosts are known", func(status ethernet.Status) bool { return status.Hosts == len(s.hosts) })
	s.recount()
	return s
}

func (s *tiersTrial) newHost(n int) *bridge.Host {
	dir, name := embedded.Dir(filepath.Join(s.folder, "data")), events.Name(fmt.Sprint("gpu", n))
	dial := func() (link bridge.HostLink, err error) {
		link.From = embedded.FromHostSubject(events.DefaultFabric, name)
		link.To = embedded.ToHostSubject(events.DefaultFabric, name)
		link.Conn, err = nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.Bridge)), nats.NoReconnect())
		return link, err
	}
	addresses := []netip.Addr{s.fabric.rail(n, 0), s.fabric.rail(n, 1)}
	return bridge.NewHost(bridge.HostOptions{
		Name: name, Addresses: addresses, Dial: dial, Logger: slog.New(slog.DiscardHandler),
	})
}

func (s *tiersTrial) until(what string, holds func(ethernet.Status) bool) {
	s.Helper()
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(50 * time.Millisecond) {
		var status struct{ Ethernet ethernet.Status }
		text, _ := s.command("fabricctl", "status", "--json").Output() // it exits with 1 on a fault
		succeed(s.T, json.Unmarshal(text, &status))
		if got := status.Ethernet; got.Converged && got.Connections == len(s.open) && holds(got) {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("in vain: %s: %+v", what, got)
		}
	}
}

// agree waits until the log has every connection on the path that the kernels give it.
func (s *tiersTrial) agree(what string) {
	s.Helper()
	s.until(what, func(ethernet.Status) bool {
		var flows []ethernet.Entry
		succeed(s.T, json.Unmarshal([]byte(s.run("fabricctl", "roce", "flows", "--json")), &flows))
		return !slices.ContainsFunc(flows, func(flow ethernet.Entry) bool {
			c := s.open[flow.Connection.ID]
			same := func(logged events.LinkEnd, real *rocetest.Port) bool { return logged == real.LinkEnd }
			return flow.InUse.Port != c.Port || !slices.EqualFunc(slices.Collect(flow.InUse.Path.Links()), c.path, same)
		})
	})
}

// recount follows all connections again, after a change of the routes.
func (s *tiersTrial) recount() {
	s.steered, s.unsteered = rocetest.NewLoad(s.fabric.Fabric), rocetest.NewLoad(s.fabric.Fabric)
	for _, c := range s.open {
		s.count(c, +1)
	}
}

func (s *tiersTrial) count(c *judged, by int) {
	if by > 0 {
		c.path, c.ownPath = s.fabric.path(c.Pair, c.Port), s.fabric.path(c.Pair, c.own)
	}
	s.steered.Add(c.Pair, c.path, by)
	s.unsteered.Add(c.Pair, c.ownPath, by)
}

func (s *tiersTrial) connection(job events.Name, from, fromRail, to, toRail int) *judged {
	s.lastID++
	pair := events.Pair{From: s.fabric.rail(from, fromRail), To: s.fabric.rail(to, toRail)}
	qpns := roce.Connection{Source: s.chance.Uint32N(roce.MaxQPN), Destination: s.chance.Uint32N(roce.MaxQPN)}
	connection := ethernet.Connection{ID: s.lastID, Job: job, Pair: pair}
	return &judged{Connection: connection, host: s.hosts[from], own: roce.Linux.Label(qpns).Port()}
}

// ring has two connections on each rail from each host to the next, in an order drawn by chance.
func (s *tiersTrial) ring(job events.Name) (ring []*judged) {
	order := s.chance.Perm(len(s.hosts))
	for i, from := range order {
		for n := range 2 * rails {
			ring = append(ring, s.connection(job, from, n%rails, order[(i+1)%len(order)], n%rails))
		}
	}
	return ring
}

// allToAll goes across the rails too, so that some paths turn at a spine.
func (s *tiersTrial) allToAll(job events.Name) (all []*judged) {
	for step := 1; step < len(s.hosts); step++ {
		for n := range len(s.hosts) * rails {
			all = append(all, s.connection(job, n/rails, n%rails, (n/rails+step)%len(s.hosts), (n+step)%rails))
		}
	}
	return all
}

// step opens a connection, or closes it if it is open.
func (s *tiersTrial) step(c *judged) {
	if s.open[c.ID] != nil {
		c.host.Close(c.ID)
		s.count(c, -1)
		delete(s.open, c.ID)
		return
	}
	ctx, cancel := context.WithTimeout(s.Context(), rig.Timeout)
	defer cancel()
	if c.Port = c.host.Ask(ctx, c.Connection); c.Port == 0 {
		c.Port = c.own
	}
	c.host.InUse(c.Connection)
	s.open[c.ID] = c
	s.count(c, +1)
}

// A limit says how many flows the busiest link may have.
type limit func(least int) int

func withinOne(least int) int { return least + 1 }

// phase takes steps, and checks the busiest link after each.
func (s *tiersTrial) phase(name string, allowed limit, steps []*judged) {
	s.Helper()
	steered, unsteered, most, missed := 0, 0, 0, 0
	for _, c := range steps {
		s.step(c)
		steered, unsteered = max(steered, s.steered.Excess()), max(unsteered, s.unsteered.Excess())
		most = max(most, s.steered.Least())
		if s.steered.Busiest() > allowed(s.steered.Least()) {
			missed++
		}
	}
	if missed > 0 {
		s.Errorf("%s: the busiest link had too many flows after %d steps", name, missed)
	}
	s.Logf("%-46s %4d steps, least up to %2d; most above it: steered %d, Linux's ports %d",
		name, len(steps), most, steered, unsteered)
	s.until(name, func(ethernet.Status) bool { return true })
}

func backwards(connections []*judged) []*judged {
	connections = slices.Clone(connections)
	slices.Reverse(connections)
	return connections
}

func TestRoCEOnThreeTiers(t *testing.T) {
	needNamespaces(t)
	shape := rocetest.Shape{Pods: 2, Leaves: 2, Hosts: 4, Spines: 3, Cores: 2}
	if *largeTiers {
		shape = rocetest.Shape{Pods: 4, Leaves: 4, Hosts: 4, Spines: 4, Cores: 3}
	}
	s := newTiersTrial(t, shape)
	ring, all := s.ring("ring"), s.allToAll("all")
	s.phase("a ring arrives, and an all-to-all beside it", withinOne, slices.Concat(ring, all))
	s.agree("the log has both jobs")
	s.phase("the ring leaves, first in first out", withinOne, ring)
	ring = s.ring("second")
	s.phase("another ring arrives", withinOne, ring)
	s.phase("the all-to-all leaves from under it", withinOne, backwards(all))

	uplink := s.fabric.Switches[0].Ports[1]
	s.fabric.cut(uplink, true)
	s.recount()
	s.agree("the log has where connections go without a link")
	all, rehashed := s.allToAll("around"), s.steered.Busiest()
	around := func(least int) int { return max(rehashed, least+1) }
	s.phase("a link is down; an all-to-all comes and goes", around, slices.Concat(all, backwards(all), ring))
	ring = s.ring("degraded")
	s.phase("a ring comes and goes, first in first out", withinOne, slices.Concat(ring, ring))

	s.fabric.cut(uplink, false)
	s.recount()
	s.until("the link is back", func(status ethernet.Status) bool { return len(status.Down) == 0 })
	all = s.allToAll("whole")
	s.phase("the link is back; an all-to-all does so", withinOne, slices.Concat(all, all))

	s.phase("a ring arrives", withinOne, s.ring("last"))
	s.Log("Then all hash alike, of which netlink tells nothing, and a core's bridge hangs.")
	for _, router := range s.fabric.routers {
		router.set("ipv4/fib_multipath_hash_seed", 99)
		router.set("ipv4/fib_multipath_hash_fields", 0x37)
	}
	s.recount()
	s.agree("the log has where connections go with the new seed")
	succeed(t, s.switches["core0"].Signal(syscall.SIGSTOP))
	for _, c := range s.ring("beside") {
		s.step(c)
		viaHung := func(out *rocetest.Port) bool { return out.Switch == "core0" }
		if len(c.path) > 0 && (c.Port == c.own || slices.ContainsFunc(c.path, viaHung)) {
			t.Errorf("%+v was not planned by another core: %v", c.Connection, c.path)
		}
	}
	s.agree("the log has the polarised paths")
}
