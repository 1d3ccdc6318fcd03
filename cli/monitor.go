package cli

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/monitor"
)

type monitorFlags struct {
	Metrics string `placeholder:"ADDR" help:"Serve Prometheus's /metrics and /healthz here, such as 127.0.0.1:14280. Port 0 picks a free one."`
}

// monitoring is the line that tells the address.
const monitoring = "serving metrics and health"

// listenForProbes takes the address at once, so that a wrong one is refused before the fabric is touched.
func (m *manager) listenForProbes() (stop func() error, err error) {
	if m.flags.Metrics == "" {
		return func() error { return nil }, nil
	}
	m.probes, err = net.Listen("tcp", m.flags.Metrics)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	return m.probes.Close, nil
}

// monitor serves metrics and the health check until ctx ends. If it fails, the fabric is still managed.
func (m *manager) monitor(ctx context.Context) error {
	if m.probes == nil {
		return nil
	}
	watched := monitor.Manager{
		Version: version(), Observes: m.flags.Observe, Projection: m.projection,
		LogSize: m.events.Size, LogTrouble: m.logHealth, Now: time.Now,
	}
	if m.flags.Umad || m.flags.Sim {
		watched.Bridge = &m.gauges
	}
	m.logger.Info(monitoring, "url", "http://"+m.probes.Addr().String())
	if err := watched.Serve(ctx, m.probes); ctx.Err() == nil {
		m.logger.Error("metrics and health are no longer served", "why", err)
	}
	return nil
}
