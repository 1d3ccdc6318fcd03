package fabric

import "github.com/fabricctl/fabricctl/events"

// Rate is what a link carries, in Mb/s.
type Rate int32

var laneRates = map[events.Speed]Rate{
	"SDR": 2_000, "DDR": 4_000, "QDR": 8_000, "FDR10": 10_000, "FDR": 13_640,
	"EDR": 25_000, "HDR": 50_000, "NDR": 100_000, "XDR": 200_000,
}

// RateOf returns the data rate of a port's link, or 0 if its speed or width is unknown.
func RateOf(port *events.PortStatus) Rate { return laneRates[port.Speed] * Rate(port.Width) }

// LinkRate is RateOf for a link by itself.
func LinkRate(link events.LinkMode) Rate { return laneRates[link.Speed] * Rate(link.Width) }
