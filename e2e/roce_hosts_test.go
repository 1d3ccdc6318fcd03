package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

// libraryWait is the part of the library's wait that a bridge leaves to the server.
const libraryWait = 900 * time.Millisecond

// A fleet is the built server, and in this process the bridges of many hosts, each with its own key and connection.
type fleet struct {
	testing.TB
	dir     embedded.Dir
	mode    string
	command *exec.Cmd
	server  *rig.Process
	url     atomic.Pointer[string]
	fabric  *rocetest.Fabric
	hosts   []*bridge.Host
	synced  atomic.Int64 // how often a bridge has sent its whole set after an outage or its start
}

func newFleet(t testing.TB, mode string, shape rocetest.Shape) *fleet {
	f := &fleet{TB: t, dir: embedded.Dir(t.TempDir()), mode: mode, fabric: rocetest.New(shape)}
	f.serve()
	f.run("roce", "key", fmt.Sprintf("gpu[0-%d]", f.fabric.Size()-1))
	return f
}

func (f *fleet) serve() {
	f.command = exec.Command("fabricctl", "serve", f.mode, "--data", string(f.dir), "--listen", "127.0.0.1:0")
	f.server = started(f, f.command, "started")
	f.url.Store(new(must(f.dir.URL())))
}

func (f *fleet) run(args ...string) []byte {
	return must(exec.Command("fabricctl", append(args, "--data", string(f.dir))...).Output())
}

func (f *fleet) status() (status struct {
	Seq      events.Seq
	Ethernet ethernet.Status
}) {
	text, _ := exec.Command("fabricctl", "status", "--json", "--data", string(f.dir)).Output() // 1 with a fault
	json.Unmarshal(text, &status)
	return status
}

func (f *fleet) until(what string, holds func() bool) {
	for deadline := time.Now().Add(2 * rig.Timeout); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("in vain: %s\n%.4000s", what, f.server.Output())
		}
	}
}

// startSwitches gives each switch a connection on which it answers the router.
func (f *fleet) startSwitches() {
	var conn *nats.Conn
	for _, sw := range f.fabric.Switches {
		conn = must(nats.Connect(*f.url.Load(), must(f.dir.Credentials(embedded.Bridge))))
		f.Cleanup(conn.Close)
		subject := embedded.ProbeSubject(events.DefaultFabric, string(events.ByEthernet(sw.Name)))
		must(conn.Subscribe(subject, func(m *nats.Msg) { m.Respond(must(probe.Answer(sw, m.Data))) }))
		conn.Flush()
	}
	log := must(stream.Open(f.Context(), conn, events.DefaultFabric))
	writer := must(log.Writer(f.Context(), events.ByEthernet("all")))
	must(writer.Append(f.Context(), time.Now(), 0, f.fabric.Report()))
	f.until("the router has the switches", func() bool {
		status := f.status().Ethernet
		return status.Switches > 0 && status.Converged
	})
}

// Write takes the bridges' log.
func (f *fleet) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("msg=watching")) {
		f.synced.Add(1)
	}
	return len(line), nil
}

func (f *fleet) startHosts() {
	var running sync.WaitGroup
	f.Cleanup(running.Wait)
	logger := slog.New(slog.NewTextHandler(f, nil))
	for n := range f.fabric.Size() {
		name := events.Name(fmt.Sprint("gpu", n))
		key := must(nats.NkeyOptionFromSeed(f.dir.HostKeys().Path(name)))
		dial := func() (link bridge.HostLink, err error) {
			link.From = embedded.FromHostSubject(events.DefaultFabric, name)
			link.To = embedded.ToHostSubject(events.DefaultFabric, name)
			link.Conn, err = nats.Connect(*f.url.Load(), key, nats.NoReconnect())
			if err != nil {
				err = fmt.Errorf("%w: %w", bridge.ErrAway, err)
			}
			return link, err
		}
		options := bridge.HostOptions{Name: name, Addresses: []netip.Addr{f.fabric.Address(n)}}
		options.Dial, options.Logger = dial, logger
		f.hosts = append(f.hosts, bridge.NewHost(options))
	}
	for _, host := range f.hosts {
		running.Go(func() { host.Run(f.Context()) })
	}
	f.awaitHosts(1)
}

