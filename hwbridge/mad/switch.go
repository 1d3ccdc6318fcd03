package mad

import "github.com/fabricctl/fabricctl/events"

// SwitchInfo is a switch's own settings. Fields that are not named here are written back as they were read.
type SwitchInfo struct {
	Capacity uint16     // entries in the forwarding table
	Top      events.LID // the switch drops packets for LIDs above this
	Lifetime uint8
	Changed  bool // a port went up or down; writing true clears it
	MapsAll  bool // one LevelMap can be written for all input ports
	Enhanced bool // port 0 is a full end port

	Groups   uint16      // entries in the multicast table
	GroupTop events.MLID // if not 0, the switch drops packets for MLIDs above this

	Keys                uint16 // entries in the table of partitions of each port but 0
	ChecksIn, ChecksOut bool   // it can enforce that table

	raw Data
}

func (s *SwitchInfo) layout(c codec) {
	bits(c, 0, 16, &s.Capacity)
	bits(c, 32, 16, &s.Groups)
	bits(c, 48, 16, &s.Top)
	bits(c, 88, 5, &s.Lifetime)
	flag(c, 93, &s.Changed)
	flag(c, 95, &s.MapsAll)
	bits(c, 112, 16, &s.Keys)
	flag(c, 128, &s.ChecksIn)
	flag(c, 129, &s.ChecksOut)
	flag(c, 132, &s.Enhanced)
	bits(c, 144, 16, &s.GroupTop)
}

// DecodeSwitchInfo reads the attribute.
func DecodeSwitchInfo(data *Data) SwitchInfo {
	s := SwitchInfo{raw: *data}
	s.layout(codec{data: data})
	return s
}

// Encode writes the attribute.
func (s SwitchInfo) Encode() Data {
	s.layout(codec{&s.raw, true})
	return s.raw
}
