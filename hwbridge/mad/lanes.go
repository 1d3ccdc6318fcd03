package mad

import "github.com/fabricctl/fabricctl/events"

// Lane is a virtual lane.
type Lane uint8

// LevelMap gives the lane on which each service level leaves a port.
type LevelMap [16]Lane

func (m *LevelMap) layout(c codec) {
	for level := range m {
		bits(c, 4*uint(level), 4, &m[level])
	}
}

// DecodeLevelMap reads SLtoVLMappingTable.
func DecodeLevelMap(data *Data) (m LevelMap) {
	m.layout(codec{data: data})
	return m
}

// Encode writes SLtoVLMappingTable.
func (m LevelMap) Encode() (data Data) {
	m.layout(codec{&data, true})
	return data
}

// AllInputs, in a LevelMap's modifier, stands for every input port of a switch that MapsAll.
const AllInputs Modifier = 1 << 17

// Through returns the modifier for the LevelMap between two ports of a switch. A host's is 0.
func Through(in, out events.Port) Modifier { return Modifier(in)<<8 | Modifier(out) }

// Arbitration is a block of slots, in each of which a lane may send Weight times 64 bytes.
type Arbitration [32]struct {
	Lane   Lane
	Weight uint8
}

func (a *Arbitration) layout(c codec) {
	for i := range a {
		bits(c, 16*uint(i)+4, 4, &a[i].Lane)
		bits(c, 16*uint(i)+8, 8, &a[i].Weight)
	}
}

// DecodeArbitration reads VLArbitrationTable.
func DecodeArbitration(data *Data) (a Arbitration) {
	a.layout(codec{data: data})
	return a
}

// Encode writes VLArbitrationTable.
func (a Arbitration) Encode() (data Data) {
	a.layout(codec{&data, true})
	return data
}

// The first block of each arbitration table, in the modifier beside a switch's port. The next is one more.
const (
	LowPriority  Modifier = 1 << 16
	HighPriority Modifier = 3 << 16
	NextBlock    Modifier = 1 << 16
)
