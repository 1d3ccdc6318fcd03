package mad

import "github.com/fabricctl/fabricctl/events"

// LinkState is a port's logical state.
type LinkState uint8

// The states, in the order that a link goes through them.
const (
	Unchanged LinkState = iota // only in a Set
	Down
	Init
	Armed
	Active
)

// Physical states that matter here.
const (
	Polling = 2
	LinkUp  = 5
)

// What end ports are told: by default the link-local prefix, and that a packet crosses the subnet within about a second.
const (
	SubnetPrefix  = 0xfe80 << 48
	SubnetTimeout = 18 // 4.096 µs × 2^18
)

// Capabilities is PortInfo's CapabilityMask, with CapabilityMask2 above it. A switch gives them for port 0 alone.
type Capabilities uint64

// The capabilities that matter here.
const (
	IsManager      Capabilities = 1 << 1
	LevelMapping   Capabilities = 1 << 6
	ExtendedSpeeds Capabilities = 1 << 14
	Reregistration Capabilities = 1 << 25

	// ExtendedSpeeds2 is several bits, all of which must be set: CapabilityMask2 counts only with bit 15.
	ExtendedSpeeds2 = ExtendedSpeeds | 1<<15 | 1<<(32+11)
)

// KnowsExtendedSpeeds, in PortInfo's modifier, tells a port that we understand FDR and faster.
const KnowsExtendedSpeeds Modifier = 1 << 31

// MTU is the code for a packet size: 1 is 256 bytes, and each step doubles it.
type MTU uint8

// Bytes returns the size, or 0 for a code that names none.
func (m MTU) Bytes() uint16 {
	if m < 1 || m > 5 {
		return 0
	}
	return 128 << m
}

// LaneCode is the code for a number of data lanes: 1, 2, 4, 8 or 15.
type LaneCode uint8

// Count returns the number of lanes, or 0 for a code that names none.
func (l LaneCode) Count() uint8 {
	if l < 1 || l > 5 {
		return 0
	}
	return min(uint8(1)<<(l-1), 15)
}

// PortInfo is a port's state and settings. Fields that are not named here are written back as they were read.
type PortInfo struct {
	Prefix       events.Prefix
	LID          events.LID
	LMC          uint8
	Manager      events.LID
	ManagerLevel events.Level
	Capabilities Capabilities
	LocalPort    events.Port
	Timeout      uint8 // the subnet's
	Reregister   bool
	Virtualizes  bool // it can have virtual ports

	Key        Key    // that a Set must show; 0 leaves the port open
	KeyLease   uint16 // seconds after a wrong key until the port opens, unless the right one comes
	Protection uint8  // 0 tells the key to anyone, 1 hides it, 2 also refuses a Get

	ChecksIn, ChecksOut bool // a switch's port drops packets of partitions that are not in its table

	State               LinkState
	Physical            uint8
	DownDefault         uint8
	MTU, MTUCap         MTU
	Lanes               LaneCode
	LaneCap             LaneCode
	HighSlots, LowSlots uint8 // in the arbitration tables
	StallCount          uint8
	QueueLife           uint8
	ErrorLimits         uint8 // physical errors, then overruns

	widthSupported, widthEnabled, width             uint8
	speedSupported, speedEnabled, speed             uint8
	extendedSupported, extendedEnabled, extended    uint8
	extended2Supported, extended2Enabled, extended2 uint8

	raw Data
}

func (p *PortInfo) layout(c codec) {
	bits(c, 0, 64, &p.Key)
	bits(c, 64, 64, &p.Prefix)
	bits(c, 128, 16, &p.LID)
	bits(c, 144, 16, &p.Manager)
	mask, mask2 := p.Capabilities&(1<<32-1), p.Capabilities>>32
	bits(c, 160, 32, &mask)
	bits(c, 480, 16, &mask2)
	p.Capabilities = mask2<<32 | mask
	bits(c, 208, 16, &p.KeyLease)
	bits(c, 224, 8, &p.LocalPort)
	bits(c, 232, 8, &p.widthEnabled)
	bits(c, 240, 8, &p.widthSupported)
	bits(c, 248, 8, &p.width)
	bits(c, 256, 4, &p.speedSupported)
	bits(c, 260, 4, &p.State)
	bits(c, 264, 4, &p.Physical)
	bits(c, 268, 4, &p.DownDefault)
	bits(c, 272, 2, &p.Protection)
	bits(c, 277, 3, &p.LMC)
	bits(c, 280, 4, &p.speed)
	bits(c, 284, 4, &p.speedEnabled)
	bits(c, 288, 4, &p.MTU)
	bits(c, 292, 4, &p.ManagerLevel)
	bits(c, 296, 4, &p.LaneCap)
	bits(c, 312, 8, &p.HighSlots)
	bits(c, 320, 8, &p.LowSlots)
	bits(c, 332, 4, &p.MTUCap)
	bits(c, 336, 3, &p.StallCount)
	bits(c, 339, 5, &p.QueueLife)
	bits(c, 344, 4, &p.Lanes)
	flag(c, 348, &p.ChecksIn)
	flag(c, 349, &p.ChecksOut)
	flag(c, 408, &p.Reregister)
	bits(c, 411, 5, &p.Timeout)
	bits(c, 424, 8, &p.ErrorLimits)
	bits(c, 449, 2, &p.extended2)
	bits(c, 451, 2, &p.extended2Supported)
	bits(c, 453, 3, &p.extended2Enabled)
	flag(c, 493, &p.Virtualizes)
	bits(c, 496, 4, &p.extended)
	bits(c, 500, 4, &p.extendedSupported)
	bits(c, 507, 5, &p.extendedEnabled)
}

// DecodePortInfo reads the attribute.
func DecodePortInfo(data *Data) PortInfo {
	p := PortInfo{raw: *data}
	p.layout(codec{data: data})
	p.State = min(p.State, Active) // a link that is recovering reports one more
	return p
}

// Encode writes the attribute.
func (p PortInfo) Encode() Data {
	p.layout(codec{&p.raw, true})
	return p.raw
}

// AsIs returns the Set that changes nothing. Written back as it was read, PortInfo would be refused.
func (p PortInfo) AsIs() PortInfo {
	p.State, p.Physical, p.Reregister = Unchanged, 0, false
	p.widthEnabled, p.speedEnabled, p.extendedEnabled = 0, 0, 0
	return p
}
