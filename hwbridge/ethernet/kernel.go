// Package ethernet holds the bridges of a RoCE fabric: one for a Linux router that forwards in its kernel, and
// one that keeps a host's source ports in a file.
package ethernet

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Kernel is the IPv4 routing of one network namespace. It is only ever read.
type Kernel struct {
	handle   *netlink.Handle
	probes   *os.File // a netlink socket
	notices  *nl.NetlinkSocket
	settings map[setting]*os.File // those that this kernel has
	changed  chan struct{}
}

type setting string

const (
	hashPolicy    setting = "fib_multipath_hash_policy"
	hashFields    setting = "fib_multipath_hash_fields"
	listsNextHops setting = "nexthop_compat_mode"
)

// OpenKernel opens the namespace at a path, or with none this process's own.
func OpenKernel(namespace string) (*Kernel, error) {
	k := &Kernel{settings: map[setting]*os.File{}, changed: make(chan struct{}, 1)}
	opened := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends here and serves nobody else
		opened <- k.open(namespace)
	}()
	if err := <-opened; err != nil {
		k.Close()
		return nil, err
	}
	go k.listen()
	return k, nil
}

// open gets sockets and files, which stay with the namespace that they were opened in.
func (k *Kernel) open(namespace string) (err error) {
	if namespace != "" {
		if err := enter(namespace); err != nil {
			return fmt.Errorf("enter the network namespace %s: %w", namespace, err)
		}
	}
	for _, name := range []setting{hashPolicy, hashFields, listsNextHops} {
		file, err := os.Open("/proc/sys/net/ipv4/" + string(name))
		if err == nil {
			k.settings[name] = file
		}
	}
	k.handle, err = netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	k.probes = os.NewFile(uintptr(socket), "netlink")
	k.notices, err = nl.Subscribe(unix.NETLINK_ROUTE, unix.RTNLGRP_LINK, unix.RTNLGRP_IPV4_IFADDR,
		unix.RTNLGRP_IPV6_IFADDR, unix.RTNLGRP_IPV4_ROUTE, unix.RTNLGRP_IPV4_RULE, unix.RTNLGRP_NEXTHOP)
	return err
}

func enter(path string) error {
	namespace, err := netns.GetFromPath(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return netns.Set(namespace)
}

// listen takes a notice as a hint to read everything, so it is no matter what one says, or that some are lost.
func (k *Kernel) listen() {
	for {
		_, _, err := k.notices.Receive()
		if err != nil && !errors.Is(err, unix.ENOBUFS) {
			return
		}
		k.nudge()
	}
}

func (k *Kernel) nudge() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// Close lets go of the namespace.
func (k *Kernel) Close() {
	for _, file := range k.settings {
		file.Close()
	}
	if k.handle != nil {
		k.handle.Close()
	}
	if k.probes != nil {
		k.probes.Close()
	}
	if k.notices != nil {
		k.notices.Close()
	}
}

func (k *Kernel) read(name setting) (value int, known bool) {
	text := make([]byte, 32)
	n, _ := k.settings[name].ReadAt(text, 0) // a failure leaves no number
	value, err := strconv.Atoi(strings.TrimSpace(string(text[:n])))
	return value, err == nil
}

// whyUnpredictable says why the kernel's answers would not tell where packets go. Under any policy but the
// custom one it either ignores ports, or prefers a hash that the packet brought along from the adapter.
func (k *Kernel) whyUnpredictable() string {
	const customPolicy, sourcePortField = 3, 0x10
	policy, _ := k.read(hashPolicy)
	fields, _ := k.read(hashFields)
	if policy != customPolicy || fields&sourcePortField == 0 {
		return fmt.Sprintf("its hash cannot be asked; set net.ipv4.%s=3 and %s=0x37", hashPolicy, hashFields)
	}
	lists, known := k.read(listsNextHops)
	if known && lists == 0 {
		return fmt.Sprintf("its routes do not list their next hops; set net.ipv4.%s=1", listsNextHops)
	}
	return ""
}
