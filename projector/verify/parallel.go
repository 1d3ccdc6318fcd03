package verify

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

// blockSize is how many neighbouring LIDs a worker takes at once: their entries share a cache line in each row.
const blockSize = 64

func blockCount(columns int) int { return (columns + blockSize - 1) / blockSize }

// inParallel does jobs 0 to n-1 on all cores. It calls newWorker for each worker, one call after the other.
func inParallel(n int, newWorker func() func(job int)) {
	var taken atomic.Int64
	var workers conc.WaitGroup // passes a panic to the caller, so that one in a query does not end the manager
	for range min(n, runtime.GOMAXPROCS(0)) {
		work := newWorker()
		workers.Go(func() {
			for job := int(taken.Add(1)) - 1; job < n; job = int(taken.Add(1)) - 1 {
				work(job)
			}
		})
	}
	workers.Wait()
}

// eachColumn is inParallel for the columns of an LFT. One worker does a whole block, in order.
func eachColumn(columns int, newWorker func() func(column int)) {
	inParallel(blockCount(columns), func() func(int) {
		work := newWorker()
		return func(block int) {
			for column := block * blockSize; column < min(columns, (block+1)*blockSize); column++ {
				work(column)
			}
		}
	})
}

// firstError checks columns in parallel and returns the error of the lowest, whatever the number of cores.
func firstError(columns int, newWorker func() func(column int) error) error {
	faults := make([]error, blockCount(columns))
	eachColumn(columns, func() func(int) {
		check := newWorker()
		return func(column int) {
			if fault := &faults[column/blockSize]; *fault == nil {
				*fault = check(column)
			}
		}
	})
	return cmp.Or(faults...)
}
