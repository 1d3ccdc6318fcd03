package server

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var (
	rounds   = flag.Int("rounds", 5, "how often BenchmarkChanges makes each change, each time at another place")
	profiles = flag.String("profiles", "", "a folder for a CPU profile of each change")
)

// A tree has formats for the names of its leaves and top switches.
type tree struct {
	hosts     int
	build     func() *fabric.Topology
	leaf, top string
}

var trees = []tree{
	{648, func() *fabric.Topology { return shapes.Tree2(36, 18, 18, 1) }, "leaf%d", "spine%d"},
	{3888, func() *fabric.Topology { return shapes.Tree3(12, 18) }, "leaf5-%d", "core5-%d"},
	{11664, func() *fabric.Topology { return shapes.Tree3(36, 18) }, "leaf5-%d", "core5-%d"},
}

// BenchmarkChanges runs the whole server on the built-in fabric, and prints its CPU time for each SMP of each kind of
// change, also as a multiple of that on the smallest tree. A pattern picks rows: Changes/^(648|11664)$/whole/host.
//
// The time is all that the process uses until it is quiet again, less what it uses when idle. The SMPs are those up to
// SUBNET UP, so a sweep that follows adds to the time alone; a second multiple counts that sweep's SMPs too. A whole
// collection of garbage, or a periodic check of the log's files, can cost more than a change and falls into it by
// chance. So each change is charged its share of a collection, by what it allocates, and a row is the median of its
// rounds.
//
// A damaged fabric lacks 2% of its cables between switches. In a hung one a top switch is unresponsive, and in a
// joined one every host joins the broadcast group when it is up.
func BenchmarkChanges(b *testing.B) {
	smallest := map[string]cost{}
	for _, tree := range trees {
		b.Run(fmt.Sprint(tree.hosts), func(b *testing.B) {
			for _, condition := range []string{"whole", "damaged", "hung", "joined"} {
				b.Run(condition, func(b *testing.B) {
					measureChanges(b, tree, condition, func(change string, c cost) {
						row := fmt.Sprintf("%-8s %-14s", condition, change)
						if tree.hosts == trees[0].hosts {
							smallest[row] = c
						}
						fmt.Printf("%6d hosts %s %s\n", tree.hosts, row, c.beside(smallest[row]))
					})
				})
			}
		})
	}
}

func measureChanges(b *testing.B, tree tree, condition string, report func(string, cost)) {
	var shared *trial
	owner := b
	for _, kind := range []struct{ name, place, loss, gain string }{
		{"cable", tree.leaf + ":19", "cut", "restore"},
		{"host", tree.leaf + ":1", "host leaves", "host returns"},
		{"leaf", tree.leaf, "leaf lost", "leaf returns"},
		{"top", tree.top, "top lost", "top returns"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			if shared == nil {
				shared = startTrial(owner, tree, condition, nil)
			}
			var loss, gain []cost
			for _, place := range places(kind.place) {
				loss = append(loss, shared.change(b, kind.loss, place, true))
				gain = append(gain, shared.change(b, kind.gain, place, false))
			}
			report(kind.loss, median(loss))
			report(kind.gain, median(gain))
		})
	}
	if shared != nil {
		shared.stop()
	}
	b.Run("new", func(b *testing.B) {
		t := startTrial(b, tree, condition, places(tree.leaf))
		var gain []cost
		for _, place := range places(tree.leaf) {
			gain = append(gain, t.change(b, "new switch", place, false))
		}
		report("new switch", median(gain))
	})
}

// places leaves out number 0, which is the manager's leaf or the switch that hangs.
func places(format string) (names []string) {
	for round := range *rounds {
		names = append(names, fmt.Sprintf(format, round+1))
	}
	return names
}

type cost struct {
	cpu       time.Duration
	smps, all uint64 // up to SUBNET UP, and until the server is quiet
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.perSMP(), b.perSMP()) })
	return costs[len(costs)/2]
}

func (c cost) perSMP() float64 { return c.cpu.Seconds() / float64(c.smps) }

func (c cost) beside(smallest cost) string {
	text := fmt.Sprintf("%9.1f ms %7d SMPs %8.1f µs each", c.cpu.Seconds()*1e3, c.smps, c.perSMP()*1e6)
	if smallest.smps == 0 || smallest == c {
		return text
	}
	ofAll := c.cpu.Seconds() / float64(c.all) / (smallest.cpu.Seconds() / float64(smallest.all))
	return fmt.Sprintf("%s %6.1f times; %4.1f of all %d", text, c.perSMP()/smallest.perSMP(), ofAll, c.all)
}

// A trial is a running server.
type trial struct {
	*server
	stop     func()
	ups      chan struct{}
	sentByUp atomic.Uint64
	hosts    map[events.PortID]events.GUID // that join, with their PortGUIDs
}

