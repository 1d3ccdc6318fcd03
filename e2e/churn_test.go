package e2e

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

var (
	churnTime = flag.Duration("churn", time.Minute, "how long BenchmarkChurn runs")
	churnPace = flag.Duration("pace", 100*time.Millisecond, "and how often it changes the fabric")
)

// metricsOf waits for a server to say where its metrics are, and returns a reader of them.
func metricsOf(server *rig.Process) func(name string) float64 {
	scrape := scraperOf(server)
	return func(name string) float64 { return scrape().value(name) }
}

func scraperOf(server *rig.Process) func() metricsText {
	said := must(server.Await("url=http://"))
	url := regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(said[len(said)-1])[1]
	return func() metricsText {
		answer := must(http.Get(url + "/metrics"))
		defer answer.Body.Close()
		return must(io.ReadAll(answer.Body))
	}
}

// metricsText is what one scrape gave.
type metricsText []byte

func (s metricsText) value(name string) float64 {
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(s)
	return must(strconv.ParseFloat(string(line[1]), 64))
}

// flatGauges must not grow. The resident size has all that the heap lacks, such as Pebble's cache and memtables.
var flatGauges = map[string]string{
	"goroutines": "go_goroutines", "heap": "go_memstats_next_gc_bytes", "resident": "process_resident_memory_bytes",
}

// A memorySample has the flatGauges of one scrape, whose whole text is tens of megabytes on a large fabric. It also
// counts open files, but for Pebble's tables, which grow with the log up to a limit that the store tests.
type memorySample map[string]float64

func sampleOf(text metricsText, files []string) memorySample {
	isTable := func(name string) bool { return strings.HasSuffix(name, ".sst") }
	sample := memorySample{"files": float64(len(slices.DeleteFunc(files, isTable)))}
	for name, metric := range flatGauges {
		sample[name] = text.value(metric)
	}
	return sample
}

// BenchmarkChurn changes cables, hosts and switches for a long time, and asks about them. It fails if the server
// holds more in the last quarter of that time than in the second.
func BenchmarkChurn(b *testing.B) {
	s := newIbsimSite(b, enduranceTree())
	// Sweeps and counters keep step with the changes, so that a slow pace costs less in all.
	sweep, counters := fmt.Sprint(10**churnPace), fmt.Sprint(50**churnPace)
	args := s.serveArgs("--umad", "--sweep", sweep, "--counters", counters, "--metrics", "127.0.0.1:0")
	s.server = s.launch("host00000", args...)
	scrape := scraperOf(s.server)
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
		func() { s.try("faults") },
		func() { s.await(s.spotChecked) },
	}
	var samples []memorySample
	began, pace, changes := time.Now(), time.Tick(*churnPace), 0
	for nextReport := 5 * time.Minute; time.Since(began) < *churnTime; {
		<-pace
		s.changeAnything()
		s.await(s.healed)
		changes++
		if changes%20 == 0 {
			chores[changes/20%len(chores)]()
		}
		const wanted = 200 // samples, evenly in time
		if time.Since(began) > *churnTime*time.Duration(len(samples))/wanted {
			samples = append(samples, sampleOf(scrape(), s.server.OpenFiles()))
		}
		if last := samples[len(samples)-1]; time.Since(began) > nextReport {
			b.Logf("%v: %d changes, %.0f goroutines, %.0f MB resident", nextReport, changes,
				last["goroutines"], last["resident"]/1e6)
			nextReport += 5 * time.Minute
		}
	}
	s.await(s.verified)
	requireFlat(b, samples)
	b.ReportMetric(float64(changes), "changes")
	b.ReportMetric(scrape().value("fabricctl_log_bytes"), "log-bytes")
	b.ReportMetric(scrape().value("process_cpu_seconds_total"), "server-cpu-s")
}

// requireFlat compares medians. The first quarter is left for caches to fill, and a short run is not judged at all.
func requireFlat(b *testing.B, samples []memorySample) {
	const allowed, shortest = 1.1, 10 * time.Minute
	if len(samples) < 4 {
		b.Fatalf("there was time for only %d samples", len(samples))
	}
	for _, name := range slices.Sorted(maps.Keys(samples[0])) {
		var medians []float64
		for quarter := range 4 {
			var values []float64
			for _, sample := range samples[quarter*len(samples)/4 : (quarter+1)*len(samples)/4] {
				values = append(values, sample[name])
			}
			slices.Sort(values)
			medians = append(medians, values[len(values)/2])
		}
		growth := medians[3] / medians[1]
		b.Logf("%s, by quarter: %.0f", name, medians)
		b.ReportMetric(growth, name+"-growth")
		if growth > allowed && *churnTime >= shortest {
			b.Errorf("%s grew by %.0f%% in half of the run", name, 100*(growth-1))
		}
	}
	if *churnTime < shortest {
		b.Logf("growth is judged only in a run of %v or more", shortest)
	}
}
