package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/store"
	"github.com/fabricctl/fabricctl/router"
)

var historyFolder = flag.String("history", "", "where BenchmarkLongHistory keeps its logs for the next run")

const (
	incidentPause = 24 * time.Hour / 100
	turns         = 5 // of each query
)

// BenchmarkLongHistory gives the CPU time of whole commands and their server, at 3,888 hosts with 100 and with 10,000
// incidents, and the disk that a year takes. Run it with -benchtime 1x.
func BenchmarkLongHistory(b *testing.B) {
	rig.Timeout = 10 * time.Minute
	folder, sizes := cmp.Or(*historyFolder, b.TempDir()), []int{100, 10_000}
	var sites []*site
	var cycle []incidentEvents
	for _, size := range sizes {
		s := &site{TB: b, folder: filepath.Join(folder, fmt.Sprint(size))}
		if _, absent := os.Stat(s.path("data")); absent != nil {
			if cycle == nil {
				cycle = failuresOf(shapes.Tree3(12, 18), 25)
			}
			repeatCycle(s, cycle, size)
		}
		s.restart()
		sites = append(sites, s)
	}
	compare := func(name string, took func(s *site, turn int) time.Duration) {
		var short, long time.Duration
		for turn := range turns {
			short, long = short+took(sites[0], turn)/turns, long+took(sites[1], turn)/turns
		}
		fmt.Printf("%-32s %5d ms %5d ms  ratio %.2f\n", name, short.Milliseconds(), long.Milliseconds(),
			long.Seconds()/short.Seconds())
	}
	// Each turn asks about the same failure of the cycle, at a place far from the last.
	asked := map[*site][]history.Incident{}
	for i, s := range sites {
		for turn := range turns {
			cycles := turn * 2 % turns * (sizes[i] / 100) / turns
			began := logBegins.Add(time.Duration(100*cycles+turn*44%96+3) * incidentPause)
			found := result[[]history.Incident](s, "incidents", "--until", began.Add(time.Minute).Format(time.RFC3339),
				"--last", "1")
			asked[s] = append(asked[s], found[0])
		}
	}
	for _, mode := range []string{"running", "stopped"} {
		for _, query := range historyQueries {
			compare(mode+" "+query.name, func(s *site, turn int) time.Duration {
				i := asked[s][turn]
				words := strings.NewReplacer("ID", fmt.Sprint(i.ID), "LAST", fmt.Sprint(i.Last),
					"TIME", i.Began.Format(time.RFC3339), "NODE", i.Changes[0].At.Node.String(), "FILE", s.path("out"))
				return cpuTime(s, mode == "running", strings.Fields(words.Replace(query.words))...)
			})
		}
		for _, s := range sites {
			s.server.Stop()
		}
	}
	compare("restart", func(s *site, _ int) time.Duration {
		s.restart()
		defer s.server.Stop()
		return must(s.server.CPUTime())
	})
	long := sites[1]
	long.run("export", long.path("export.log"))
	for unit, path := range map[string]string{"log": "data/log", "cache": "data/pebble", "archive": "export.log"} {
		b.ReportMetric(float64(bytesUnder(long.path(path)))/1e6*365*100/float64(sizes[1]), unit+"-MB/year")
	}
}