func (f *fleet) awaitHosts(times int) {
	f.until("every bridge is heard", func() bool { return f.synced.Load() >= int64(times*len(f.hosts)) })
}

// connection returns the n-th of all. Those of one host each go to another host, on another leaf.
func (f *fleet) connection(n int) (*bridge.Host, ethernet.Connection) {
	hosts, perLeaf := len(f.hosts), f.fabric.Hosts
	from, turn := n%hosts, n/hosts
	to := (from + perLeaf + (hosts/2+turn*37)%(hosts-2*perLeaf+1)) % hosts
	pair := events.Pair{From: f.fabric.Address(from), To: f.fabric.Address(to)}
	return f.hosts[from], ethernet.Connection{ID: events.ConnectionID(n + 1), Job: "1234567", User: "alice", Pair: pair}
}

// open makes connections from so many processes on each host, each of which opens its own in turn. All begin at one
// instant, from which the first wait of each counts. An ask is never given up, so that every wait is known.
func (f *fleet) open(count, processes int) (ports []events.UDPPort, waits []time.Duration) {
	ports, waits = make([]events.UDPPort, count), make([]time.Duration, count)
	var ready, done sync.WaitGroup
	var began time.Time
	begin, stride := make(chan struct{}), processes*len(f.hosts)
	for first := range min(count, stride) {
		ready.Add(1)
		done.Go(func() {
			ready.Done()
			<-begin
			for n, asked := first, began; n < count; n, asked = n+stride, time.Now() {
				host, c := f.connection(n)
				c.Port = host.Ask(context.Background(), c)
				ports[n], waits[n] = c.Port, time.Since(asked)
				host.InUse(c)
			}
		})
	}
	ready.Wait()
	began = time.Now()
	close(begin)
	done.Wait()
	return ports, waits
}

// planned says of each port whether the log has it as planned and in use, on the path that the switches give it.
func (f *fleet) planned(ports []events.UDPPort) (planned []bool) {
	var flows []ethernet.Entry
	f.until("the log has every connection in use", func() bool {
		flows = nil
		json.Unmarshal(f.run("roce", "flows", "--json"), &flows)
		unconfirmed := func(e ethernet.Entry) bool { return e.InUse.Port != ports[e.Connection.ID-1] }
		return len(flows) == len(ports) && !slices.ContainsFunc(flows, unconfirmed)
	})
	planned = make([]bool, len(ports))
	for _, flow := range flows {
		n := flow.Connection.ID - 1
		same := func(logged events.LinkEnd, real *rocetest.Port) bool { return logged == real.LinkEnd }
		onPath := slices.EqualFunc(slices.Collect(flow.Path.Links()), f.fabric.Path(flow.Pair, flow.Port), same)
		planned[n] = flow.Port != 0 && flow.Port == ports[n] && flow.Unplanned == "" && onPath
	}
	return planned
}

// restart kills the server, and returns when every bridge is back.
func (f *fleet) restart(meanwhile func()) {
	f.server.Kill()
	f.synced.Store(0)
	f.serve()
	meanwhile()
	f.awaitHosts(1)
}

