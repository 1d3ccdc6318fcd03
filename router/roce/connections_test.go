package roce

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

func (w *world) openShift(job events.Name, leaves int) (opened []ethernet.Connection) {
	for from := range w.Size() {
		opened = append(opened, w.open(job, w.pair(from, from+leaves*w.Hosts)))
	}
	return opened
}

func TestConnectionsAskedAtOnceTakeAnUplinkEach(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(t, twoTiers(2, 1, 8))
		var asks []ethernet.Connection
		for i := range events.ConnectionID(8) {
			asks = append(asks, ethernet.Connection{ID: events.ConnectionID(seed)<<8 + i, Job: "j", Pair: w.pair(0, 1)})
		}
		ports := w.tell("h", ethernet.HostReport{Asks: asks})
		expect(t, "busiest link", w.busiest(), "1")
		expect(t, "asked again", w.tell("h", ethernet.HostReport{Asks: asks}), fmt.Sprint(ports))
	}
}

// With one seed everywhere, a spine's choice of core follows from the leaf's choice of spine.
func TestPolarisedStagesAreMeasuredAndNotAssumed(t *testing.T) {
	w := newWorld(t, rocetest.Shape{Pods: 2, Leaves: 2, Hosts: 8, Spines: 4, Cores: 4, Polarised: true})
	w.openShift("j", 2)
	expect(t, "16 connections on the 4 links that can be reached", w.busiest(), "4")
}

func TestRailsOnSeparatePlanesAreEachBalanced(t *testing.T) {
	w := newWorld(t, rocetest.Shape{Pods: 2, Leaves: 2, Hosts: 4, Spines: 4})
	for from := range w.Size() {
		w.open("j", w.pair(from, from^4))
	}
	expect(t, "busiest link", w.busiest(), "1")
	across := w.logged(w.open("j", w.pair(0, 8)))
	expect(t, "from one plane to the other", fmt.Sprint(across.Port, " ", across.Unplanned), "0 no-path")
}

func TestConnectionsKeepTheirPortsAndOthersArePlannedAroundThem(t *testing.T) {
	w := newWorld(t, twoTiers(2, 8, 8))
	opened, uplink := w.openShift("old", 1), w.Switches[0].Ports[0]
	w.feed(w.Cut(uplink, true))
	before, strayed := w.busiest(), 0
	for _, c := range opened {
		flow := w.logged(c)
		if flow.Port != c.Port || flow.InUse.Port != c.Port {
			t.Errorf("%+v has become %+v", c, flow)
		}
		if flow.Path != flow.InUse.Path {
			strayed++
		}
	}
	if strayed < 2 || before < 2 {
		t.Fatalf("%d left their planned paths, and the busiest link has %d", strayed, before)
	}
	for from := range 7*before - 8 {
		w.open("new", w.pair(from%8, 8))
	}
	expect(t, "filled up around them", w.busiest(), fmt.Sprint(before))
	w.feed(w.Cut(uplink, false))
	w.busiest()
	for _, c := range opened {
		expect(t, "with the link back", w.logged(c).InUse.Path, string(w.logged(c).Path))
	}
}

func TestAPortOfItsOwnCountsWhereItLeads(t *testing.T) {
	w := newWorld(t, twoTiers(2, 1, 4))
	own := ethernet.Connection{ID: 100, Job: "j", Pair: w.pair(0, 1), Port: 50000}
	w.tell(hostOf(own.Pair), ethernet.HostReport{InUse: []ethernet.Connection{own}})
	expect(t, "unasked", fmt.Sprint(w.logged(own).Port, " ", w.logged(own).Unplanned), "0 unasked")
	for range 3 {
		w.open("j", own.Pair)
	}
	expect(t, "busiest link", w.busiest(), "1")

	late := ethernet.Connection{ID: 101, Job: "j", Pair: own.Pair, Port: own.Port}
	planned := w.tell(hostOf(own.Pair), ethernet.HostReport{Asks: []ethernet.Connection{late}})[0]
	w.tell(hostOf(own.Pair), ethernet.HostReport{InUse: []ethernet.Connection{late}})
	flow := w.logged(late)
	expect(t, "planned and in use", fmt.Sprint(flow.Port, flow.InUse.Port), fmt.Sprint(planned, 50000))
	expect(t, "busiest link", w.busiest(), "2")
}

