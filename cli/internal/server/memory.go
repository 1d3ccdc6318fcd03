package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/store"
)

// shareMemory has the bridge and the projection hold one copy of the LFTs and the ports between them. The router
// shares only the ports, since it tries out changes in its LFTs.
func shareMemory(ctx context.Context, projection *store.Projection, bridge *projector.State, ports *fabric.PortPool) {
	lfts := new(fabric.LFTPool)
	share := func(state *projector.State) bool {
		projector.ShareLFTs(state, lfts)
		projector.SharePorts(state, ports)
		return true
	}
	share(bridge)
	_ = projection.Await(ctx, share) // it never waits
}

// Go lets the heap grow to twice what is live before it collects. That suits a small fabric, but a large one would
// hold a gigabyte of garbage.
const (
	memoryBudget = 1152 << 20 // for all that the runtime holds, unless that leaves garbage too little
	garbageShare = 8          // garbage may always take one part in so many of what is live
	repairShare  = 5          // and this much after a collection at rest
	restShare    = 32         // which is due at this much
	memoryPoll   = 250 * time.Millisecond
	quietBytes   = 1 << 20 // a server that allocates less between two polls is at rest
)

// heapUse is in bytes.
type heapUse struct {
	live      int64 // at the latest collection
	overhead  int64 // stacks, the collector's own data and the gaps between objects
	allocated int64 // since the start
}

func readHeapUse() heapUse {
	read := func(name string) int64 {
		sample := []metrics.Sample{{Name: name + ":bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	const class = "/memory/classes/"
	overhead := read(class+"heap/unused") + read(class+"heap/stacks") + read(class+"metadata/other")
	overhead += read(class+"metadata/mspan/inuse") + read(class+"other")
	return heapUse{read("/gc/heap/live"), overhead, read("/gc/heap/allocs")}
}

// limitGarbage keeps to the budget until ctx ends, unless the operator has set the collector's pace. That leaves a
// large heap so little room that a repair would start a collection and be slowed by it, so room is made at rest.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	var polled, collected heapUse
	for sleep(ctx, memoryPoll) {
		now := readHeapUse()
		large, atRest := 2*now.live > memoryBudget, now.allocated-polled.allocated < quietBytes
		if large && atRest && now.allocated-collected.allocated > now.live/restShare {
			runtime.GC()
			now = readHeapUse()
			collected = now
		}
		room := now.live / garbageShare
		if now.live == collected.live { // there has been no collection since
			room = now.live / repairShare
		}
		debug.SetMemoryLimit(max(memoryBudget, now.live+now.overhead+room))
		polled = now
	}
}
