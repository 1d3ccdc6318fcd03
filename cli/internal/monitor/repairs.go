package monitor

import (
	"context"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// repairs takes durations from the incidents, so the metric and the command agree, and nothing times a repair
// as it runs.
type repairs struct {
	projection Projection
	took       prometheus.Histogram

	mu      sync.Mutex
	counted events.Seq // every incident that ended by this event
	seen    events.Seq // the latest event at the last scrape
}

func newRepairs(ctx context.Context, projection Projection) *repairs {
	r := &repairs{projection: projection, took: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    prefix + "repair_duration_seconds",
		Help:    "The time from the news of a failure until the fabric converged.",
		Buckets: []float64{.0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60},
	})}
	peek(ctx, projection, func(state *projector.State) { r.counted = state.Seq })
	return r
}

// catchUp leaves to the next scrape what it cannot read now.
func (r *repairs) catchUp(ctx context.Context, latest events.Seq) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if latest <= r.seen {
		return
	}
	incidents, err := r.projection.Incidents(ctx, history.Filter{Since: projector.When{Seq: r.counted}})
	if err != nil {
		return
	}
	r.seen = latest
	before := r.counted
	decided := func(step history.Step) bool { return step.Stage == "decided" }
	for _, incident := range incidents {
		planned := slices.ContainsFunc(incident.Timeline, decided)
		if planned && !incident.Open && !incident.Ethernet && incident.Last > before {
			r.took.Observe(incident.Ended.Sub(incident.Began).Seconds())
			r.counted = max(r.counted, incident.Last)
		}
	}
	if !slices.ContainsFunc(incidents, func(i history.Incident) bool { return i.Open }) && len(incidents) > 0 {
		r.counted = max(r.counted, incidents[len(incidents)-1].Last) // or Ethernet's would be read at every scrape
	}
}
