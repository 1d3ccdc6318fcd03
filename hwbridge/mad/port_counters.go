package mad

import "github.com/fabricctl/fabricctl/events"

// AttrPortCounters is of the performance class, whose data lies where an SMP's does.
const AttrPortCounters Attribute = 0x12

// ErrorCounters are those of PortCounters that tell of a cable's health. Each stops at its top.
var ErrorCounters = [...]ErrorCounter{
	{events.SymbolErrors, field{32, 16}},
	{events.LinkRecoveries, field{48, 8}},
	{events.LinkDowns, field{56, 8}},
	{events.ReceiveErrors, field{64, 16}},
	{events.IntegrityErrors, field{152, 4}},
	{events.BufferOverruns, field{156, 4}},
}

// ErrorCounter is one of them.
type ErrorCounter struct {
	Name events.Counter
	field
}

// Top returns the value at which it stops.
func (c ErrorCounter) Top() uint16 { return uint16(c.mask()) }

// PortCounters is one port's errors since it started, or since somebody last reset them.
type PortCounters struct {
	Port   events.Port
	Errors [len(ErrorCounters)]uint16
}

func (p *PortCounters) layout(c codec) {
	bits(c, 8, 8, &p.Port)
	for i, counter := range ErrorCounters {
		bits(c, counter.offset, counter.width, &p.Errors[i])
	}
}

// DecodePortCounters reads the attribute.
func DecodePortCounters(data *Data) (p PortCounters) {
	p.layout(codec{data: data})
	return p
}

// Encode writes the attribute.
func (p PortCounters) Encode() (data Data) {
	p.layout(codec{&data, true})
	return data
}

// AskCounters returns the Get for a port of the node at a LID.
func AskCounters(lid events.LID, sl events.SL, port events.Port) Packet {
	return Packet{
		MAD:  NewSMP(PerfMgt, Get, AttrPortCounters, 0, PortCounters{Port: port}.Encode()),
		Peer: Address{LID: lid, QP: 1, SL: sl},
	}
}