func TestRegisteredFlowsAreTakenOverOrMoveAside(t *testing.T) {
	w := newWorld(t, twoTiers(2, 4, 8))
	w.openShift("early", 1)
	w.shift("a", 1)
	expect(t, "flows", w.steer().Flows, "16")
	expect(t, "around the connections", w.busiest(), "1")

	opened := w.openShift("a", 1)
	expect(t, "the registered port", opened[3].Port, fmt.Sprint(w.log.Ethernet.Jobs["a"].Flows[3].Port))
	w.shift("early", 1)
	for range 2 {
		expect(t, "flows, with both jobs registered and connected", w.steer().Flows, "16")
		expect(t, "busiest link", w.busiest(), "1")
		w.restart()
	}
	for _, c := range opened {
		w.close(c)
	}
	got := w.steer()
	expect(t, "flows, connections and moves", fmt.Sprint(got.Flows, got.Connections, got.Moved), "16 8 0")
	expect(t, "busiest link", w.busiest(), "1")
}

func TestDataAndAcknowledgementsAreEachSpread(t *testing.T) {
	w := newWorld(t, twoTiers(3, 8, 8))
	data := newJudge(w)
	for from := range w.Size() {
		w.open("ring", w.pair(from, from+2*w.Hosts))
		data.add(w.open("ring", w.pair(from, from+w.Hosts)), +1)
		if data.Busiest() > 1 {
			t.Fatalf("the data of host %d shares a link", from)
		}
	}
}

func TestAnAbsentBridgeCostsOnlyItsOwnFlows(t *testing.T) {
	w := newWorld(t, threeTiers)
	known := w.open("j", w.pair(0, 8))
	w.flush()
	w.absent["leaf0"], w.absent["core0"] = true, true
	w.restart()
	blind := w.open("j", w.pair(1, 9))
	expect(t, "why", fmt.Sprint(w.logged(blind).Unplanned, " ", w.logged(blind).InUse.Unknown), "no-answer no-answer")
	expect(t, "an earlier measurement", w.logged(known).InUse.Path, string(w.truePath(known.Pair, known.Port)))
	for from := 8; from < w.Size(); from++ {
		flow := w.logged(w.open("j", w.pair(from, from+8)))
		if flow.Port == 0 || strings.Contains(string(flow.Path), "core0") {
			t.Errorf("%+v", flow)
		}
	}
	w.wait(60)
	w.steer()
	expect(t, "unresponsive", w.log.Ethernet.Unresponsive, "[core0 leaf0]")
	clear(w.absent)
	w.wait(10)
	w.busiest()
	expect(t, "a steering is due", w.planner.due(), "true")
	w.steer()
	expect(t, "unresponsive", w.log.Ethernet.Unresponsive, "[]")
}

func TestABridgeThatMissesAQuestionAddsNothingToTheLog(t *testing.T) {
	w := newWorld(t, twoTiers(2, 2, 2))
	expect(t, "the log awaits a steering", w.planner.adds(w.steering()), "true")
	w.shift("j", 1)
	w.steer()
	w.absent["leaf0"] = true
	w.close(w.open("other", w.pair(0, 2)))
	clear(w.absent)
	w.wait(1)
	expect(t, "a steering is due", w.planner.due(), "true")
	expect(t, "and needed in the log", w.planner.adds(w.steering()), "false")
	w.absent["leaf0"] = true
	w.wait(16 * ticksPerSecond)
	expect(t, "once the bridge has gone for good", w.planner.adds(w.steering()), "true")
}

func TestTheNextRouterPlansWhatASwitchDidNotAnswer(t *testing.T) {
	w := newWorld(t, twoTiers(2, 2, 2))
	w.absent["leaf0"] = true
	w.shift("j", 1)
	expect(t, "unplanned", w.steer().Unplanned, "map[no-answer:2]")
	clear(w.absent)
	w.restart()
	expect(t, "a steering is due", w.planner.due(), "true")
	expect(t, "unplanned", w.steer().Unplanned, "map[]")
}

func TestAWholeReportMendsWhatTheLogMissed(t *testing.T) {
	w := newWorld(t, threeTiers)
	host, pair := hostOf(w.pair(0, 8)), w.pair(0, 8)
	kept, closed := w.open("j", pair), w.open("j", pair)
	w.flush()
	w.close(closed)
	unlogged := w.open("j", pair)
	w.restart()
	w.tell(host, ethernet.HostReport{Whole: true, InUse: []ethernet.Connection{kept, unlogged}})
	if w.logged(kept).Port != kept.Port || w.logged(closed) != nil || w.logged(unlogged).InUse.Port != unlogged.Port {
		t.Errorf("%+v", w.log.Ethernet.List("", netip.Addr{}))
	}
	w.feed(&events.Ethernet{Gone: []events.Name{host}})
	w.flush()
	state := w.log.Ethernet
	left := []int{len(state.Jobs), len(state.Load), len(w.planner.connections.shares.byUser), w.planner.network.Jobs()}
	expect(t, "what is left of a host that is forgotten", left, "[0 0 0 0]")
}

