package verify

import (
	"iter"
	"sort"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// rangeWidth bounds the memory in which a wave is tried out: a byte for each switch and this many LIDs.
const rangeWidth = 4096

// lftRange is the entries of all switches for a range of LIDs, before and after a wave. Either may be in force.
type lftRange struct {
	first         events.LID
	before, after fabric.Routes
}

func (s lftRange) columns() int {
	if len(s.before) == 0 {
		return 0
	}
	return len(s.before[0])
}

// unchanging returns whole LFTs that no wave changes.
func unchanging(routes fabric.Routes) lftRange { return lftRange{0, routes, routes} }

// lftRanges yields the LFTs piece by piece, each piece valid until the next. It leaves held as it is.
func lftRanges(held fabric.Routes, wave fabric.Wave) iter.Seq[lftRange] {
	return func(yield func(lftRange) bool) {
		lids := unchanging(held).columns()
		piece := lftRange{before: make(fabric.Routes, len(held)), after: make(fabric.Routes, len(held))}
		scratch := make(fabric.LFT, len(wave)*min(lids, rangeWidth))
		for first := 0; first < lids; first += rangeWidth {
			width := min(rangeWidth, lids-first)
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
