package e2e

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
)

const (
	closLeaves, closSpines, hostsPerLeaf = 4, 8, 8
	closHosts                            = closLeaves * hostsPerLeaf

	rocePort       = 4791
	packetsPerFlow = 16 // enough to drown ARP's
)

// A box is a network namespace with no name, so that nothing is left of it once the test has ended.
type box struct {
	*testing.T
	*netlink.Handle
	namespace netns.NsHandle
}

// elsewhere runs a function that leaves the test's namespace, and brings the thread back. It must not end
// with the thread, which would take along the processes that it once started.
func elsewhere(t *testing.T, do func() error) error {
	runtime.LockOSThread()
	home, err := netns.Get()
	succeed(t, err)
	defer home.Close()
	err = do()
	succeed(t, netns.Set(home))
	runtime.UnlockOSThread()
	return err
}

func newBox(t *testing.T) *box {
	b := &box{T: t}
	err := elsewhere(t, func() (err error) {
		b.namespace, err = netns.New()
		if err == nil {
			b.Handle, err = netlink.NewHandle()
		}
		return err
	})
	succeed(t, err)
	t.Cleanup(func() { b.Close(); b.namespace.Close() })
	b.set("ipv6/conf/default/disable_ipv6", 1)
	return b
}

func (b *box) inside(do func() error) {
	b.Helper()
	succeed(b.T, elsewhere(b.T, func() error {
		if err := netns.Set(b.namespace); err != nil {
			return err
		}
		return do()
	}))
}

// set passes over a setting that this kernel lacks.
func (b *box) set(setting string, value int) {
	b.inside(func() error {
		if err := os.WriteFile("/proc/sys/net/"+setting, fmt.Append(nil, value), 0); !os.IsNotExist(err) {
			return err
		}
		return nil
	})
}

func (b *box) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), int(b.namespace)) }

func (b *box) link(name string) netlink.Link {
	link, err := b.LinkByName(name)
	succeed(b.T, err)
	return link
}

// cable joins two boxes on a /31 whose even address is this one's.
func (b *box) cable(name string, far *box, farName string, address netip.Addr) {
	veth := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{Name: name}, PeerName: farName, PeerNamespace: netlink.NsFd(far.namespace),
	}
	succeed(b.T, b.LinkAdd(veth))
	b.raise(name, address)
	far.raise(farName, address.Next())
}

func (b *box) raise(name string, address netip.Addr) {
	succeed(b.T, b.AddrAdd(b.link(name), &netlink.Addr{IPNet: network(address, 31)}))
	succeed(b.T, b.LinkSetUp(b.link(name)))
}

func (b *box) route(to netip.Addr, length int, gateways ...netip.Addr) {
	route := &netlink.Route{Dst: network(to, length)}
	for _, gateway := range gateways {
		route.MultiPath = append(route.MultiPath, &netlink.NexthopInfo{Gw: gateway.AsSlice()})
	}
	succeed(b.T, b.RouteReplace(route))
}

func network(address netip.Addr, length int) *net.IPNet {
	return &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(length, 32)}
}

func ip(a, b, c, d int) netip.Addr {
	return netip.AddrFrom4([4]byte{byte(a), byte(b), byte(c), byte(d)})
}

func hostAddress(host int) netip.Addr { return ip(10, host/hostsPerLeaf, host%hostsPerLeaf, 1) }

// A clos is a leaf-spine fabric of Linux routers, each with a hash of its own.
type clos struct {
	*testing.T
	leaves, spines, hosts []*box
	receivers             []*net.UDPConn
}

func newClos(t *testing.T) *clos {
	c := &clos{T: t}
	for n := range closSpines {
		c.spines = append(c.spines, newRouter(t, 100+n))
	}
	for n := range closLeaves {
		c.addLeaf(n)
	}
	for n := range closHosts {
		c.addHost(n)
	}
	return c
}

func newRouter(t *testing.T, seed int) *box {
	b := newBox(t)
	b.set("ipv4/ip_forward", 1)
	b.set("ipv4/conf/all/ignore_routes_with_linkdown", 1)
	b.set("ipv4/fib_multipath_hash_policy", 3)
	b.set("ipv4/fib_multipath_hash_fields", 0x37)
	b.set("ipv4/fib_multipath_hash_seed", seed)
	return b
}

func (c *clos) addLeaf(n int) {
	leaf := newRouter(c.T, 1+n)
	var gateways []netip.Addr
	for s, spine := range c.spines {
		leaf.cable(fmt.Sprint("up", s), spine, fmt.Sprint("down", n), ip(172, 16+n, s, 0))
		c.routeDown(s, n)
		gateways = append(gateways, ip(172, 16+n, s, 1))
	}
	leaf.route(ip(10, 0, 0, 0), 8, gateways...)
	c.leaves = append(c.leaves, leaf)
}

func (c *clos) routeDown(spine, leaf int) {
	c.spines[spine].route(ip(10, leaf, 0, 0), 16, ip(172, 16+leaf, spine, 0))
}

func (c *clos) addHost(n int) {
	host, gateway := newBox(c.T), hostAddress(n).Prev()
	c.leaves[n/hostsPerLeaf].cable(fmt.Sprint("host", n), host, "eth0", gateway)
	host.route(ip(10, 0, 0, 0), 8, gateway)
	host.inside(func() error {
		receiver, err := net.ListenUDP("udp4", &net.UDPAddr{Port: rocePort})
		c.receivers = append(c.receivers, receiver)
		return err
	})
	c.Cleanup(func() { c.receivers[n].Close() })
	c.hosts = append(c.hosts, host)
}

// A stream is one flow's packets.
type udpFlow struct {
	from, to int
	port     events.UDPPort
}

// busiest sends the streams, sees every packet arrive, and returns the most flows that a link's counter shows.
func (c *clos) busiest(streams []udpFlow) (most int) {
	before := c.counters()
	for _, s := range streams {
		c.hosts[s.from].inside(func() error { return c.send(s) })
	}
	for link, packets := range c.counters() {
		most = max(most, int(packets-before[link])/packetsPerFlow)
	}
	return most
}

func (c *clos) send(s udpFlow) error {
	to := &net.UDPAddr{IP: hostAddress(s.to).AsSlice(), Port: rocePort}
	socket, err := net.DialUDP("udp4", &net.UDPAddr{Port: int(s.port)}, to)
	if err != nil {
		return err
	}
	defer socket.Close()
	c.receivers[s.to].SetReadDeadline(time.Now().Add(rig.Timeout))
	for range packetsPerFlow {
		if _, err := socket.Write([]byte("data")); err != nil {
			return err
		}
		if _, err := c.receivers[s.to].Read(make([]byte, 4)); err != nil {
			return fmt.Errorf("%+v does not arrive: %w", s, err)
		}
	}
	return nil
}

// counters returns the packets sent on each uplink and each downlink.
func (c *clos) counters() (packets []uint64) {
	for l, leaf := range c.leaves {
		for s, spine := range c.spines {
			up, down := leaf.link(fmt.Sprint("up", s)), spine.link(fmt.Sprint("down", l))
			packets = append(packets, up.Attrs().Statistics.TxPackets, down.Attrs().Statistics.TxPackets)
		}
	}
	return packets
}
