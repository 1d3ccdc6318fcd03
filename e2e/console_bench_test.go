package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// siteWithAPast returns a site with cuts and restores behind it, and some uplinks of its last leaf.
func siteWithAPast(b *testing.B, tree *fabric.Topology) (s *site, uplinks []string) {
	s = simulatedSite(b, tree)
	nodes := tree.Sorted()
	leaf := nodes[len(nodes)-1].Ports[1].Peer.Node
	for port := range tree.Trunks(leaf).All() {
		uplinks = append(uplinks, events.PortID{Node: leaf, Port: port}.String())
	}
	for _, verb := range []string{"cut", "restore"} {
		for _, place := range uplinks[:8] {
			s.run("sim", verb, place, "--wait")
		}
	}
	return s, uplinks
}

// BenchmarkConsoleScales times in a browser the first view, jumps back to moments that the server has not shown before,
// and steps from incident to incident, one a second, which the page prepares.
func BenchmarkConsoleScales(b *testing.B) {
	const drawn = `const drawn = async seq => {
		const parts = () => [...document.querySelectorAll("[data-seq]")].filter(e => !seq || e.dataset.seq == seq);
		while (parts().length < 3) await new Promise(done => setTimeout(done, 1));
		await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		return performance.now() * 1e6 };`
	var first, jump, step [2]time.Duration
	for i, tree := range []*fabric.Topology{shapes.Tree2(36, 18, 18, 1), shapes.Tree3(36, 18)} {
		s, uplinks := siteWithAPast(b, tree)
		page := newBrowser(b)
		page.open(linkOf(s.server))
		timed := func(script string) time.Duration {
			return time.Duration(evaluate[float64](page, "(async () => {"+drawn+script+"})()"))
		}
		b.Log("the very first view:", timed("return drawn()"))
		var loads, jumps, steps []time.Duration
		for _, place := range uplinks[:5] {
			page.open("data:,")
			s.run("sim", "cut", place, "--wait") // so that no answer is kept
			page.open(newHTTPReader(s, s.server).origin)
			loads = append(loads, timed("return drawn()"))
		}
		bytes := evaluate[[2]int](page, `performance.getEntries().reduce(
			(sum, e) => [sum[0] + (e.transferSize ?? 0), sum[1] + (e.decodedBodySize ?? 0)], [0, 0])`)
		for n, incident := range slices.Backward(result[[]history.Incident](s, "incidents", "--all")[1:]) {
			time.Sleep(time.Second)
			times, move := &steps, `document.querySelector("#earlier").click()`
			if n >= 10 {
				times, move = &jumps, `history.pushState(null, "", "/?at=" + at); dispatchEvent(new Event("popstate"))`
			}
			const script = `const at = %d, began = performance.now() * 1e6; %s; return await drawn(at) - began`
			if n == 9 { // which opens the incident that the last jump led to
				page.click("#earlier")
				page.has(".steps")
			}
			*times = append(*times, timed(fmt.Sprintf(script, incident.ID, move)))
		}
		first[i], jump[i], step[i] = median(loads), median(jumps), median(steps)
		b.Logf("%d nodes: %d bytes sent, %d unpacked; first view %v; jump %v; step %v",
			len(tree.Nodes), bytes[0], bytes[1], first[i], jump[i], step[i])
		page.open("data:,")
		s.server.Kill()
	}
	b.ReportMetric(float64(first[1])/float64(first[0]), "first-view-ratio")
	b.ReportMetric(float64(jump[1])/float64(jump[0]), "jump-ratio")
	b.ReportMetric(float64(step[1])/float64(step[0]), "step-ratio")
}

// BenchmarkRepairBesideConsoles cuts cables among 3,888 hosts, in turn in quiet and while 50 readers follow the log
// and ask for one moment after another, as the console does in a drag. Browsers would take the processors themselves.
func BenchmarkRepairBesideConsoles(b *testing.B) {
	const consoles, rounds, cuts = 50, 4, 8
	s, uplinks := siteWithAPast(b, shapes.Tree3(12, 18))
	r := newHTTPReader(s, s.server)
	r.Client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4 * consoles}}
	var status struct{ Seq int }
	s.check(json.Unmarshal([]byte(r.get("status")), &status))
	var answers atomic.Int64
	ask := func(ctx context.Context, query string) {
		request := must(http.NewRequestWithContext(ctx, http.MethodGet, r.origin+"/api/v1/"+query, nil))
		request.Header.Set("Authorization", "Bearer "+r.token)
		if response, err := r.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			answers.Add(1)
		}
	}
	repairs := func() (times []time.Duration) {
		for _, place := range uplinks[:cuts] {
			time.Sleep(200*time.Millisecond + rand.N(100*time.Millisecond))
			s.run("sim", "cut", place, "--wait")
			s.run("sim", "restore", place, "--wait")
		}
		for _, cut := range result[[]history.Incident](s, "incidents", "--last", fmt.Sprint(cuts)) {
			times = append(times, cut.Ended.Sub(cut.Began))
		}
		return times
	}
	var quiet, busy []time.Duration
	for range rounds {
		quiet = append(quiet, repairs()...)
		ctx, stop := context.WithCancel(b.Context())
		var readers sync.WaitGroup
		for range consoles {
			readers.Go(func() { ask(ctx, "events?brief=true") })
			for _, query := range []string{"status", "faults.brief", "map"} {
				readers.Go(func() {
					for ctx.Err() == nil {
						ask(ctx, fmt.Sprintf("%s?at=%d", query, 8+rand.N(status.Seq-8)))
						time.Sleep(time.Second / 60)
					}
				})
			}
		}
		time.Sleep(3 * time.Second) // the time at full speed
		busy = append(busy, repairs()...)
		stop()
		readers.Wait()
	}
	b.ReportMetric(median(quiet).Seconds()*1000, "quiet-ms")
	b.ReportMetric(median(busy).Seconds()/median(quiet).Seconds(), "ratio")
	b.ReportMetric(float64(answers.Load()), "answers")
}
