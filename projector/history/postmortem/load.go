package postmortem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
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

func chartLoad[Link comparable](
	was, is map[Link]int, compare func(a, b Link) int, ends func(Link) (from, to string),
) loadChart {
	old, now := falling(was), falling(is)
	c := loadChart{MaxBefore: old[0], MaxAfter: now[0], Top: max(old[0], now[0]), Channels: max(len(was), len(is))}
	if c.Top > 0 {
		c.Before, c.After = c.curve(old), c.curve(now)
	}
	links := slices.SortedFunc(maps.Keys(is), func(a, b Link) int {
		return cmp.Or(cmp.Compare(is[b]-was[b], is[a]-was[a]), cmp.Compare(is[b], is[a]), compare(a, b))
	})
	for _, id := range links[:min(len(links), mostLinks)] {
		if is[id] > was[id] {
			from, to := ends(id)
			c.Gainers = append(c.Gainers, gain{from, to, was[id], is[id]})
		}
	}
	return c
}

// falling returns the loads from the highest down to a closing 0.
func falling[Link comparable](loads map[Link]int) []int {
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
