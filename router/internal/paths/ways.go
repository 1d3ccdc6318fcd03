package paths

import "github.com/fabricctl/fabricctl/projector/fabric"

// ways are the shortest legal paths from every switch to one home, which all the LIDs there share.
//
// A table knows a packet's destination but not where it came from. So a switch that is entered going down
// must send that destination on down, and a hop down is a way only if it leads to a switch that can.
type ways struct {
	hops    [][]hop
	near    []fabric.Switch // the home's part by rising length, the home first
	length  []int32         // by switch; 0 at the home
	falls   []bool          // by switch: one of its ways goes down, or it is the home
	options []hop           // of near[i], from starts[i] to starts[i+1]
	starts  []int32
}

func newWays(hops [][]hop) *ways {
	return &ways{hops: hops, length: make([]int32, len(hops)), falls: make([]bool, len(hops))}
}

// find searches breadth first, backwards from the home. In a connected order it reaches the whole part.
func (w *ways) find(home fabric.Switch) {
	const unknown = -2
	length, falls := w.length, w.falls
	for s := range length {
		length[s], falls[s] = unknown, false
	}
	length[home], falls[home] = 0, true
	near, options, starts := append(w.near[:0], home), w.options[:0], append(w.starts[:0], 0)
	for i := 0; i < len(near); i++ {
		here, mayFall := length[near[i]], falls[near[i]]
		for _, h := range w.hops[near[i]] {
			switch there := length[h.to]; {
			case there == here-1:
				if !h.down || falls[h.to] {
					options = append(options, h)
				}
			case there == here+1:
				if mayFall && !h.down {
					falls[h.to] = true
				}
			case there == unknown && (h.down || mayFall):
				length[h.to], falls[h.to], near = here+1, !h.down, append(near, h.to)
			}
		}
		starts = append(starts, int32(len(options)))
	}
	w.near, w.options, w.starts = near, options, starts
}

// from returns the first hops of the ways from near[i].
func (w *ways) from(i int) []hop { return w.options[w.starts[i]:w.starts[i+1]] }
