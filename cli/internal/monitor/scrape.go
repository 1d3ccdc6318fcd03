package monitor

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const mostScrapes = 4 // at a time

// A scraper answers /metrics: what the registry has, and then the ports.
type scraper struct {
	checker
	registry *prometheus.Registry
	running  chan struct{}
}

func (s scraper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		http.Error(w, "too many scrapes at once", http.StatusServiceUnavailable)
		return
	}
	own, err := s.registry.Gather()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range own {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return // the scraper has left
		}
	}
	// A standby's copy of the cables would make every join on GUID and port ambiguous.
	readsPorts := s.role() == observer || s.role() == roles[mad.Master]
	if readsPorts && r.FormValue("ports") != "0" {
		var topology *fabric.Topology
		peek(r.Context(), s.Projection, func(state *projector.State) { topology = state.Topology.Clone() })
		_ = writePorts(w, topology, &s.Bridge.Readings) // the scraper may have left
	}
}
