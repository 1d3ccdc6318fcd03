package schedule

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// diff yields the columns in which two sets of LFTs differ. Each is valid until the next is yielded.
func diff(held, wanted fabric.Routes) iter.Seq[Column] {
	return func(yield func(Column) bool) {
		if len(held) == 0 {
			return
		}
		// LFTs lie in memory row by row, so they are compared a block of columns at a time.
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

// Blank says whether LFTs have no route at all.
func Blank(routes fabric.Routes) bool {
	hasRoute := func(lft fabric.LFT) bool { return slices.ContainsFunc(lft, isRoute) }
	return !slices.ContainsFunc(routes, hasRoute)
}

func isRoute(port events.Port) bool { return port != events.NoRoute }

// Load is the schedule that fills blank LFTs. It shares the memory of the routes, which may be large.
func Load(routes fabric.Routes) Schedule {
	var wave fabric.Wave
	for s, lft := range routes {
		var runs events.Runs
		for first := 0; first < len(lft); first++ {
			length := slices.Index(lft[first:], events.NoRoute)
			if length < 0 {
				length = len(lft) - first
			}
			if end := first + length; length > 0 {
				runs, first = append(runs, events.Run{First: events.LID(first), Ports: lft[first:end:end]}), end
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

// undo is the entries that some waves overwrite.
type undo []fabric.Edit

func undoOf(waves []fabric.Wave, held fabric.Routes) (u undo) {
	var blank fabric.LFT // stands for all that have no routes, as before the first plan
	for _, wave := range waves {
		for _, edit := range wave {
			runs := slices.Clone(edit.Runs)
			for i, run := range runs {
				was := held[edit.Switch][run.First:][:len(run.Ports)]
				if slices.ContainsFunc(was, isRoute) {
					runs[i].Ports = slices.Clone(was)
					continue
				}
				if blank == nil {
					blank = fabric.BlankLFT(len(held[edit.Switch]))
				}
				runs[i].Ports = blank[:len(was)]
			}
			u = append(u, fabric.Edit{Switch: edit.Switch, Runs: runs})
		}
	}
	return u
}

func (u undo) write(held fabric.Routes) {
	for _, edit := range u {
		held[edit.Switch].Write(edit.Runs)
	}
}
