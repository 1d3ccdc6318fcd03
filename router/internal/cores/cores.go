// Package cores spreads independent work over the processor's cores.
package cores

import (
	"runtime"

	"github.com/sourcegraph/conc"
)

// Split cuts the range from 0 to n into one span for each core, works on them at once, and returns their
// results in order. What the caller makes of them must not depend on where the cuts fall.
func Split[Result any](n int, work func(from, to int) Result) []Result {
	results := make([]Result, max(1, min(n, runtime.GOMAXPROCS(0))))
	var running conc.WaitGroup // passes a panic to the caller, so that one in a preview does not end the manager
	for i := range results {
		running.Go(func() { results[i] = work(n*i/len(results), n*(i+1)/len(results)) })
	}
	running.Wait()
	return results
}

// Each is Split for work that has no result.
func Each(n int, work func(from, to int)) {
	Split(n, func(from, to int) struct{} {
		work(from, to)
		return struct{}{}
	})
}
