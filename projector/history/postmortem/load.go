package postmortem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

const (
	chartWidth, chartHeight = 460, 150
	mostLinks               = 6
)

// A loadChart is the load of every link between switches, each way, the busiest first.
type loadChart struct {
	Before, After       string // SVG path data
	MaxBefore, MaxAfter int
	Top, Channels       int
	Gainers             []gain
}

// A gain is a link that carries more than it did.
type gain struct {
	From, To      string
	Before, After int
}

func chartLoad(before, after history.Frame) loadChart {
	was, is := before.Loads(), after.Loads()
	old, now := falling(was), falling(is)
	c := loadChart{MaxBefore: old[0], MaxAfter: now[0], Top: max(old[0], now[0]), Channels: max(len(was), len(is))}
	if c.Top > 0 {
		c.Before, c.After = c.curve(old), c.curve(now)
	}
	portIDs := slices.SortedFunc(maps.Keys(is), func(a, b events.PortID) int {
		return cmp.Or(cmp.Compare(is[b]-was[b], is[a]-was[a]), cmp.Compare(is[b], is[a]), a.Compare(b))
	})
	for _, id := range portIDs[:min(len(portIDs), mostLinks)] {
		if t := after.Topology; is[id] > was[id] {
			c.Gainers = append(c.Gainers, gain{t.PortName(id), t.PortName(t.Port(id).Peer), was[id], is[id]})
		}
	}
	return c
}

// falling returns the loads from the highest down to a closing 0.
func falling(loads map[events.PortID]int) []int {
	return append(slices.SortedFunc(maps.Values(loads), func(a, b int) int { return cmp.Compare(b, a) }), 0)
}

func (c loadChart) curve(loads []int) string {
	var data strings.Builder
	fmt.Fprintf(&data, "M0 %d", chartHeight)
	for i, load := range loads {
		if i == 0 || load != loads[i-1] {
			x := chartWidth * float64(i) / float64(c.Channels)
			y := chartHeight * (1 - float64(load)/float64(c.Top))
			fmt.Fprintf(&data, "H%.1fV%.1f", x, y)
		}
	}
	return data.String()
}