// startTrial returns once the subnet is up. Nothing is cabled to the absent nodes.
func startTrial(b *testing.B, tree tree, condition string, absent []string) *trial {
	t, topology := &trial{ups: make(chan struct{}, 1)}, tree.build()
	if condition == "damaged" {
		damage(topology)
	}
	options := Options{Mode: Sim, Cabling: topology, Logger: slog.New(slog.DiscardHandler)}
	options.Target.Data, options.Log.Listen = embedded.Dir(filepath.Join(b.TempDir(), "data")), "127.0.0.1:0"
	options.Bridge.Window, options.Bridge.SweepInterval = 4, time.Hour
	options.OnAccepted = func() {
		for _, name := range absent {
			t.devices.sim.Fabric.SetCut(must(t.devices.sim.Cables(name)), true)
		}
		if condition == "hung" {
			must(t.devices.sim.OtherNode(fmt.Sprintf(tree.top, 0))).SetFault(sim.Unresponsive)
		}
	}
	options.Bridge.OnUp = func(*projector.State) {
		t.sentByUp.Store(t.gauges.Sent.Load())
		select {
		case t.ups <- struct{}{}:
		default:
		}
	}
	t.server = newServer(options)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := t.serve(ctx); ctx.Err() == nil {
			panic(err)
		}
	}()
	t.stop = func() { cancel(); <-ended }
	b.Cleanup(t.stop)
	<-t.ups
	if condition == "joined" {
		t.hosts = map[events.PortID]events.GUID{}
		for _, node := range topology.Sorted() {
			if !node.IsSwitch() {
				t.hosts[node.Ports[1].PortID] = node.Ports[1].GUID
				t.join(node.Ports[1].PortID, node.Ports[1].GUID)
			}
		}
	}
	awaitQuiet(2 * time.Second)
	return t
}

// damage takes out one in fifty of the cables between switches, but for those in port 19, which are to be cut.
func damage(t *fabric.Topology) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, node := range t.Sorted() {
		for _, port := range node.Ports {
			trunk := node.IsSwitch() && port.Cabled() && t.Nodes[port.Peer.Node].IsSwitch()
			if trunk && port.Compare(port.Peer) < 0 && random.IntN(50) == 0 && port.Port != 19 {
				*t.Port(port.Peer) = events.PortStatus{PortID: port.Peer}
				*t.Port(port.PortID) = events.PortStatus{PortID: port.PortID}
			}
		}
	}
}

// settleTime is longer than any part puts off its work.
const settleTime = 700 * time.Millisecond

// change cuts or restores the cables of a place.
func (t *trial) change(b *testing.B, name, place string, cut bool) cost {
	cables := must(t.devices.sim.Cables(place))
	select {
	case <-t.ups:
	default:
	}
	collection, heap := collect()
	idleShare := busyShare(settleTime) // anew each time, since it varies with the machine's load
	if *profiles != "" {
		row := strings.NewReplacer("/", "-", " ", "-").Replace(filepath.Dir(b.Name()) + "-" + name)
		file := must(os.CreateTemp(*profiles, strings.TrimPrefix(row, "BenchmarkChanges-")+".*.pprof"))
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			b.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}
	began, used, sent := time.Now(), cpuTime(), t.gauges.Sent.Load()
	t.devices.sim.Fabric.SetCut(cables, cut)
	<-t.ups
	for _, cable := range cables {
		for _, id := range cable {
			if guid, isHost := t.hosts[id]; isHost && !cut {
				t.join(id, guid)
			}
		}
	}
	awaitQuiet(settleTime)
	idle := time.Duration(idleShare * float64(time.Since(began)))
	spent := cpuTime() - used - idle
	garbage := float64(readHeapUse().allocated-heap.allocated) / float64(heap.live) // as a part of what starts one
	return cost{
		cpu:  spent + time.Duration(garbage*float64(collection)),
		smps: t.sentByUp.Load() - sent, all: t.gauges.Sent.Load() - sent,
	}
}

// collect returns the time that a collection of garbage takes, and the heap after it.
func collect() (time.Duration, heapUse) {
	used := cpuTime()
	runtime.GC()
	took := cpuTime() - used
	awaitQuiet(100 * time.Millisecond)
	return took, readHeapUse()
}

func (t *trial) join(host events.PortID, guid events.GUID) {
	member := mad.MCMemberRecord{
		MGID:    mad.GroupGID(events.DefaultPartition.Broadcast().MGID),
		PortGID: mad.GID{Prefix: mad.SubnetPrefix, GUID: guid}, JoinState: events.FullMember,
	}
	t.devices.sim.Port(host).Ask(mad.NewQuery(mad.Set, mad.AttrMCMemberRecord, member.Encode(), mad.ToJoin))
}

// awaitQuiet gives up in the end, since what a server uses at rest differs from machine to machine.
func awaitQuiet(atLeast time.Duration) {
	const slice, quiet, longest = 100 * time.Millisecond, 0.06, 5 * time.Second
	time.Sleep(atLeast - slice)
	for began := time.Now(); busyShare(slice) > quiet && time.Since(began) < longest; {
	}
}

func busyShare(during time.Duration) float64 {
	used := cpuTime()
	time.Sleep(during)
	return float64(cpuTime()-used) / float64(during)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // these arguments cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
