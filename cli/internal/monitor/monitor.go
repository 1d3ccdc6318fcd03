// Package monitor serves a manager's metrics and its health over HTTP. It works only when it is asked, and shares
// no lock with the bridge or the router, so no repair waits for it.
package monitor

import (
	"compress/gzip"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/history"
)

// A Manager is what there is to watch.
type Manager struct {
	Version    string
	Bridge     *hwbridge.Gauges // nil if it has none
	Observes   bool
	Projection Projection
	LogSize    func(context.Context) (uint64, error)
	LogTrouble func() error
	Faults     func(*projector.State, time.Time) []faults.Fault
	Now        func() time.Time
}

// Projection is the part of store.Projection that metrics need.
type Projection interface {
	Await(context.Context, func(*projector.State) bool) error
	Incidents(context.Context, history.Filter) ([]history.Incident, error)
}

const logTimeout = 2 * time.Second // for the log, in a scrape

// Handler answers /metrics, /healthz and /healthz/fabric. It counts repairs from now on.
func (m Manager) Handler(ctx context.Context) http.Handler {
	check := checker{m, m.Now()}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		&collector{ctx, check, newRepairs(ctx, m.Projection)},
	)
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // the level is valid
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", compress(scraper{check, registry, make(chan struct{}, mostScrapes)}))
	mux.Handle("GET /healthz", check)
	mux.HandleFunc("GET /healthz/fabric", m.serveFabricHealth)
	return mux
}

// Serve answers on a listener until ctx ends. Once it returns, the projection may be closed.
func (m Manager) Serve(ctx context.Context, listener net.Listener) error {
	var open sync.RWMutex
	defer open.Lock() // waits for the requests under way
	handler := m.Handler(ctx)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if open.TryRLock() {
				defer open.RUnlock()
				handler.ServeHTTP(w, r)
			}
		}),
		MaxHeaderBytes: 16 << 10,
		ReadTimeout:    10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	return server.Serve(listener)
}