func TestRoCEHostsWithTheirOwnKeysGetPlannedPorts(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--roce", rocetest.Shape{Pods: 2, Leaves: 2, Spines: 2, Hosts: 8, Cores: 2})
	f.startSwitches()
	f.startHosts()
	ports, _ := f.open(400, 8)
	if planned := f.planned(ports); slices.Contains(planned, false) {
		t.Errorf("connection %d was not planned", slices.Index(planned, false))
	}
	f.restart(func() {
		host, c := f.connection(len(ports) - 1)
		host.Close(c.ID)
	})
	f.planned(ports[:len(ports)-1])
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// quietCPU returns the server's time once it has stopped working.
func (f *fleet) quietCPU() (used time.Duration) {
	f.until("the server is quiet", func() bool {
		before := must(f.server.CPUTime())
		time.Sleep(400 * time.Millisecond)
		used = must(f.server.CPUTime())
		return used-before <= 20*time.Millisecond
	})
	return used
}

func (f *fleet) residentMiB() (size float64) {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", f.command.Process.Pid)))
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	fmt.Sscan(rest, &size)
	return size / 1024
}

// BenchmarkRoCEConnections has 1,024 hosts on three tiers open connections: all at one instant, or in turn from 8
// processes on each. The server's cost lasts until it has logged them. The other cost is the hosts' and the switches'.
func BenchmarkRoCEConnections(b *testing.B) {
	for _, way := range []string{"together", "in-turn"} {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", way, count), func(b *testing.B) {
				f := newFleet(b, "--roce", rocetest.Shape{Pods: 4, Leaves: 16, Spines: 16, Hosts: 16, Cores: 8})
				f.startSwitches()
				f.startHosts()
				server, own, began := f.quietCPU(), ownCPU(), time.Now()
				ports, waits := f.open(count, map[string]int{"together": count, "in-turn": 8}[way])
				b.ReportMetric(float64(time.Since(began)), "ns/op")
				server, own = f.quietCPU()-server, ownCPU()-own
				b.ReportMetric(f.residentMiB(), "server-MiB")
				inTime := 0
				for n, planned := range f.planned(ports) {
					if planned && waits[n] <= libraryWait {
						inTime++
					}
				}
				slices.Sort(waits)
				b.ReportMetric(100*float64(inTime)/float64(count), "%planned-in-time")
				b.ReportMetric(waits[count/2].Seconds()*1e3, "median-ms")
				b.ReportMetric(waits[count*99/100].Seconds()*1e3, "p99-ms")
				b.ReportMetric(server.Seconds()*1e6/float64(count), "server-µs/connection")
				b.ReportMetric(own.Seconds()*1e6/float64(count), "other-µs/connection")
			})
		}
	}
}

// BenchmarkRoCEHostBridges starts 10,000 bridges at one instant, and then kills and restarts their server, which
// also manages the built-in InfiniBand fabric and repairs a cable again and again while they return.
func BenchmarkRoCEHostBridges(b *testing.B) {
	f := newFleet(b, "--sim", rocetest.Shape{Pods: 1, Leaves: 100, Spines: 1, Hosts: 100})
	repair := func() time.Duration {
		began := time.Now()
		f.run("sim", "cut", "leaf0:5", "--wait")
		took := time.Since(began)
		f.run("sim", "restore", "leaf0:5", "--wait")
		return took
	}
	must(f.server.Await("SUBNET UP"))
	b.ReportMetric(repair().Seconds()*1e3, "repair-alone-ms")
	before, began := f.status().Seq, time.Now()
	f.startHosts()
	b.ReportMetric(float64(time.Since(began)), "ns/op")
	b.ReportMetric(float64(f.status().Seq-before), "events")

	const idle = 35 * time.Second // in which each bridge has a heartbeat
	used := must(f.server.CPUTime())
	time.Sleep(idle)
	b.ReportMetric(100*(must(f.server.CPUTime())-used).Seconds()/idle.Seconds(), "idle-%CPU")
	b.ReportMetric(f.residentMiB(), "server-MiB")
	if lost := f.synced.Load() - int64(len(f.hosts)); lost > 0 {
		b.Errorf("%d bridges lost the server while it was idle", lost)
	}

	var slowest time.Duration
	began = time.Now()
	f.restart(func() {
		for range 2 { // more would be flapping
			time.Sleep(2 * time.Second)
			slowest = max(slowest, repair())
		}
	})
	b.ReportMetric(time.Since(began).Seconds(), "return-s")
	b.ReportMetric(slowest.Seconds()*1e3, "repair-meanwhile-ms")
	if status := f.status().Ethernet; status.Hosts != len(f.hosts) {
		b.Errorf("the log has %d hosts", status.Hosts)
	}
}
