package mad

import "github.com/fabricctl/fabricctl/events"

var (
	widths          = map[uint8]events.Width{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}
	speeds          = map[uint8]events.Speed{1: "SDR", 2: "DDR", 4: "QDR"}
	extendedSpeeds  = map[uint8]events.Speed{1: "FDR", 2: "EDR", 4: "HDR", 8: "NDR"}
	extendedSpeeds2 = map[uint8]events.Speed{1: "XDR"}
)

// Link returns the width and speed in use, given the capabilities of the port's node. Unknown ones are zero.
func (p PortInfo) Link(node CapabilityMask) (events.Width, events.Speed) {
	if node&ExtendedSpeeds2 == ExtendedSpeeds2 && p.extended2 != 0 {
		return widths[p.width], extendedSpeeds2[p.extended2]
	}
	if node&IsExtendedSpeedsSupported != 0 && p.extended != 0 {
		return widths[p.width], extendedSpeeds[p.extended]
	}
	return widths[p.width], speeds[p.speed]
}

// SetLink is the device's side of Link. In the older fields a speed shows as the fastest that they have.
func (p *PortInfo) SetLink(width events.Width, speed events.Speed) {
	p.width, p.extended = codeOf(widths, width), codeOf(extendedSpeeds, speed)
	p.speed, p.extended2 = codeOf(speeds, speed), codeOf(extendedSpeeds2, speed)
	if p.extended2 != 0 {
		p.extended = codeOf(extendedSpeeds, "NDR")
	}
	if p.extended != 0 || speed == "FDR10" {
		p.speed = codeOf(speeds, "QDR")
	}
}

// WithoutExtendedSpeed returns what a port tells a manager that does not know extended speeds.
func (p PortInfo) WithoutExtendedSpeed() PortInfo {
	p.extended, p.extended2 = 0, 0
	return p
}

// An Offer is the widths and speeds that a port supports and has enabled, as masks of their codes.
type Offer struct{ widths, speeds, extended, extended2 uint8 }

// Offer returns the port's, given the capabilities of its node.
func (p PortInfo) Offer(node CapabilityMask) Offer {
	offer := Offer{widths: p.widthSupported & p.widthEnabled, speeds: p.speedSupported & p.speedEnabled}
	const turnedOff = 30 // a code, and no mask
	if node&IsExtendedSpeedsSupported != 0 && p.extendedEnabled != turnedOff {
		offer.extended = p.extendedSupported & p.extendedEnabled
	}
	if node&ExtendedSpeeds2 == ExtendedSpeeds2 {
		offer.extended2 = p.extended2Supported & p.extended2Enabled
	}
	return offer
}

// OfferLink is the device's side of Offer: the port offers the link that it has now.
func (p *PortInfo) OfferLink() {
	p.widthSupported, p.speedSupported, p.extendedSupported = p.width, p.speed, p.extended
	p.widthEnabled, p.speedEnabled, p.extendedEnabled = p.width, p.speed, p.extended
	p.extended2Supported, p.extended2Enabled = p.extended2, p.extended2
}

// Best returns the fastest link that two ports both offer.
func (o Offer) Best(far Offer) (best events.LinkMode) {
	for code := uint8(1); code != 0; code <<= 1 {
		if o.widths&far.widths&code != 0 {
			best.Width = max(best.Width, widths[code])
		}
		if o.speeds&far.speeds&code != 0 && speeds[code] != "" {
			best.Speed = speeds[code]
		}
	}
	for code := uint8(1); extendedSpeeds[code] != ""; code <<= 1 {
		if o.extended&far.extended&code != 0 {
			best.Speed = extendedSpeeds[code]
		}
	}
	for code := uint8(1); extendedSpeeds2[code] != ""; code <<= 1 {
		if o.extended2&far.extended2&code != 0 {
			best.Speed = extendedSpeeds2[code]
		}
	}
	return best
}
