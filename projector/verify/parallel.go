package verify

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// blockSize is how many neighbouring LIDs a worker takes at once: their entries share a cache line in each row.
const blockSize = 64

func blockCount(columns int) int { return (columns + blockSize - 1) / blockSize }

// inParallel does jobs 0 to n-1 on all cores. It calls hire for each worker, one call after the other.
func inParallel(n int, hire func() func(job int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		work := hire()
		workers.Go(func() {
			for job := int(taken.Add(1)) - 1; job < n; job = int(taken.Add(1)) - 1 {
				work(job)
			}
		})
	}
	workers.Wait()
}

// eachColumn is inParallel for the columns of a table. One worker does a whole block, in order.
func eachColumn(columns int, hire func() func(column int)) {
	inParallel(blockCount(columns), func() func(int) {
		work := hire()
		return func(block int) {
			for column := block * blockSize; column < min(columns, (block+1)*blockSize); column++ {
				work(column)
			}
		}
	})
}

// firstFault checks columns in parallel and returns the error of the lowest, whatever the number of cores.
func firstFault(columns int, hire func() func(column int) error) error {
	faults := make([]error, blockCount(columns))
	eachColumn(columns, func() func(int) {
		check := hire()
		return func(column int) {
			if fault := &faults[column/blockSize]; *fault == nil {
				*fault = check(column)
			}
		}
	})
	return cmp.Or(faults...)
}
