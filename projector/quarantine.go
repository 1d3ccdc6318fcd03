package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Quarantined is the cables that the router keeps routes off, since they flap.
type Quarantined map[fabric.Cable]Hold

// A Hold is one cable's quarantine.
type Hold struct {
	Seq    events.Seq // that decided it
	Failed time.Time  // when the cable last did
}

// Cables returns them in order.
func (q Quarantined) Cables() []fabric.Cable {
	return slices.SortedFunc(maps.Keys(q), fabric.Cable.Compare)
}

// extend starts the time again for those that failed once more.
func (q Quarantined) extend(failed []fabric.Cable, now time.Time) {
	for _, cable := range failed {
		if hold, held := q[cable]; held {
			q[cable] = Hold{hold.Seq, now}
		}
	}
}
