package fabric

import "github.com/fabricctl/fabricctl/events"

// Rate is what a link carries, in Mb/s.
type Rate int32

func laneRate(speed events.Speed) Rate {
	switch speed {
	case "SDR":
		return 2_000
	case "DDR":
		return 4_000
	case "QDR":
		return 8_000
	case "FDR10":
		return 10_000
	case "FDR":
		return 13_640
	case "EDR":
		return 25_000
	case "HDR":
		return 50_000
	case "NDR":
		return 100_000
	case "XDR":
		return 200_000
	}
	return 0
}

// RateOf returns the data rate of a port's link, or 0 if its speed or width is unknown.
func RateOf(port *events.PortStatus) Rate { return laneRate(port.Speed) * Rate(port.Width) }

// LinkRate is RateOf for a link by itself.
func LinkRate(link events.LinkMode) Rate { return laneRate(link.Speed) * Rate(link.Width) }
