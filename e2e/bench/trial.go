package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const subnetUp = "SUBNET UP"

// A trial is one engine on one fabric, and perhaps one failure.
type trial struct {
	folder   string
	topology *fabric.Topology
	engine   events.Engine
	failure  string
}

func newTrial(folder string, topology *fabric.Topology, engine events.Engine, failure string) trial {
	t := trial{must(os.MkdirTemp(folder, "")), topology, engine, failure}
	check(rig.WriteTopology(t.path("fabric.topo"), topology))
	return t
}

func (t trial) path(name string) string { return filepath.Join(t.folder, name) }

// serve returns a command line that runs fabricctl in the trial's own data directory.
func (t trial) serve(flags ...string) []string {
	return append([]string{"fabricctl", "serve", "--data", t.path("data"), "--listen", "127.0.0.1:0"}, flags...)
}

// A phase is the time from a start or a failure to the next SUBNET UP, and what was logged in it.
type phase struct {
	seconds float64
	log     []string
}

func (t trial) managerCommand(simulator *rig.Simulator, args []string) *exec.Cmd {
	command, scratch := simulator.Command(args...), must(os.MkdirTemp(t.folder, ""))
	command.Env = append(command.Env, "OSM_CACHE_DIR="+scratch, "OSM_TMP_DIR="+scratch)
	return command
}

// manage runs a manager in a fresh ibsim.
func (t trial) manage(args []string) (up, heal phase) {
	simulator := must(rig.Simulate(t.folder, t.topology))
	defer simulator.Kill()
	command := t.managerCommand(simulator, args)
	began := time.Now()
	manager := must(rig.Start(command))
	defer manager.Kill()
	up.log = must(manager.Await(subnetUp))
	up.seconds = time.Since(began).Seconds()
	if t.failure == "" {
		return up, heal
	}
	unlink := must(simulator.Line("Unlink", t.failure))
	time.Sleep(time.Second)
	manager.Skip()
	began = time.Now()
	check(simulator.Type(unlink))
	heal.log = must(manager.Await(subnetUp))
	heal.seconds = time.Since(began).Seconds()
	return up, heal
}

// live times both managers from end to end.
func (t trial) live() []row {
	theirUp, theirHeal := t.openSM(false)
	up, heal := t.manage(t.serve("--umad", "--engine", string(t.engine)))
	return []row{{"up_s", theirUp.seconds, up.seconds}, {"heal_s", theirHeal.seconds, heal.seconds}}
}

// engines times the routing alone.
func (t trial) engines() []row {
	up, heal := t.openSM(true)
	ours := t.route()
	rows := []row{{"route_s", engineSeconds(up.log), ours.Route}}
	if t.failure != "" {
		rows = append(rows, row{"reroute_s", engineSeconds(heal.log), ours.Reroute})
	}
	return rows
}

type routed struct {
	Route    float64 `json:"route_s"`
	Reroute  float64 `json:"reroute_s"`
	Hosts    float64 `json:"hosts"`
	Switches float64 `json:"switches"`
	memory   float64
}

func (t trial) route() (r routed) {
	command := exec.Command("fabricctl", "route", t.path("fabric.topo"), "--engine", string(t.engine), "--json")
	if t.failure != "" {
		command.Args = append(command.Args, "--fail", t.failure)
	}
	check(json.Unmarshal(must(command.Output()), &r))
	r.memory = rig.PeakMemory(command.ProcessState)
	return r
}

// openSMCommand gives OpenSM a root file. Tracing logs each SMP, which shows when the engine ends but slows all else.
func (t trial) openSMCommand(trace bool) []string {
	var roots, modules string
	for _, node := range t.topology.Sorted() {
		if strings.HasPrefix(node.Description, "core") {
			roots += fmt.Sprintln(node.GUID)
		}
	}
	if trace {
		modules = "osm_ucast_mgr.c 0x04\nosm_req.c 0x08\n"
	}
	settings := "force_log_flush TRUE\nsweep_interval 3600\n"
	settings += fmt.Sprintf("per_module_logging_file %s\ndump_files_dir %s\n", t.path("modules"), t.folder)
	if roots != "" {
		settings += "root_guid_file " + t.path("roots") + "\n"
	} else {
		settings += "qos TRUE\ndo_mesh_analysis TRUE\n"
	}
	for name, text := range map[string]string{"roots": roots, "modules": modules, "opensm.conf": settings} {
		check(os.WriteFile(t.path(name), []byte(text), 0o600))
	}
	return []string{"opensm", "-F", t.path("opensm.conf"), "-R", string(t.engine), "-f", "stderr"}
}

// openSM runs OpenSM, and makes sure that it did not fall back to another engine.
func (t trial) openSM(trace bool) (up, heal phase) {
	up, heal = t.manage(t.openSMCommand(trace))
	if !slices.ContainsFunc(up.log, has(string(t.engine)+" tables configured")) {
		check(fmt.Errorf("OpenSM did not route with %s", t.engine))
	}
	return up, heal
}

func has(text string) func(string) bool {
	return func(line string) bool { return strings.Contains(line, text) }
}

// engineSeconds reads, in a traced log, the time from the engine's start to the next SMP or its own end.
func engineSeconds(log []string) float64 {
	log = log[slices.IndexFunc(log, has("building routing with")):]
	stamp := func(line string) time.Time {
		return must(time.Parse("Jan 02 15:04:05.000000", line[:15]+"."+line[16:22]))
	}
	end := slices.IndexFunc(log, regexp.MustCompile("osm_req|tables configured").MatchString)
	return stamp(log[end]).Sub(stamp(log[0])).Seconds()
}
