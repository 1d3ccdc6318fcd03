package mad

import "github.com/fabricctl/fabricctl/events"

// PortState is a port's logical state.
type PortState uint8

// The states, in the order that a link goes through them.
const (
	Unchanged PortState = iota // only in a Set
	Down
	Init
	Armed
	Active
)

// Physical states that matter here.
const (
	Polling  = 2
	Disabled = 3
	Training = 4 // PortConfigurationTraining
	LinkUp   = 5
)

// What end ports are told: by default the link-local prefix, and a SubnetTimeout of about a second.
const (
	SubnetPrefix  = 0xfe80 << 48
	SubnetTimeout = 18 // 4.096 µs × 2^18
)

// CapabilityMask is PortInfo's CapabilityMask, with CapabilityMask2 above it. A switch gives them for port 0 alone.
type CapabilityMask uint64

// The capabilities that matter here.
const (
	IsSM                            CapabilityMask = 1 << 1
	IsSLMappingSupported            CapabilityMask = 1 << 6
	IsExtendedSpeedsSupported       CapabilityMask = 1 << 14
	IsClientReregistrationSupported CapabilityMask = 1 << 25

	// ExtendedSpeeds2 is several bits, all of which must be set: CapabilityMask2 counts only with bit 15.
	ExtendedSpeeds2 = IsExtendedSpeedsSupported | 1<<15 | 1<<(32+11)
)

// SMSupportsExtendedSpeeds, in PortInfo's modifier, tells a port that we understand FDR and faster.
const SMSupportsExtendedSpeeds Modifier = 1 << 31

// MTU is the code for a packet size: 1 is 256 bytes, and each step doubles it.
type MTU uint8

// Bytes returns the size, or 0 for a code that names none.
func (m MTU) Bytes() uint16 {
	if m < 1 || m > 5 {
		return 0
	}
	return 128 << m
}

// VLCode is the code for a number of data VLs: 1, 2, 4, 8 or 15.
type VLCode uint8

// Count returns the number of VLs, or 0 for a code that names none.
func (l VLCode) Count() uint8 {
	if l < 1 || l > 5 {
		return 0
	}
	return min(uint8(1)<<(l-1), 15)
}

// PortInfo is a port's state and settings. Fields that are not named here are written back as they were read.
type PortInfo struct {
	GIDPrefix        events.Prefix
	LID              events.LID
	LMC              uint8
	MasterSMLID      events.LID
	MasterSMSL       events.SL
	CapabilityMask   CapabilityMask
	LocalPort        events.Port
	SubnetTimeout    uint8 // the subnet's
	ClientReregister bool
	Virtualizes      bool // it can have virtual ports

	MKey            Key    // that a Set must show; 0 leaves the port open
	MKeyLeasePeriod uint16 // seconds after a wrong key until the port opens, unless the right one comes
	MKeyProtectBits uint8  // 0 tells the key to anyone, 1 hides it, 2 also refuses a Get

	EnforceInbound, EnforceOutbound bool // a switch's port drops packets of partitions that are not in its table

	State                     PortState
	PhysicalState             uint8
	LinkDownDefaultState      uint8
	NeighborMTU, MTUCap       MTU
	OperationalVLs            VLCode
	VLCap                     VLCode
	VLArbHighCap, VLArbLowCap uint8 // in the VLArb tables
	VLHighLimit               uint8 // what high priority may send in a turn, in units of 4 KiB
	GUIDCap                   uint8 // entries in an end port's GUIDInfo
	VLStallCount              uint8
	HOQLife                   uint8
	ErrorLimits               uint8 // physical errors, then overruns

	widthSupported, widthEnabled, width             uint8
	speedSupported, speedEnabled, speed             uint8
	extendedSupported, extendedEnabled, extended    uint8
	extended2Supported, extended2Enabled, extended2 uint8

	raw Data
}

func (p *PortInfo) layout(c codec) {
	bits(c, 0, 64, &p.MKey)
	bits(c, 64, 64, &p.GIDPrefix)
	bits(c, 128, 16, &p.LID)
	bits(c, 144, 16, &p.MasterSMLID)
	mask, mask2 := p.CapabilityMask&(1<<32-1), p.CapabilityMask>>32
	bits(c, 160, 32, &mask)
	bits(c, 480, 16, &mask2)
	p.CapabilityMask = mask2<<32 | mask
	bits(c, 208, 16, &p.MKeyLeasePeriod)
	bits(c, 224, 8, &p.LocalPort)
	bits(c, 232, 8, &p.widthEnabled)
	bits(c, 240, 8, &p.widthSupported)
	bits(c, 248, 8, &p.width)
	bits(c, 256, 4, &p.speedSupported)
	bits(c, 260, 4, &p.State)
	bits(c, 264, 4, &p.PhysicalState)
	bits(c, 268, 4, &p.LinkDownDefaultState)
	bits(c, 272, 2, &p.MKeyProtectBits)
	bits(c, 277, 3, &p.LMC)
	bits(c, 280, 4, &p.speed)
	bits(c, 284, 4, &p.speedEnabled)
	bits(c, 288, 4, &p.NeighborMTU)
	bits(c, 292, 4, &p.MasterSMSL)
	bits(c, 296, 4, &p.VLCap)
	bits(c, 304, 8, &p.VLHighLimit)
	bits(c, 312, 8, &p.VLArbHighCap)
	bits(c, 320, 8, &p.VLArbLowCap)
	bits(c, 332, 4, &p.MTUCap)
	bits(c, 336, 3, &p.VLStallCount)
	bits(c, 339, 5, &p.HOQLife)
	bits(c, 344, 4, &p.OperationalVLs)
	flag(c, 348, &p.EnforceInbound)
	flag(c, 349, &p.EnforceOutbound)
	bits(c, 400, 8, &p.GUIDCap)
	flag(c, 408, &p.ClientReregister)
	bits(c, 411, 5, &p.SubnetTimeout)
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
	// A port that no SM has set up may report any LID that is not unicast, such as 0xFFFF.
	if !p.LID.Valid() {
		p.LID, p.LMC = 0, 0
	}
	if !p.MasterSMLID.Valid() {
		p.MasterSMLID = 0
	}
	return p
}

// Encode writes the attribute.
func (p PortInfo) Encode() Data {
	p.layout(codec{&p.raw, true})
	return p.raw
}

// AsIs returns the Set that changes nothing. Written back as it was read, PortInfo would be refused.
func (p PortInfo) AsIs() PortInfo {
	p.State, p.PhysicalState, p.ClientReregister = Unchanged, 0, false
	p.widthEnabled, p.speedEnabled, p.extendedEnabled = 0, 0, 0
	return p
}
