package verify

import (
	"iter"
	"sort"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// slabWidth bounds the memory in which a wave is tried out: a byte for each switch and this many LIDs.
const slabWidth = 4096

// slab is the entries of all switches for a range of LIDs, before and after a wave. Either may be in force.
type slab struct {
	first         events.LID
	before, after fabric.Routes
}

func (s slab) columns() int {
	if len(s.before) == 0 {
		return 0
	}
	return len(s.before[0])
}

// steady returns whole tables that no wave changes.
func steady(routes fabric.Routes) slab { return slab{0, routes, routes} }

// slabs yields the tables piece by piece, each piece valid until the next. It leaves held as it is.
func slabs(held fabric.Routes, wave fabric.Wave) iter.Seq[slab] {
	return func(yield func(slab) bool) {
		lids := steady(held).columns()
		piece := slab{before: make(fabric.Routes, len(held)), after: make(fabric.Routes, len(held))}
		scratch := make(fabric.LFT, len(wave)*min(lids, slabWidth))
		for first := 0; first < lids; first += slabWidth {
			width := min(slabWidth, lids-first)
			for s, row := range held {
				piece.before[s] = row[first : first+width]
			}
			copy(piece.after, piece.before)
			for i, edit := range wave {
				row := scratch[i*width : (i+1)*width]
				copy(row, piece.before[edit.Switch])
				overlay(row, first, edit.Runs)
				piece.after[edit.Switch] = row
			}
			piece.first = events.LID(first)
			if !yield(piece) {
				return
			}
		}
	}
}

// overlay writes what falls within a row that begins at LID first.
func overlay(row fabric.LFT, first int, runs events.Runs) {
	passed := sort.Search(len(runs), func(i int) bool { return int(runs[i].First)+len(runs[i].Ports) > first })
	for _, run := range runs[passed:] {
		at := int(run.First) - first
		if at >= len(row) {
			return
		}
		copy(row[max(at, 0):], run.Ports[max(-at, 0):])
	}
}