func cpuTime(s *site, served bool, args ...string) (took time.Duration) {
	if served {
		before := must(s.server.CPUTime())
		defer func() { took += must(s.server.CPUTime()) - before }()
	}
	command := exec.Command("fabricctl", append(args, "--data", s.path("data"))...)
	text, err := command.CombinedOutput()
	if err != nil && (args[0] != "faults" || command.ProcessState.ExitCode() != 1) {
		s.Fatalf("%q: %v: %s", args, err, text)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

var historyQueries = []struct{ name, words string }{
	{"incidents --last 1", "incidents --last 1"},
	{"incidents ID", "incidents ID"},
	{"incidents --around", "incidents --around TIME"},
	{"incidents --hosts", "incidents --around TIME --hosts host[00000-00255]"},
	{"incidents --place", "incidents --place NODE --last 1"},
	{"history", "history NODE --last 2"},
	{"report", "report ID --out FILE"},
	{"path --at", "path host00001 host03000 --at LAST"},
	{"why", "why LAST"},
	{"faults --at", "faults --at LAST"},
	{"diff", "diff ID LAST"},
	{"status", "status"},
}

// BenchmarkStepInTime reads the state after one incident after another, forward and back.
func BenchmarkStepInTime(b *testing.B) {
	for hosts, topology := range map[int]*fabric.Topology{648: shapes.Tree3(2, 18), 11_664: shapes.Tree3(36, 18)} {
		s := &site{TB: b, folder: b.TempDir()}
		repeatCycle(s, failuresOf(topology, 2), 200)
		stored := must(embedded.OpenFiles(embedded.Dir(s.path("data")), events.DefaultFabric))
		defer stored.Close()
		log, noHead := stream.OpenFiles(events.DefaultFabric, stored), func(stream.Head) error { return nil }
		past := must(store.Open(b.Context(), s.path("cache"), log, noHead, slog.New(slog.DiscardHandler)))
		defer past.Close()
		for name, stride := range map[string]int{"forward": 1, "back": 199} {
			b.Run(fmt.Sprint(hosts, "/", name), func(b *testing.B) {
				for at := 0; b.Loop(); at = (at + stride) % 200 {
					when := projector.When{Time: logBegins.Add(time.Duration(at)*incidentPause + time.Minute)}
					s.check(past.Read(b.Context(), when, func(*projector.State) {}))
				}
			})
		}
	}
}

func bytesUnder(path string) (size int64) {
	filepath.WalkDir(path, func(_ string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			size += must(entry.Info()).Size()
		}
		return nil
	})
	return size
}

// incidentEvents are those of one incident.
type incidentEvents []events.Body

// failuresOf returns a fabric's start, and then so many times a host's reboot and a cable's cut and restore, as the
// router plans them. A restore brings back the LFTs from before its cut, so the failures can be repeated.
func failuresOf(whole *fabric.Topology, rounds int) (cycle []incidentEvents) {
	r := router.New(projector.NewState())
	state, random := r.State(), rand.New(rand.NewPCG(1, 0))
	add := func(body events.Body) {
		cycle[len(cycle)-1] = append(cycle[len(cycle)-1], body)
		at := logBegins.Add(time.Duration(len(cycle)) * incidentPause)
		r.Apply(events.Event{Seq: state.Seq + 1, Header: events.Header{Kind: body.Kind(), Time: at}, Body: body})
	}
	heal := func(news events.Body, seen *events.Observation, back fabric.LFTs) {
		cycle = append(cycle, nil)
		add(news)
		add(seen)
		plan := r.Decide()
		if back != nil {
			plan.Waves, plan.Tables = []events.Step{events.Address, events.Activate, events.WriteLFTs}, nil
			for _, guid := range whole.SwitchGUIDs() {
				if runs := state.LFTs[guid].Diff(back[guid]); len(runs) > 0 {
					plan.Tables = append(plan.Tables, events.TableChange{Switch: guid, Wave: 3, Runs: runs})
				}
			}
		}
		for add(plan); state.Plan.Live; {
			add(&events.Applied{Plan: state.Plan.Seq, Wave: state.Plan.Done + 1})
		}
	}
	heal(&events.Config{Source: events.FromSim, Engine: events.Auto}, whole.Observation(), nil)
	fresh := projector.Clone(state)
	var ofHosts, ofSwitches []fabric.Cable
	for _, node := range whole.Sorted() {
		for _, port := range node.Ports {
			if port.Cabled() && node.IsHost() && node.GUID != whole.Origin.Node {
				ofHosts = append(ofHosts, fabric.Cable{port.PortID, port.Peer})
			} else if port.Cabled() && node.IsSwitch() && whole.Nodes[port.Peer.Node].IsSwitch() {
				ofSwitches = append(ofSwitches, fabric.Cable{port.PortID, port.Peer})
			}
		}
	}
	for round := range 2 * rounds {
		cables, lfts := ofHosts, fabric.LFTs(nil)
		if round%2 == 1 {
			cables, lfts = ofSwitches, fresh.LFTs
		}
		cable := cables[random.IntN(len(cables))]
		trap := &events.Traps{Traps: []events.Trap{{Number: events.TrapLinkState, Node: cable[1].Node, Count: 1}}}
		heal(trap, state.Topology.Losing([]fabric.Cable{cable}), nil)
		back := &events.Observation{Trigger: events.OnTrap, Ports: waiting(fresh.Topology, cable)}
		if lfts == nil {
			back.Nodes, back.Ports[0].LID = []events.Node{whole.Nodes[cable[0].Node].Node}, 0
		}
		heal(trap, back, lfts)
	}
	return cycle
}

// repeatCycle writes a log of the first incident, and then of the others in turn, a hundred a day.
func repeatCycle(s *site, cycle []incidentEvents, incidents int) {
	s.check(embedded.Dir(s.path("data")).Compose(s.Context(), events.DefaultFabric, func(log *stream.Log) error {
		writer := must(log.Writer(s.Context(), "benchmark"))
		var last, plan events.Seq
		for n := range incidents + 1 {
			told := cycle[min(n, 1+(n-1)%(len(cycle)-1))]
			for i, body := range told {
				cause := last * events.Seq(min(i, 1))
				switch body := body.(type) {
				case *events.Plan:
					body.Basis = last
				case *events.Applied:
					body.Plan, cause = plan, plan
				}
				at := logBegins.Add(time.Duration(n)*incidentPause + time.Duration(i)*time.Millisecond)
				last = must(writer.Append(s.Context(), at, cause, body))
				if body.Kind() == events.KindPlan {
					plan = last
				}
			}
		}
		return nil
	}))
}
