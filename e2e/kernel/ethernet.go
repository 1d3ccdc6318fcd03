package main

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"sync"

	"github.com/vishvananda/netlink"
)

const spines = 8

// ethernet is the fabric of every RoCE scenario: two leaves and eight spines, all Linux routers in namespaces. The host
// gpuN has the soft RoCE device rxeN and the address 10.0.N.1, and is on leafN. A leaf's link upN leads to spineN.
//
// In Linux 6.1 soft RoCE works only in the first namespace, so both hosts are there. Each device sends by its own
// interface whatever the address, and so its packets cross the routers.
type ethernet struct {
	leaves [2]namespace
	spines [spines]namespace
	down   [spines]bool // whether the spine has lost a cable
}

func hostAddress(leaf int) net.IP         { return net.IPv4(10, 0, byte(leaf), 1) }
func hostGateway(leaf int) net.IP         { return net.IPv4(10, 0, byte(leaf), 254) }
func leafAddress(leaf, spine int) net.IP  { return net.IPv4(10, byte(1+leaf), byte(spine), 1) }
func spineAddress(leaf, spine int) net.IP { return net.IPv4(10, byte(1+leaf), byte(spine), 2) }
func uplinkName(spine int) string         { return fmt.Sprint("up", spine) }

func subnet(address net.IP) *net.IPNet {
	mask := net.CIDRMask(24, 32)
	return &net.IPNet{IP: address.Mask(mask), Mask: mask}
}

// loadRoCEModules is not left to init, so that a run of InfiniBand scenarios alone need not wait for it.
var loadRoCEModules = sync.OnceValue(func() error {
	return run("sh", "-ec", "for module in /roce-modules/*; do insmod $module; done")
})

func (e *ethernet) powerOn() (err error) {
	if err := loadRoCEModules(); err != nil {
		return err
	}
	for spine := range e.spines {
		e.spines[spine], err = newRouter()
		if err != nil {
			return err
		}
	}
	for leaf := range e.leaves {
		e.leaves[leaf], err = newRouter()
		if err != nil {
			return err
		}
		for spine := range e.spines {
			err = errors.Join(err, e.addUplink(leaf, spine))
		}
		if err := errors.Join(err, e.addHost(leaf)); err != nil {
			return err
		}
	}
	return e.route()
}

func (e *ethernet) powerOff() (err error) {
	for leaf, router := range e.leaves {
		err = errors.Join(err, run("rdma", "link", "delete", fmt.Sprint("rxe", leaf)),
			run("ip", "link", "delete", fmt.Sprint("eth", leaf)))
		router.close()
	}
	for _, router := range e.spines {
		router.close()
	}
	return err
}

func newRouter() (namespace, error) {
	const customPolicy, fiveTuple = 3, 0x37
	router, err := newNamespace()
	if err != nil {
		return router, err
	}
	return router, router.inside(func() error {
		return errors.Join(setIPv4("ip_forward", 1), setIPv4("conf/all/ignore_routes_with_linkdown", 1),
			setIPv4("fib_multipath_hash_policy", customPolicy), setIPv4("fib_multipath_hash_fields", fiveTuple))
	})
}

func (e *ethernet) addUplink(leaf, spine int) error {
	up, down := uplinkName(spine), fmt.Sprint("down", leaf)
	err := e.leaves[leaf].inside(func() error {
		return errors.Join(addCable(up, e.spines[spine], down), raise(up, leafAddress(leaf, spine)))
	})
	return errors.Join(err, e.spines[spine].inside(func() error {
		toHost := &netlink.Route{Dst: subnet(hostAddress(leaf)), Gw: leafAddress(leaf, spine)}
		return errors.Join(raise(down, spineAddress(leaf, spine)), netlink.RouteAdd(toHost))
	}))
}

func (e *ethernet) addHost(leaf int) error {
	name := fmt.Sprint("eth", leaf)
	return errors.Join(
		addCable(name, e.leaves[leaf], "host"),
		e.leaves[leaf].inside(func() error { return raise("host", hostGateway(leaf)) }),
		raise(name, hostAddress(leaf)),
		setIPv4("conf/"+name+"/accept_local", 1), // the other host's address is this namespace's too
		netlink.RouteAdd(&netlink.Route{Dst: subnet(hostAddress(1 - leaf)), Gw: hostGateway(leaf), Priority: 1}),
		run("rdma", "link", "add", fmt.Sprint("rxe", leaf), "type", "rxe", "netdev", name))
}

// route does a routing protocol's work: each leaf reaches the other's host by every spine that has both its cables.
func (e *ethernet) route() (err error) {
	for leaf, router := range e.leaves {
		route := &netlink.Route{Dst: subnet(hostAddress(1 - leaf))}
		for _, spine := range e.liveSpines() {
			route.MultiPath = append(route.MultiPath, &netlink.NexthopInfo{Gw: spineAddress(leaf, spine)})
		}
		err = errors.Join(err, router.inside(func() error { return netlink.RouteReplace(route) }))
	}
	return err
}

func (e *ethernet) liveSpines() (live []int) {
	for spine, down := range e.down {
		if !down {
			live = append(live, spine)
		}
	}
	return live
}

// setCut takes down one of leaf0's uplinks, or brings it back.
func (e *ethernet) setCut(spine int, cut bool) error {
	e.down[spine] = cut
	set := netlink.LinkSetUp
	if cut {
		set = netlink.LinkSetDown
	}
	err := e.leaves[0].inside(func() error {
		return set(&netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: uplinkName(spine)}})
	})
	return errors.Join(err, e.route())
}

// addCable joins the thread's namespace to another.
func addCable(name string, far namespace, farName string) error {
	attrs := netlink.NewLinkAttrs()
	attrs.Name = name
	cable := netlink.NewVeth(attrs)
	cable.PeerName, cable.PeerNamespace = farName, netlink.NsFd(far.NsHandle)
	return netlink.LinkAdd(cable)
}

func raise(name string, address net.IP) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	own := &netlink.Addr{IPNet: &net.IPNet{IP: address, Mask: subnet(address).Mask}}
	return errors.Join(netlink.AddrAdd(link, own), netlink.LinkSetUp(link))
}

func run(words ...string) error {
	text, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", words, err, text)
	}
	return nil
}
