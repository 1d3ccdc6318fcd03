package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"
)

var (
	seeds     = flag.Uint64("seeds", 50, "how many seeds TestSeeds runs")
	firstSeed = flag.Uint64("first-seed", 0, "and from which")
	only      = flag.String("only", "", "of those, only the small or the large")
	thorough  = flag.Bool("thorough", false, "compare plans and states with a restart's in every seed, not in a fifth")
)

// TestSeeds runs each seed, on all cores, and goes on past one that fails. With -v it tells what the seeds did.
// They are no subtests, since those would each print two lines.
func TestSeeds(t *testing.T) {
	run := &soak{t: t, began: time.Now()}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(run.work)
	}
	workers.Wait()
	if testing.Verbose() {
		run.print()
	}
	if len(run.failed) > 0 {
		slices.Sort(run.failed)
		t.Errorf("%d seeds failed: %v\nagain: go test ./e2e/simulation -run TestSeeds -seeds 1 -first-seed %d -args -trace",
			len(run.failed), run.failed, run.failed[0])
	}
}

// A soak is a run of many seeds.
type soak struct {
	t     *testing.T
	began time.Time
	taken atomic.Uint64

	mu           sync.Mutex
	done         int
	failed       []uint64
	small, large totals
}

// A tally counts what a world has done.
type tally struct{ failures, starts, plans, rests int }

// totals are those of the seeds that passed.
type totals struct {
	seeds          int
	features, sums map[string]int
}

func (s *soak) work() {
	for n := s.taken.Add(1); n <= *seeds; n = s.taken.Add(1) {
		seed := *firstSeed + n - 1
		if *only != "" && isLarge(seed) != (*only == "large") {
			continue
		}
		hung := time.AfterFunc(5*time.Minute, func() { fmt.Printf("seed %d is still running\n", seed) })
		var w *world
		failure := attempt(func(t failer) { w = runSeed(t, seed) })
		hung.Stop()
		s.record(seed, w, failure)
	}
}

func (s *soak) record(seed uint64, w *world, failure string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case failure != "":
		s.t.Errorf("seed %d: %s", seed, failure)
		s.failed = append(s.failed, seed)
	case isLarge(seed):
		s.large.add(w)
	default:
		s.small.add(w)
	}
	s.done++
	if s.done%1000 == 0 {
		s.t.Logf("%d seeds in %v, and %d have failed", s.done, time.Since(s.began).Round(time.Second), len(s.failed))
	}
}

func (t *totals) add(w *world) {
	if t.seeds == 0 {
		t.features, t.sums = map[string]int{}, map[string]int{}
	}
	t.seeds++
	for feature := range w.features {
		t.features[feature]++
	}
	for name, n := range map[string]int{
		"hosts": len(w.cabledHosts()), "changes and failures": w.tally.failures, "starts": w.tally.starts,
		"plans": w.tally.plans, "checks at rest": w.tally.rests, "events": len(w.log), "SMPs": w.wire.sent,
		"Sets, each checked": w.devices.Writes().Sets, "simulated seconds": int(w.now.Sub(epoch).Seconds()),
	} {
		t.sums[name] += n
	}
}

func (s *soak) print() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintf(out, "\tsmall\tlarge\nseeds that passed\t%d\t%d\n", s.small.seeds, s.large.seeds)
	for _, name := range keysOfBoth(s.small.features, s.large.features) {
		fmt.Fprintf(out, "  with %s\t%d\t%d\n", name, s.small.features[name], s.large.features[name])
	}
	for _, name := range keysOfBoth(s.small.sums, s.large.sums) {
		fmt.Fprintf(out, "mean %s\t%.1f\t%.1f\n", name, s.small.mean(name), s.large.mean(name))
	}
}

func (t *totals) mean(name string) float64 { return float64(t.sums[name]) / float64(max(1, t.seeds)) }

func keysOfBoth(a, b map[string]int) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A verdict is the panic by which an attempt fails.
type verdict string

type panicker struct{}

func (panicker) Fatalf(format string, args ...any) { panic(verdict(fmt.Sprintf(format, args...))) }

// attempt returns why a function failed or panicked, or "".
func attempt(do func(failer)) (failure string) {
	defer func() {
		switch why := recover().(type) {
		case nil:
		case verdict:
			failure = string(why)
		default:
			failure = fmt.Sprintf("panic: %v\n%s", why, debug.Stack())
		}
	}()
	do(panicker{})
	return ""
}
