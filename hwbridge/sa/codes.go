package sa

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// A rate is a link's nominal speed, in tenths of Gb/s. PathRecord counts signals, not data.
type rate int

const slowest rate = 25

var (
	laneRates = map[events.Speed]rate{"SDR": 25, "DDR": 50, "QDR": 100, "FDR10": 100, "FDR": 140, "EDR": 250, "HDR": 500, "NDR": 1000}
	rates     = map[mad.RateCode]rate{
		2: 25, 3: 100, 4: 300, 5: 50, 6: 200, 7: 400, 8: 600, 9: 800, 10: 1200, 11: 140, 12: 560, 13: 1120,
		14: 1680, 15: 250, 16: 1000, 17: 2000, 18: 3000, 19: 280, 20: 500, 21: 4000, 22: 6000, 23: 8000, 24: 12000,
	}
)

func rateOf(port *events.PortStatus) rate { return laneRates[port.Speed] * rate(port.Width) }

// rateCode returns the fastest code that does not exceed a rate, or else the slowest.
func rateCode(limit rate) mad.RateCode {
	best := mad.RateCode(2)
	for code, r := range rates {
		if rates[best] < r && r <= limit {
			best = code
		}
	}
	return best
}

func mtuCode(bytes uint16) mad.MTU {
	code := mad.MTU(5)
	for code > 1 && code.Bytes() > bytes {
		code--
	}
	return code
}
