package monitor

import (
	"context"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A collector reads every value afresh for each scrape.
type collector struct {
	ctx context.Context
	checker
	repairs *repairs
}

// Describe names nothing beforehand, since a metric is left out while its source is away.
func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(c.ctx, logTimeout)
	defer cancel()
	s, found := scrape(out), c.health()
	s.labelled("build_info", "Always 1.", prometheus.Labels{"version": c.Version}, 1)
	s.gauge("healthy", "Whether /healthz passes.", truth(found.Healthy))
	for _, r := range append(slices.Collect(maps.Values(roles)), observer, noBridge) {
		labels := prometheus.Labels{"role": string(r)}
		s.labelled("role", "1 for the role that this manager has.", labels, truth(r == found.Role))
	}
	if c.Bridge != nil {
		c.collectBridge(s)
	}
	s.gauge("log_trouble", "Whether the log takes no events, or soon will not.", truth(c.LogTrouble() != nil))
	if size, err := c.LogSize(ctx); err == nil {
		s.gauge("log_bytes", "The size of the log.", float64(size))
	}
	var status projector.Status
	var busy bool
	peek(ctx, c.Projection, func(state *projector.State) {
		status, busy = state.Status(), state.Plan.Live || state.AwaitsPlan()
	})
	collectStatus(s, status)
	collectFaults(s, c.faults(ctx))
	if !busy { // working out an incident would compete with the repair
		c.repairs.catchUp(ctx, status.Seq)
	}
	c.repairs.took.Collect(out)
}

func (c *collector) collectBridge(s scrape) {
	s.counter("requests_total", "Requests sent to devices.", c.Bridge.Sent.Load())
	s.counter("requests_lost_total", "Requests that got no answer.", c.Bridge.Lost.Load())
	s.counter("traps_total", "Traps received.", c.Bridge.Traps.Load())
	s.counter("sa_queries_total", "Queries from hosts.", c.Bridge.Queries.Load())
	s.counter("sa_queries_shed_total", "Queries that were dropped under overload.", c.Bridge.Shed.Load())
	s.counter("sa_joins_refused_total", "Joins that the port or the configuration does not allow.",
		c.Bridge.Refused.Load())
	s.gauge("bridge_deaf_seconds", "The time since the bridge listened to its port.", c.unpolled().Seconds())
	s.gauge("tables_unsafe", "Whether another manager's LFTs have a credit loop, or leave hosts apart.",
		truth(c.Bridge.Unsafe.Load()))
}

func collectStatus(s scrape, status projector.Status) {
	s.gauge("log_sequence", "The latest event in the projection.", float64(status.Seq))
	s.gauge("converged", "Whether every device that answers holds all that was decided.", truth(status.Converged))
	s.gauge("hosts", "Cabled ports of hosts.", float64(status.Hosts))
	s.gauge("switches", "Switches.", float64(status.Switches))
	s.gauge("cables", "Cables that are up.", float64(status.Cables))
	s.gauge("silent_ports", "Ports whose far end does not answer or obey.", float64(len(status.Unresponsive)))
	s.gauge("quarantined_cables", "Cables that are kept out of use for flapping.", float64(len(status.Quarantined)))
	s.gauge("multicast_groups", "Multicast groups.", float64(status.Groups))
	s.gauge("lanes", "VLs that the routes use.", float64(status.VLs))
	if status.Ethernet != nil {
		collectEthernet(s, status.Ethernet)
	}
	if status.Engine != "" {
		s.labelled("engine_info", "Always 1.", prometheus.Labels{"engine": string(status.Engine)}, 1)
	}
}

func collectEthernet(s scrape, status *ethernet.Status) {
	unplanned := 0
	for _, flows := range status.Unplanned {
		unplanned += flows
	}
	s.gauge("roce_flows", "Registered flows and open connections.", float64(status.Flows))
	s.gauge("roce_flows_unplanned", "Flows whose path is left to chance.", float64(unplanned))
	s.gauge("roce_flows_off_plan", "Connections that do not go as was planned.", float64(status.OffPlan))
	s.gauge("roce_busiest_link_flows", "Flows on the busiest link between switches.", float64(status.Busiest))
}

// peek shows the state as it is, without asking the log, which may be away.
func peek(ctx context.Context, p Projection, read func(*projector.State)) {
	_ = p.Await(ctx, func(state *projector.State) bool { read(state); return true }) // it never waits
}

const prefix = "fabricctl_"

type scrape chan<- prometheus.Metric

func (s scrape) gauge(name, help string, value float64) { s.labelled(name, help, nil, value) }

func (s scrape) labelled(name, help string, labels prometheus.Labels, value float64) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, labels), prometheus.GaugeValue, value)
}

func (s scrape) counter(name, help string, value uint64) {
	description := prometheus.NewDesc(prefix+name, help, nil, nil)
	s <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(value))
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
