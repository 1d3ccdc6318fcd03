package mad

import "github.com/fabricctl/fabricctl/events"

// SwitchInfo is a switch's own settings. Fields that are not named here are written back as they were read.
type SwitchInfo struct {
	LinearFDBCap    uint16     // entries in the LFT
	LinearFDBTop    events.LID // the switch drops packets for LIDs above this
	LifeTimeValue   uint8
	PortStateChange bool // a port went up or down; writing true clears it
	OptimizedSL2VL  bool // one SL2VL can be written for all input ports
	EnhancedPort0   bool // port 0 is a full end port

	MulticastFDBCap uint16      // entries in the MFT
	MulticastFDBTop events.MLID // if not 0, the switch drops packets for MLIDs above this

	PartitionEnforcementCap                       uint16 // entries in the PKey table of each port but 0
	InboundEnforcementCap, OutboundEnforcementCap bool   // it can enforce that table

	raw Data
}

func (s *SwitchInfo) layout(c codec) {
	bits(c, 0, 16, &s.LinearFDBCap)
	bits(c, 32, 16, &s.MulticastFDBCap)
	bits(c, 48, 16, &s.LinearFDBTop)
	bits(c, 88, 5, &s.LifeTimeValue)
	flag(c, 93, &s.PortStateChange)
	flag(c, 95, &s.OptimizedSL2VL)
	bits(c, 112, 16, &s.PartitionEnforcementCap)
	flag(c, 128, &s.InboundEnforcementCap)
	flag(c, 129, &s.OutboundEnforcementCap)
	flag(c, 132, &s.EnhancedPort0)
	bits(c, 144, 16, &s.MulticastFDBTop)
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
