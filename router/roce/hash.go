// Package roce chooses the UDP source ports of RoCEv2 flows, and with them their paths across a Clos
// fabric. All but Router is pure.
package roce

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Hash names a way to derive a source port from the two ends of a connection.
type Hash string

// The hashes.
const (
	Linux Hash = "linux" // what the kernel does today
	XOR   Hash = "xor"   // proposed for it in 2019
	Mix   Hash = "mix"
)

// MaxQPN is the highest queue pair number.
const MaxQPN = 1<<24 - 1

// Connection is the two numbers that a hash takes.
type Connection struct {
	Source, Destination uint32
	CM                  bool // they are rdma_cm's 16-bit ports, and not queue pair numbers
}

// Label returns the flow label that gives a connection its port under this hash.
func (h Hash) Label(c Connection) ethernet.FlowLabel {
	switch h {
	case Linux:
		label := linuxLabel(c)
		if label != 0 {
			return label
		}
		return ethernet.LabelFor(events.FirstUDPPort)
	case XOR:
		return ethernet.LabelFor(events.FirstUDPPort | events.UDPPort(c.Source^c.Destination))
	}
	return ethernet.LabelFor(mix(c.Source, c.Destination))
}

// linuxLabel is the flow label that Linux gives a connection: from its two ports with the RDMA CM, else from its QPNs.
func linuxLabel(c Connection) ethernet.FlowLabel {
	const labels = 1 << 20
	if c.CM {
		return ethernet.FlowLabel((31*c.Source + c.Destination) % labels)
	}
	product := uint64(c.Source) * uint64(c.Destination)
	product ^= product >> 20
	product ^= product >> 40
	return ethernet.FlowLabel(product % labels)
}

// mix adds, so that both ends get the same port and equal values do not cancel. With one value fixed the sum
// takes each 16-bit value once, so its upper 14 bits take each of theirs exactly four times.
func mix(a, b uint32) events.UDPPort {
	return events.FirstUDPPort | events.UDPPort((scramble(a)+scramble(b))>>2)
}

// scramble permutes the lower 16 bits of a value, in a way that the 8 above them select.
func scramble(value uint32) uint16 {
	x, key := uint16(value), uint16(value>>16&0xFF)
	for _, odd := range [...]uint16{0x9E37, 0x79B9, 0x7F4B, 0x7C15} {
		x = (x + key) * odd
		x ^= x >> 8
	}
	return x
}
