package mad

import (
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// The attributes of performance management. Their data begins where an SMP's does.
const (
	AttrPortSamplesControl   Attribute = 0x10
	AttrPortCounters         Attribute = 0x12
	AttrPortCountersExtended Attribute = 0x1d
)

// Counter is one of a port's counters. Each stops at its top, and stays there until somebody resets it.
type Counter uint8

// The counters. Data is in words of 4 bytes, and PortXmitWait in ticks.
const (
	PortXmitData Counter = iota
	PortRcvData
	PortXmitPkts
	PortRcvPkts
	PortUnicastXmitPkts
	PortUnicastRcvPkts
	PortMulticastXmitPkts
	PortMulticastRcvPkts
	SymbolErrorCounter
	LinkErrorRecoveryCounter
	LinkDownedCounter
	PortRcvErrors
	PortRcvRemotePhysicalErrors
	PortRcvSwitchRelayErrors
	PortXmitDiscards
	PortXmitConstraintErrors
	PortRcvConstraintErrors
	LocalLinkIntegrityErrors
	ExcessiveBufferOverrunErrors
	VL15Dropped
	PortXmitWait
	QP1Dropped

	NumCounters
)

var counterNames = strings.Fields(`PortXmitData PortRcvData PortXmitPkts PortRcvPkts
	PortUnicastXmitPkts PortUnicastRcvPkts PortMulticastXmitPkts PortMulticastRcvPkts
	SymbolErrorCounter LinkErrorRecoveryCounter LinkDownedCounter
	PortRcvErrors PortRcvRemotePhysicalErrors PortRcvSwitchRelayErrors
	PortXmitDiscards PortXmitConstraintErrors PortRcvConstraintErrors
	LocalLinkIntegrityErrors ExcessiveBufferOverrunErrors VL15Dropped PortXmitWait QP1Dropped`)

// String returns the counter's name in the specification.
func (c Counter) String() string { return counterNames[c] }

// Counters are one port's, since it started or since somebody last reset them.
type Counters [NumCounters]uint64

// narrow has the fields of PortCounters. PortCountersExtended has 64 bits for each counter, in their order.
var narrow = [NumCounters]field{
	SymbolErrorCounter: {32, 16}, LinkErrorRecoveryCounter: {48, 8}, LinkDownedCounter: {56, 8},
	PortRcvErrors: {64, 16}, PortRcvRemotePhysicalErrors: {80, 16}, PortRcvSwitchRelayErrors: {96, 16},
	PortXmitDiscards: {112, 16}, PortXmitConstraintErrors: {128, 8}, PortRcvConstraintErrors: {136, 8},
	LocalLinkIntegrityErrors: {152, 4}, ExcessiveBufferOverrunErrors: {156, 4},
	QP1Dropped: {160, 16}, VL15Dropped: {176, 16},
	PortXmitData: {192, 32}, PortRcvData: {224, 32}, PortXmitPkts: {256, 32}, PortRcvPkts: {288, 32},
	PortXmitWait: {320, 32},
}

func (m *MAD) wide(counter Counter) []byte { return m[dataAt+8+8*int(counter):] }

// ErrorCounters are those that tell of a cable's health, with their names in the log.
var ErrorCounters = [...]struct {
	Counter
	Name events.Counter
}{
	{SymbolErrorCounter, events.SymbolErrors},
	{LinkErrorRecoveryCounter, events.LinkRecoveries},
	{LinkDownedCounter, events.LinkDowns},
	{PortRcvErrors, events.ReceiveErrors},
	{LocalLinkIntegrityErrors, events.IntegrityErrors},
	{ExcessiveBufferOverrunErrors, events.BufferOverruns},
}

// PMACapabilities is the CapabilityMask of a PMA's ClassPortInfo, and above it CapabilityMask2.
type PMACapabilities uint64

// The capabilities that say which counters there are.
const (
	IsExtendedWidthSupported                  PMACapabilities = 1 << 9
	IsExtendedWidthSupportedNoIETF            PMACapabilities = 1 << 10 // without the unicast and multicast counters
	PortCountersXmitWaitSupported             PMACapabilities = 1 << 12
	IsQP1DropSupported                        PMACapabilities = 1 << 15
	IsAdditionalPortCountersExtendedSupported PMACapabilities = 1 << (16 + 1) // errors and PortXmitWait too

	anyExtendedWidth = IsExtendedWidthSupported | IsExtendedWidthSupportedNoIETF
)

// DecodePMACapabilities reads ClassPortInfo.
func DecodePMACapabilities(data *Data) PMACapabilities {
	return PMACapabilities(wire.Uint16(data[2:])) | PMACapabilities(wire.Uint32(data[4:])>>5)<<16
}

// Encode writes ClassPortInfo.
func (c PMACapabilities) Encode() Data {
	data := Data{0: 1, 1: 1} // BaseVersion and ClassVersion
	wire.PutUint16(data[2:], uint16(c))
	wire.PutUint32(data[4:], uint32(c>>16)<<5)
	return data
}

// Source returns the attribute that has the widest form of a counter, or 0 if the PMA does not have the counter.
func (c PMACapabilities) Source(counter Counter) Attribute {
	var wide PMACapabilities
	switch {
	case counter <= PortRcvPkts:
		wide = anyExtendedWidth
	case counter <= PortMulticastRcvPkts:
		wide = IsExtendedWidthSupported
	default:
		wide = IsAdditionalPortCountersExtendedSupported
	}
	switch {
	case c&wide != 0 && c&anyExtendedWidth != 0:
		return AttrPortCountersExtended
	case narrow[counter].width == 0,
		counter == PortXmitWait && c&PortCountersXmitWaitSupported == 0,
		counter == QP1Dropped && c&IsQP1DropSupported == 0:
		return 0
	}
	return AttrPortCounters
}

var bothAttributes = []Attribute{AttrPortCounters, AttrPortCountersExtended}

// Attributes returns those that it takes to read every counter of a port.
func (c PMACapabilities) Attributes() []Attribute {
	switch {
	case c.Source(PortXmitData) == AttrPortCounters:
		return bothAttributes[:1]
	case c.Source(SymbolErrorCounter) == AttrPortCountersExtended:
		return bothAttributes[1:]
	}
	return bothAttributes
}

// Top returns the value at which a counter stops.
func (c PMACapabilities) Top(counter Counter) uint64 {
	if c.Source(counter) == AttrPortCounters {
		return narrow[counter].mask()
	}
	return 1<<64 - 1
}

// ReadCounters takes from a response the counters of which its attribute is the Source.
func (m *MAD) ReadCounters(pma PMACapabilities, into *Counters) {
	attribute := m.Attribute()
	for counter := range NumCounters {
		switch {
		case pma.Source(counter) != attribute:
		case attribute == AttrPortCountersExtended:
			into[counter] = wire.Uint64(m.wide(counter))
		default:
			bits(codec{data: m.Data()}, narrow[counter].offset, narrow[counter].width, &into[counter])
		}
	}
}

// WriteCounters puts in a response the counters that its attribute has, each as far as it goes.
func (m *MAD) WriteCounters(pma PMACapabilities, from *Counters) {
	attribute := m.Attribute()
	for counter := range NumCounters {
		switch source, f := pma.Source(counter), narrow[counter]; {
		case attribute == AttrPortCountersExtended && source == attribute:
			wire.PutUint64(m.wide(counter), from[counter])
		case attribute == AttrPortCounters && source != 0 && f.width > 0:
			value := min(from[counter], f.mask())
			bits(codec{m.Data(), true}, f.offset, f.width, &value)
		}
	}
}

// PortSelect returns the port that a MAD of performance management is about.
func (m *MAD) PortSelect() events.Port { return events.Port(m.Data()[1]) }

// Tick is the unit of PortXmitWait, from PortSamplesControl: one less than the symbol times in it.
type Tick uint8

// Tick reads PortSamplesControl.
func (m *MAD) Tick() Tick { return Tick(m.Data()[2]) }

// SetTick writes it.
func (m *MAD) SetTick(tick Tick) { m.Data()[2] = byte(tick) }

// Bytes returns what a link could have sent in one tick. That is a byte on each lane for each symbol time, but the
// Quantum switches count bytes whatever the width.
func (t Tick) Bytes(node events.Node, width events.Width) int {
	if node.Kind == events.Switch && node.Device >= Quantum {
		return int(t) + 1
	}
	return (int(t) + 1) * int(width)
}

// AskPMA returns a Get for the PMA at a LID, about one of its ports.
func AskPMA(lid events.LID, sl events.SL, attribute Attribute, port events.Port) Packet {
	return Packet{MAD: NewSMP(PerfMgt, Get, attribute, 0, Data{1: byte(port)}), Peer: Address{LID: lid, QP: 1, SL: sl}}
}
