package waves

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Diff yields the columns in which two sets of tables differ. Each is valid until the next is yielded.
func Diff(held, wanted fabric.Routes) iter.Seq[Column] {
	return func(yield func(Column) bool) {
		if len(held) == 0 {
			return
		}
		// Tables lie in memory row by row, so they are compared a block of columns at a time.
		var block [events.LFTBlockSize][]Change
		for first := 0; first < len(held[0]); first += len(block) {
			end := min(first+len(block), len(held[0]))
			for s := range held {
				for i, port := range wanted[s][first:end] {
					if port != held[s][first+i] {
						block[i] = append(block[i], Change{fabric.Switch(s), port})
					}
				}
			}
			for i, changes := range block {
				if len(changes) > 0 && !yield(Column{events.LID(first + i), changes}) {
					return
				}
				block[i] = changes[:0]
			}
		}
	}
}

// Blank says whether tables have no route at all.
func Blank(routes fabric.Routes) bool {
	return !slices.ContainsFunc(routes, func(table fabric.LFT) bool { return slices.ContainsFunc(table, isRoute) })
}

func isRoute(port events.Port) bool { return port != events.NoRoute }

// Load is the schedule that fills blank tables. It shares the memory of the routes, which may be large.
func Load(routes fabric.Routes) Schedule {
	var wave fabric.Wave
	for s, table := range routes {
		var runs events.Runs
		for first := 0; first < len(table); first++ {
			length := slices.Index(table[first:], events.NoRoute)
			if length < 0 {
				length = len(table) - first
			}
			if end := first + length; length > 0 {
				runs, first = append(runs, events.Run{First: events.LID(first), Ports: table[first:end:end]}), end
			}
		}
		if runs != nil {
			wave = append(wave, fabric.Edit{Switch: fabric.Switch(s), Runs: runs})
		}
	}
	if wave == nil {
		return Schedule{}
	}
	return Schedule{Waves: []fabric.Wave{wave}, Activate: 1}
}
