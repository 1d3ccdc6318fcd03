package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A change is a line for ibsim's console.
type change struct{ name, verb, place string }

// newLeaf is unplugged before a manager starts.
const newLeaf = "leaf7-7"

var changeList = []change{
	{"a new leaf", "ReLink", newLeaf},
	{"cut", "Unlink", leafUplink},
	{"restore", "ReLink", leafUplink},
	{"a host leaves", "Unlink", "host00100"},
	{"a host returns", "ReLink", "host00100"},
	{"a leaf is lost", "Unlink", "leaf3-3"},
	{"a leaf returns", "ReLink", "leaf3-3"},
	{"a top is lost", "Unlink", "core5-5"},
	{"a top returns", "ReLink", "core5-5"},
}

// changes times each kind from the console's line to SUBNET UP, beside OpenSM and beside as many SMPs with no manager.
func changes(folder string) (rows []row) {
	t := newTrial(folder, shapes.Tree3(12, 18), events.FatTree, "")
	rows = t.ourChanges()
	theirs := t.startRun(t.openSMCommand(false))
	defer theirs.stop()
	for i, c := range changeList {
		rows[i].reference, _ = theirs.make(c, func() {})
	}
	return rows
}

// ourChanges returns a row for each change that awaits OpenSM's figure, and then the other rows.
func (t trial) ourChanges() []row {
	rows := make([]row, len(changeList))
	ours := t.startRun(t.serve("--umad", "--sweep", "1h", "--counters", "0", "--metrics", "127.0.0.1:0"))
	defer ours.stop()
	perSMP := must(strconv.ParseFloat(must(ours.simulator.Run(must(os.Executable()), "-"+bareFlag)), 64))
	for i, c := range changeList {
		before, blocks, smps := ours.smpsSent(), t.blocksSent(), 0.0
		_, last := ours.make(c, func() { smps = ours.smpsSent() - before })
		rows[i] = row{figure: c.name + ", s", ours: last}
		rows = append(rows, row{fmt.Sprintf("%s, %.0f SMPs alone", c.name, smps), smps * perSMP, last})
		if c.place == newLeaf {
			rows = append(rows, row{"a new leaf, blocks that must change", t.blocksForLeaf(), t.blocksSent() - blocks})
		}
	}
	return rows
}

// A run is a manager in an ibsim of its own.
type run struct {
	simulator *rig.Simulator
	manager   *rig.Process
	pid       int
	ups       chan time.Time
}

func (t trial) startRun(args []string) *run {
	r := &run{simulator: must(rig.Simulate(t.folder, t.topology)), ups: make(chan time.Time, 100)}
	check(r.simulator.Type(must(r.simulator.Line("Unlink", newLeaf))))
	command := t.managerCommand(r.simulator, args)
	r.manager = must(rig.Start(command))
	r.pid = command.Process.Pid
	go func() {
		defer close(r.ups)
		for {
			if _, err := r.manager.Await(subnetUp); err != nil {
				return
			}
			r.ups <- time.Now()
		}
	}()
	r.awaitRest(func() {})
	return r
}

func (r *run) stop() {
	r.manager.Kill()
	r.simulator.Kill()
}

// make returns the seconds to the first SUBNET UP and to the last, and calls onUp at each.
func (r *run) make(c change, onUp func()) (first, last float64) {
	line := must(r.simulator.Line(c.verb, c.place))
	began := time.Now()
	check(r.simulator.Type(line))
	ups := r.awaitRest(onUp)
	return ups[0].Sub(began).Seconds(), ups[len(ups)-1].Sub(began).Seconds()
}

// awaitRest waits for SUBNET UP, and then until the manager has been all but idle for a second.
func (r *run) awaitRest(onUp func()) (ups []time.Time) {
	const idleTicks = 15
	for used := r.ticks(); ; {
		select {
		case at, running := <-r.ups:
			if !running {
				check(fmt.Errorf("the manager did not say %s:\n%s", subnetUp, r.manager.Output()))
			}
			ups = append(ups, at)
			onUp()
		case <-time.After(time.Second):
			if len(ups) > 0 && r.ticks()-used < idleTicks {
				return ups
			}
		}
		used = r.ticks()
	}
}

// ticks returns the manager's CPU time, in hundredths of a second.
func (r *run) ticks() int {
	const utime, stime = 13, 14
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", r.pid)))))
	return must(strconv.Atoi(fields[utime])) + must(strconv.Atoi(fields[stime]))
}

var (
	metricsURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	smpsMetric = regexp.MustCompile(`(?m)^fabricctl_requests_total\S* (\S+)$`)
)

func (r *run) smpsSent() float64 {
	response := must(http.Get(metricsURL.FindString(r.manager.Output()) + "/metrics"))
	defer response.Body.Close()
	return must(strconv.ParseFloat(string(smpsMetric.FindSubmatch(must(io.ReadAll(response.Body)))[1]), 64))
}

// logged decodes the data of each event of a kind.
func logged[Body any](t trial, kind events.Kind) (bodies []Body) {
	text := must(exec.Command("fabricctl", "events", "--kind", string(kind), "--json", "--data", t.path("data")).Output())
	for lines := json.NewDecoder(bytes.NewReader(text)); lines.More(); {
		var event struct{ Data Body }
		check(lines.Decode(&event))
		bodies = append(bodies, event.Data)
	}
	return bodies
}

func (t trial) blocksSent() (blocks float64) {
	for _, applied := range logged[events.Applied](t, new(events.Applied).Kind()) {
		blocks += float64(applied.Blocks)
	}
	return blocks
}

// blocksForLeaf counts the new leaf's whole LFT, and on every other switch the blocks that hold the new LIDs.
func (t trial) blocksForLeaf() float64 {
	var top events.LFTBlock
	fresh := map[events.LFTBlock]bool{}
	for i, plan := range logged[events.Plan](t, new(events.Plan).Kind()) {
		for _, given := range plan.LIDs {
			top = max(top, given.LID.Block())
			if i > 0 {
				fresh[given.LID.Block()] = true
			}
		}
	}
	return float64(int(top) + 1 + len(fresh)*(len(t.topology.SwitchGUIDs())-1))
}
