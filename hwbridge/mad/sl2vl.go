package mad

import "github.com/fabricctl/fabricctl/events"

// VL is a virtual lane.
type VL uint8

// SL2VL gives the VL on which each SL leaves a port.
type SL2VL [16]VL

func (m *SL2VL) layout(c codec) {
	for sl := range m {
		bits(c, 4*uint(sl), 4, &m[sl])
	}
}

// DecodeSL2VL reads SLtoVLMappingTable.
func DecodeSL2VL(data *Data) (m SL2VL) {
	m.layout(codec{data: data})
	return m
}

// Encode writes SLtoVLMappingTable.
func (m SL2VL) Encode() (data Data) {
	m.layout(codec{&data, true})
	return data
}

// AllInputs, in an SL2VL's modifier, stands for every input port of a switch that OptimizedSL2VL.
const AllInputs Modifier = 1 << 17

// SL2VLModifier returns the modifier for the SL2VL between two ports of a switch. A host's is 0.
func SL2VLModifier(in, out events.Port) Modifier { return Modifier(in)<<8 | Modifier(out) }

// VLArb is a block of slots, in each of which a VL may send Weight times 64 bytes.
type VLArb [32]struct {
	VL     VL
	Weight uint8
}

func (a *VLArb) layout(c codec) {
	for i := range a {
		bits(c, 16*uint(i)+4, 4, &a[i].VL)
		bits(c, 16*uint(i)+8, 8, &a[i].Weight)
	}
}

// DecodeVLArb reads VLArbitrationTable.
func DecodeVLArb(data *Data) (a VLArb) {
	a.layout(codec{data: data})
	return a
}

// Encode writes VLArbitrationTable.
func (a VLArb) Encode() (data Data) {
	a.layout(codec{&data, true})
	return data
}

// The first block of each VLArb table, in the modifier beside a switch's port. The next is one more.
const (
	LowPriority  Modifier = 1 << 16
	HighPriority Modifier = 3 << 16
	NextBlock    Modifier = 1 << 16
)
