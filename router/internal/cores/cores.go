// Package cores spreads independent work over the processor's cores.
package cores

import (
	"runtime"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

// Split cuts the range from 0 to n into one span for each core, works on them at once, and returns their
// results in order. What the caller makes of them must not depend on where the cuts fall.
func Split[Result any](n int, work func(from, to int) Result) []Result {
	results := make([]Result, max(1, min(n, runtime.GOMAXPROCS(0))))
	if len(results) == 1 {
		return []Result{work(0, n)}
	}
	var running conc.WaitGroup // passes a panic to the caller, so that one in a preview does not end the manager
	for i := range results {
		running.Go(func() { results[i] = work(n*i/len(results), n*(i+1)/len(results)) })
	}
	running.Wait()
	return results
}

// Each does jobs 0 to n-1, in batches of neighbours that go to whichever core is free. It calls newWorker on each core.
func Each(n, batch int, newWorker func() func(job int)) {
	var taken atomic.Int64
	Split((n+batch-1)/batch, func(_, _ int) (none struct{}) {
		work := newWorker()
		for {
			end := int(taken.Add(int64(batch)))
			if end-batch >= n {
				return none
			}
			for job := end - batch; job < min(end, n); job++ {
				work(job)
			}
		}
	})
}
