package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// BenchmarkLongLog times whole commands against servers with a short and a long log, turn by turn so that both
// meet the same machine, and then how fast the long one is read. Run it with -benchtime 1x.
func BenchmarkLongLog(b *testing.B) {
	rig.Timeout = 10 * time.Minute
	sizes := []events.Seq{10_000, 1_000_000}
	var sites []*site
	for _, size := range sizes {
		s := &site{TB: b, folder: b.TempDir()}
		s.compose(size)
		began := time.Now()
		s.serve(exec.Command("fabricctl", s.serveArgs("--sim")...))
		s.run("incidents", "--last", "1")
		b.Logf("%d events: cache and index built in %v", size, time.Since(began))
		sites = append(sites, s)
	}
	at := func(seq events.Seq) string {
		return logBegins.Add(time.Duration(seq) * time.Second).Format(time.RFC3339)
	}
	for name, query := range map[string]func(seq events.Seq) []string{
		"path --at": func(seq events.Seq) []string {
			return []string{"path", "leaf0", "leaf3", "--at", fmt.Sprint(seq)}
		},
		"incidents --around": func(seq events.Seq) []string { return []string{"incidents", "--around", at(seq)} },
		"incidents --place": func(events.Seq) []string {
			return []string{"incidents", "--place", "leaf1:5", "--last", "10"}
		},
		"incidents --hosts": func(seq events.Seq) []string {
			return []string{"incidents", "--around", at(seq), "--hosts", "host[00000-00007]"}
		},
	} {
		const turns = 41
		var took [2][]time.Duration
		for turn := range events.Seq(turns) {
			for i, s := range sites {
				took[i] = append(took[i], s.time(query(sizes[i]/10+turn*sizes[i]/50)...))
			}
		}
		short, long := slices.Sorted(slices.Values(took[0]))[turns/2], slices.Sorted(slices.Values(took[1]))[turns/2]
		b.Logf("%s: median %v and %v, ratio %.2f", name, short, long, long.Seconds()/short.Seconds())
	}
	long, rate := sites[1], func(took time.Duration) float64 { return float64(sizes[1]) / took.Seconds() }
	b.ReportMetric(rate(long.bareRead(sizes[1])), "bare-reads/s")
	b.ReportMetric(rate(long.time("check")), "checks/s")
	long.run("export", long.path("log.jsonl"))
	b.ReportMetric(rate(long.time("replay", long.path("log.jsonl"), "--data", long.path("replayed"))), "replays/s")
}

func (s *site) time(args ...string) time.Duration {
	command, began := exec.Command("fabricctl", args...), time.Now()
	command.Env = append(os.Environ(), "FABRICCTL_DATA="+s.path("data"))
	text, err := command.CombinedOutput()
	if err != nil && (args[0] != "path" || command.ProcessState.ExitCode() != 1) {
		s.Fatalf("%q: %v: %s", args, err, text)
	}
	return time.Since(began)
}

// bareRead times JetStream alone, with no checksum and no decoding.
func (s *site) bareRead(count events.Seq) time.Duration {
	dir := embedded.Dir(s.path("data"))
	conn := must(nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.Reader))))
	defer conn.Close()
	began := time.Now()
	js := must(jetstream.New(conn))
	all := jetstream.OrderedConsumerConfig{}
	consumer := must(js.OrderedConsumer(s.Context(), events.DefaultFabric.Stream(), all))
	incoming := must(consumer.Messages(jetstream.PullMaxBytes(8 << 20)))
	defer incoming.Stop()
	for range count {
		must(incoming.Next())
	}
	return time.Since(began)
}

var logBegins = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// compose writes the log of a small tree whose uplinks are cut and restored in turn, an event a second.
// The plans are the router's; a server would take hours, since it syncs each event.
func (s *site) compose(size events.Seq) {
	s.check(embedded.Dir(s.path("data")).Compose(s.Context(), events.DefaultFabric, func(log *stream.Log) error {
		c := composer{s.Context(), must(log.Writer(s.Context(), "benchmark")), router.New(projector.NewState())}
		state := c.State()
		c.add(0, &events.Config{Source: events.FromSim, Engine: events.Auto})
		c.heal(shapes.Tree2(4, 2, 4, 1).Observation())
		for turn := 0; state.Seq < size; turn++ {
			cables := must(state.Topology.Cables(fmt.Sprintf("leaf%d:%d", turn%4, 5+turn/4%2)))
			back := &events.Observation{Trigger: events.OnTrap, Ports: waiting(state.Topology, cables[0])}
			c.heal(state.Topology.Losing(cables))
			c.heal(back)
		}
		return nil
	}))
}

func waiting(t *fabric.Topology, cable fabric.Cable) []events.PortStatus {
	ports := []events.PortStatus{*t.Port(cable[0]), *t.Port(cable[1])}
	ports[0].State, ports[1].State = events.Waiting, events.Waiting
	return ports
}

type composer struct {
	ctx    context.Context
	writer *stream.Writer
	*router.Router
}

func (c composer) add(cause events.Seq, body events.Body) events.Seq {
	at := logBegins.Add(time.Duration(c.State().Seq) * time.Second)
	seq := must(c.writer.Append(c.ctx, at, cause, body))
	c.Apply(events.Event{Seq: seq, Header: events.Header{Kind: body.Kind(), Time: at}, Body: body})
	return seq
}

func (c composer) heal(seen *events.Observation) {
	linkState := events.Trap{Number: events.TrapLinkState, Node: seen.Ports[0].Node, Count: 1}
	trap := c.add(0, &events.Traps{Traps: []events.Trap{linkState}})
	read := c.add(trap, seen)
	for plan := c.add(read, c.Decide()); c.State().Plan.Live; {
		c.add(plan, &events.Applied{Plan: plan, Wave: c.State().Plan.Done + 1})
	}
}
