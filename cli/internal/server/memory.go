package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
)

// shareLFTs has the bridge and the projection hold one copy between them. The router keeps its own, in which it tries
// out changes.
func shareLFTs(ctx context.Context, projection *store.Projection, bridge *projector.State) {
	pool := new(fabric.LFTPool)
	projector.ShareLFTs(bridge, pool)
	_ = projection.Await(ctx, func(state *projector.State) bool { // it never waits
		projector.ShareLFTs(state, pool)
		return true
	})
}

// Go lets the heap grow to twice what is live before it collects. That suits a small fabric, but a large one would
// hold a gigabyte of garbage.
const (
	heapBudget     = 1 << 30 // what live data and garbage may take together, unless that leaves garbage too little
	leastGCPercent = 8
	usualGCPercent = 100
)

func gcPercent(live uint64) int {
	spare := heapBudget - min(live, heapBudget)
	return int(min(max(leastGCPercent, 100*spare/max(1, live)), usualGCPercent))
}

// limitGarbage sets the collector's pace after each collection until ctx ends, unless the operator has set it.
func limitGarbage(ctx context.Context) {
	if ctx.Err() != nil || os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), limitGarbage, ctx)
}
