package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/sys/unix"
)

// A capture reads the packets that the leaves send on their uplinks. It is the judge, and so shares no code with
// fabricctl.
type capture struct {
	taps []tap // by leaf
	seen map[connection]sighting
}

// A connection is one direction of a pair of RC queue pairs.
type connection struct {
	leaf   int // that of the sender
	destQP uint32
}

// A sighting is what a connection's last packet showed.
type sighting struct {
	port   uint16
	uplink string
}

// A tap is a packet socket on all of one router's links.
type tap struct {
	socket int
	links  map[int]string
}

func (c *capture) start(leaves []namespace) error {
	c.seen = map[connection]sighting{}
	for _, leaf := range leaves {
		var t tap
		if err := leaf.inside(t.open); err != nil {
			return err
		}
		c.taps = append(c.taps, t)
	}
	return nil
}

func (c *capture) stop() {
	for _, t := range c.taps {
		unix.Close(t.socket)
	}
}

func (t *tap) open() error {
	const everyProtocol, room = unix.ETH_P_ALL << 8, 64 << 20 // the protocol is in network order
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	t.links = map[int]string{}
	for _, link := range links {
		t.links[link.Index] = link.Name
	}
	t.socket, err = unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, everyProtocol)
	if err != nil {
		return err
	}
	return unix.SetsockoptInt(t.socket, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, room)
}

// read takes in all packets sent so far. It fails if one was missed, or if a connection has changed its port.
func (c *capture) read() error {
	for leaf, t := range c.taps {
		if err := c.readTap(leaf, t); err != nil {
			return err
		}
		counts, err := unix.GetsockoptTpacketStats(t.socket, unix.SOL_PACKET, unix.PACKET_STATISTICS)
		if err != nil {
			return err
		}
		if counts.Drops > 0 {
			return fmt.Errorf("the capture missed %d packets", counts.Drops)
		}
	}
	return nil
}

func (c *capture) readTap(leaf int, t tap) error {
	for packet := make([]byte, 128); ; {
		length, address, err := unix.Recvfrom(t.socket, packet, 0)
		if errors.Is(err, unix.EAGAIN) {
			return nil
		}
		if err != nil {
			return err
		}
		wire := address.(*unix.SockaddrLinklayer)
		link := t.links[wire.Ifindex]
		port, destQP, isRC := parseRC(packet[:length])
		if !isRC || wire.Pkttype != unix.PACKET_OUTGOING || !strings.HasPrefix(link, "up") {
			continue
		}
		before, known := c.seen[connection{leaf, destQP}]
		if known && before.port != port {
			return fmt.Errorf("gpu%d sent to QP %#x from port %d, and then from %d", leaf, destQP, before.port, port)
		}
		c.seen[connection{leaf, destQP}] = sighting{port, link}
	}
}

// parseRC reads an IPv4 packet of RoCEv2. The connection manager's MADs are not RC, and so are left out.
func parseRC(packet []byte) (sourcePort uint16, destQP uint32, isRC bool) {
	const (
		ipSize, udpSize, bthSize = 20, 8, 12
		plainIPv4, rocePort      = 0x45, 4791
		lastRCOpcode             = 0x1f
	)
	if len(packet) < ipSize+udpSize+bthSize || packet[0] != plainIPv4 || packet[9] != unix.IPPROTO_UDP {
		return 0, 0, false
	}
	udp, bth := packet[ipSize:], packet[ipSize+udpSize:]
	isRC = binary.BigEndian.Uint16(udp[2:]) == rocePort && bth[0] <= lastRCOpcode
	return binary.BigEndian.Uint16(udp), binary.BigEndian.Uint32(bth[4:]) & 0xffffff, isRC
}

// forgetUplinks makes every connection's uplink unknown until it sends again.
func (c *capture) forgetUplinks() error {
	err := c.read()
	for connection, last := range c.seen {
		c.seen[connection] = sighting{port: last.port}
	}
	return err
}

// loads counts the connections on each of a leaf's uplinks.
func (c *capture) loads(leaf int, connections []connection) (loads [spines]int) {
	for spine := range loads {
		for _, connection := range connections {
			if connection.leaf == leaf && c.seen[connection].uplink == uplinkName(spine) {
				loads[spine]++
			}
		}
	}
	return loads
}
