// Bench measures fabricctl beside OpenSM in ibsim, in one run on one machine. Arguments pick cases by name.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

// A row compares one figure with a reference, which is OpenSM's unless the figure says otherwise.
type row struct {
	figure          string
	reference, ours float64
}

// A benchmark fills a scratch folder and returns its rows.
type benchmark struct {
	name string
	run  func(folder string) []row
}

var (
	runs = flag.Int("runs", 3, "measure each figure this often, and report the median")
	bare = flag.Bool(bareFlag, false, "only time SMPs, as the case changes has this program do inside ibsim")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *bare {
		timeSMPs()
		return
	}
	rig.Timeout = 20 * time.Minute
	folder := must(os.MkdirTemp("", "fabricctl-bench-"))
	defer os.RemoveAll(folder)
	check(rig.Fetch(rig.Ibsim))
	check(rig.Fetch(rig.OpenSM))
	check(rig.Build(folder))
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			log.Panicf("there is no case %q", name)
		}
	}
	fmt.Printf("%-14s %-38s %12s %12s %8s\n", "case", "figure", "reference", "fabricctl", "ratio")
	for _, b := range benchmarks {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), b.name) {
			for _, r := range medians(b, folder) {
				r.print(b.name)
			}
		}
	}
}

func medians(b benchmark, folder string) []row {
	var all [][]row
	for range max(1, *runs) {
		scratch := must(os.MkdirTemp(folder, ""))
		all = append(all, b.run(scratch))
		check(os.RemoveAll(scratch))
	}
	rows := slices.Clone(all[0])
	for i := range rows {
		var references, ours []float64
		for _, run := range all {
			references, ours = append(references, run[i].reference), append(ours, run[i].ours)
		}
		slices.Sort(references)
		slices.Sort(ours)
		rows[i].reference, rows[i].ours = references[len(all)/2], ours[len(all)/2]
	}
	return rows
}

func (r row) print(name string) {
	if r.reference == 0 {
		fmt.Printf("%-14s %-38s %12s %12.4g\n", name, r.figure, "", r.ours)
		return
	}
	fmt.Printf("%-14s %-38s %12.4g %12.4g %8.2f\n", name, r.figure, r.reference, r.ours, r.reference/r.ours)
}

// check panics, so that what was started is ended and removed.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
