package e2e

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// metricsOf waits for a server to say where its metrics are, and returns a reader of them.
func metricsOf(server *rig.Process) func(name string) float64 {
	said := must(server.Await("url=http://"))
	url := regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(said[len(said)-1])[1]
	return func(name string) float64 {
		answer := must(http.Get(url + "/metrics"))
		defer answer.Body.Close()
		line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(must(io.ReadAll(answer.Body)))
		return must(strconv.ParseFloat(string(line[1]), 64))
	}
}

// BenchmarkChurn changes a fabric ten times a second, and asks about it, for as long as -benchtime says. It
// reports what the server held in the last quarter of that time, over what it held in the second.
func BenchmarkChurn(b *testing.B) {
	s := newIbsimSite(b, shapes.Tree3(4, 3))
	args := s.serveArgs("--umad", "--sweep", "1s", "--counters", "5s", "--metrics", "127.0.0.1:0")
	s.server = s.launch("host00000", args...)
	metrics := metricsOf(s.server)
	must(s.server.Await("SUBNET UP"))
	log, disconnect := s.ownLog()
	defer disconnect()
	defer s.follow(log)()
	chores := []func(){
		func() { s.run("status") },
		func() { s.run("sweep") },
		func() { s.run("path", "host00001", "host00030") },
		func() { s.run("incidents", "--since", "10s") },
		func() { s.run("dump", s.path("past"), "--at", "1s") },
		func() { s.try("drain", "core0-0"); s.try("undrain", "core0-0") },
		func() { s.check(s.ibsim.Type(must(s.ibsim.Line("Unlink", "host00017")))) },
		func() { s.check(s.ibsim.Type(must(s.ibsim.Line("ReLink", "host00017")))) },
		func() { s.await(s.verified) },
	}
	gauges := map[string]string{
		"goroutines": "go_goroutines", "heap": "go_memstats_next_gc_bytes", "resident": "process_resident_memory_bytes",
	}
	samples := map[string][]float64{}
	for round, pace := 1, time.Tick(100*time.Millisecond); b.Loop(); round++ {
		<-pace
		s.changeCable()
		s.await(s.healed)
		if round%20 != 0 {
			continue
		}
		chores[round/20%len(chores)]()
		for name, metric := range gauges {
			samples[name] = append(samples[name], metrics(metric))
		}
		if round%3000 == 0 { // An hour is long to wait for a first word.
			b.Logf("%s: %d changes, %.0f goroutines, %.0f MB resident", b.Elapsed().Round(time.Second), round,
				metrics(gauges["goroutines"]), metrics(gauges["resident"])/1e6)
		}
	}
	for name, series := range samples {
		var medians []float64
		for quarter := range 4 {
			part := slices.Sorted(slices.Values(series[quarter*len(series)/4 : (quarter+1)*len(series)/4]))
			medians = append(medians, part[len(part)/2])
		}
		b.Logf("%s, by quarter: %.0f", name, medians)
		b.ReportMetric(medians[3]/medians[1], name+"-growth")
	}
	b.ReportMetric(metrics("fabricctl_log_bytes"), "log-bytes")
}
