package grid

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

const maxAxes = 16

// directions is a set: bit 2a stands for up axis a, and bit 2a+1 for down it.
type directions uint32

func (d directions) reversed() directions {
	const ups = 0x55555555
	return d&ups<<1 | d>>1&ups
}

func (d directions) count() int { return bits.OnesCount32(uint32(d)) }

// step returns the axis and the sign of a single direction.
func (d directions) step() (axis, by int) {
	bit := bits.TrailingZeros32(uint32(d))
	return bit / 2, 1 - bit%2*2
}

// A style is a way of guessing. None suits all damage, so attempts take them in turn.
type style struct {
	lengthwise bool // prefer long axes, since one of side 2 always has room to grow and seldom does
	thorough   bool // guess even where that places no new switch, since the cable may be what closes a ring
}

// An orientation is one attempt to give the channels directions.
type orientation struct {
	style
	net     *channels.Net
	part    []fabric.Switch
	random  *rand.Rand
	axes    int
	heading []directions // by channel: one direction, or none
	taken   []directions // by switch: the headings of the channels that leave it
	linked  sets         // joins the first channels of switches that have a directed path between them
	through directions   // both directions of each axis that is known to be longer than 2

	guessed bool // there was a choice
}

func newOrientation(net *channels.Net, part []fabric.Switch, random *rand.Rand, style style) *orientation {
	return &orientation{
		net: net, part: part, random: random, style: style, linked: newSets(len(net.Head)),
		heading: make([]directions, len(net.Head)), taken: make([]directions, len(net.Switches)),
	}
}

// orient works like a sudoku: no two channels leave a switch in the same direction. It always takes the wall
// with the fewest directions left. With none left the wall starts a new axis, and with several it is a guess.
func (c *orientation) orient(walls []wall) bool {
	walls = slices.Clone(walls)
	for {
		i, options := c.tightest(walls)
		if i < 0 {
			c.guessed = c.guessed || len(walls) > 0
			return true
		}
		if options == 0 {
			if c.axes == maxAxes {
				return false
			}
			options = 1 << (2 * c.axes)
			c.axes++
		}
		c.point(walls[i], c.pick(options))
		walls = slices.Delete(walls, i, i+1)
	}
}

// tightest returns the next wall to orient, or -1. It may pass over guesses that would place no new switch.
func (c *orientation) tightest(walls []wall) (index int, options directions) {
	index = -1
	for i, w := range walls {
		left := c.options(w)
		if (index < 0 || left.count() < options.count()) && (left.count() <= 1 || c.thorough || c.bridges(w)) {
			index, options = i, left
		}
	}
	return index, options
}

func (c *orientation) options(w wall) directions {
	left := directions(1<<(2*c.axes) - 1)
	for _, channel := range w {
		left &^= c.taken[c.net.Tail[channel]] | c.taken[c.net.Head[channel]].reversed()
	}
	return left
}

func (c *orientation) bridges(w wall) bool {
	return slices.ContainsFunc(w, func(channel channels.Channel) bool {
		return c.island(c.net.Tail[channel]) != c.island(c.net.Head[channel])
	})
}

func (c *orientation) island(s fabric.Switch) channels.Channel {
	first, _ := c.net.Span(s)
	return c.linked.find(first)
}

func (c *orientation) pick(options directions) directions {
	if options.count() > 1 {
		c.guessed = true
		if c.lengthwise && options&c.through != 0 {
			options &= c.through
		}
		for range c.random.IntN(options.count()) {
			options &= options - 1
		}
	}
	return options & -options
}

func (c *orientation) point(w wall, d directions) {
	for _, channel := range w {
		tail, head := c.net.Tail[channel], c.net.Head[channel]
		c.heading[channel], c.heading[c.net.Back[channel]] = d, d.reversed()
		c.taken[tail] |= d
		c.taken[head] |= d.reversed()
		for _, s := range []fabric.Switch{tail, head} {
			c.through |= c.taken[s] & c.taken[s].reversed()
		}
		c.linked.join(c.island(tail), c.island(head))
	}
}
