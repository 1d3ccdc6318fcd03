package main

import (
	"fmt"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
)

// A host is an HCA, and a network namespace that holds its IPoIB interfaces.
type host struct {
	*adapter
	number int
	guid   events.GUID // the port's
	namespace
}

// boot gives the host its namespace, and moves its ib0 there: Linux gives each new HCA the lowest free name.
func (h *host) boot() error {
	link, err := netlink.LinkByName("ib0")
	if err != nil {
		return err
	}
	h.namespace, err = newNamespace()
	if err != nil {
		return err
	}
	if err := netlink.LinkSetNsFd(link, int(h.NsHandle)); err != nil {
		return err
	}
	return h.inside(func() error { return h.bringUp("ib0", 0) })
}

func (h *host) shutDown() {
	h.unplug()
	h.namespace.close()
}

// addInterface adds the child interface for a partition.
func (h *host) addInterface(key events.PKey) error {
	return h.inside(func() error {
		parent, err := netlink.LinkByName("ib0")
		if err != nil {
			return err
		}
		attrs := netlink.NewLinkAttrs()
		attrs.Name, attrs.ParentIndex = interfaceOf(key), parent.Attrs().Index
		if err := netlink.LinkAdd(&netlink.IPoIB{LinkAttrs: attrs, Pkey: uint16(key | events.Full)}); err != nil {
			return err
		}
		return h.bringUp(attrs.Name, key.Number())
	})
}

func interfaceOf(key events.PKey) string { return fmt.Sprintf("ib0.%04x", uint16(key|events.Full)) }

// bringUp gives host N the addresses 10.SUBNET.0.1N and fd00:SUBNET::1N. SUBNET is 0 for ib0, and for a child its
// PKey's number as written, so that must have no letters: partition 0x20 is 10.20.0.0/24.
func (h *host) bringUp(name string, subnet events.PKey) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	for _, format := range []string{"10.%x.0.1%d/24", "fd00:%x::1%d/64"} {
		address, err := netlink.ParseAddr(fmt.Sprintf(format, uint16(subnet), h.number))
		if err != nil {
			return err
		}
		address.Flags = unix.IFA_F_NODAD
		if err := netlink.AddrAdd(link, address); err != nil {
			return err
		}
	}
	return netlink.LinkSetUp(link)
}

// hasCarrier returns nil once an interface has joined its broadcast group.
func (h *host) hasCarrier(name string) error {
	return h.inside(func() error {
		link, err := netlink.LinkByName(name)
		if err == nil && link.Attrs().RawFlags&unix.IFF_LOWER_UP == 0 {
			return fmt.Errorf("%s of %s has no carrier", name, h.name)
		}
		return err
	})
}

// answerBroadcasts makes the host answer broadcast pings, which Linux ignores by default.
func (h *host) answerBroadcasts() error {
	return h.inside(func() error { return setIPv4("icmp_echo_ignore_broadcasts", 0) })
}

// command returns the words that run a program in the host's namespace.
func (h *host) command(words ...string) []string {
	return append([]string{"nsenter", "-n" + h.path()}, words...)
}