func TestConnectionsThatAreMalformedGoAhead(t *testing.T) {
	w := newWorld(t, twoTiers(2, 1, 2))
	asks := []ethernet.Connection{
		{ID: 1, Job: "a b", Pair: w.pair(0, 1)}, {ID: 2, Job: "j"},
		{ID: 3, Job: "j", Pair: w.pair(0, 1), User: strings.Repeat("x", 1000)},
	}
	expect(t, "malformed", w.tell("h", ethernet.HostReport{Asks: asks}), "[0 0 0]")
}

func TestOneUserLeavesJobNamesToOthers(t *testing.T) {
	w := newWorld(t, twoTiers(2, 1, 2))
	named := func(user string, jobs int) (steered int) {
		var asks []ethernet.Connection
		for n := range events.ConnectionID(jobs) {
			job := events.Name(fmt.Sprint(user, n))
			asks = append(asks, ethernet.Connection{ID: n, Job: job, User: user, Pair: w.pair(0, 1)})
		}
		ports := w.tell(events.Name(user), ethernet.HostReport{Whole: true, Asks: asks})
		return len(slices.DeleteFunc(ports, func(port events.UDPPort) bool { return port == 0 }))
	}
	expect(t, "the first user's jobs", named("ana", ethernet.MostJobs), "5000")
	expect(t, "the second's", named("bo", ethernet.MostJobs), "2500")
	expect(t, "an event's connections", len(w.planner.connections.news().Open), "5000")
	named("ana", 0)
	expect(t, "the second's, once the first has gone", named("bo", ethernet.MostJobs), "5000")

	state := ethernet.NewState()
	for n := range ethernet.MostJobs {
		state.Jobs[events.Name(fmt.Sprint(n))] = &ethernet.Job{}
	}
	request := Request{Job: "j", Ring: "10.0.0.1,10.0.1.1"}
	_, err := request.Expand(state)
	expect(t, "registering beside jobs of connections", err, "<nil>")
	for _, job := range state.Jobs {
		job.Flows = make([]ethernet.Flow, 1)
	}
	_, err = request.Expand(state)
	expect(t, "beside registered ones", err, "there may be 10000 jobs: end one first")
}

func TestAHostThatChurnsCannotFillTheLog(t *testing.T) {
	w := newWorld(t, twoTiers(2, 1, 2))
	churn := func() (logged int) {
		report := ethernet.HostReport{Whole: true}
		for range loggedAtOnce / 8 {
			w.lastID++
			c := ethernet.Connection{ID: w.lastID, Job: "j", Pair: w.pair(0, 1), Port: events.FirstUDPPort}
			report.InUse = append(report.InUse, c)
		}
		w.tell("churner", report)
		for news := w.planner.connections.news(); news != nil; news = w.planner.connections.news() {
			logged += len(news.Open)
		}
		return logged
	}
	for range 8 {
		expect(t, "logged at first", churn(), "4096")
	}
	expect(t, "logged after that", churn(), "0")
	if w.logged(w.open("j", w.pair(1, 0))) == nil {
		t.Error("another host's connection is not logged")
	}
	w.wait(3 * ticksPerSecond)
	w.flush()
	expect(t, "logged in 3 s", len(w.log.Ethernet.Open["churner"]), "60")
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it cannot fail for this process
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// BenchmarkConnections has 1,024 hosts ask at once, and counts the time of the planner and the switches.
func BenchmarkConnections(b *testing.B) {
	fatTree := rocetest.Shape{Pods: 16, Leaves: 8, Hosts: 8, Spines: 8, Cores: 8}
	for name, shape := range map[string]rocetest.Shape{"two_tiers": twoTiers(32, 32, 32), "three_tiers": fatTree} {
		for _, each := range []int{10, 98} {
			b.Run(fmt.Sprint(name, "/", each*1024), func(b *testing.B) {
				for b.Loop() {
					w, chance := newWorld(b, shape), rand.New(rand.NewPCG(1, 1))
					w.answer()
					reports := make([]ethernet.HostReport, w.Size())
					for n := range each * w.Size() {
						pair := w.pair(n/each, chance.IntN(w.Size()))
						c := ethernet.Connection{ID: events.ConnectionID(n), Job: "j", Pair: pair}
						reports[n/each].Asks = append(reports[n/each].Asks, c)
					}
					began := cpuTime()
					for _, report := range reports {
						w.planner.connections.report(hostOf(report.Asks[0].Pair), report, func([]events.UDPPort) {})
					}
					w.answer()
					b.ReportMetric(float64(cpuTime()-began)/1000/float64(each*w.Size()), "µs/connection")
					j := newJudge(w)
					for _, c := range w.planner.connections.all() {
						j.add(ethernet.Connection{Pair: c.Pair, Port: c.planned.Port}, +1)
					}
					b.ReportMetric(float64(j.Excess()), "above-least")
				}
			})
		}
	}
}
