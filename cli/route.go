package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type routeCommand struct {
	Topology string   `arg:"" help:"ibnetdiscover's output."`
	Out      string   `placeholder:"DIR" help:"Write up.topo, up.lfts and up.order here, the files for OpenSM and Slurm, and with --fail healed.* and wave1.lfts, wave2.lfts and so on."`
	Fail     []string `placeholder:"PLACE" sep:"none" help:"Fail a cable (NODE:PORT) or a node, and repair. Several fail together."`
	routingFlags
	nameFlags
}

type routeReport struct {
	Engine   events.Engine `json:"engine"`
	Why      string        `json:"why,omitzero"`
	Lanes    int           `json:"lanes"`
	Hosts    int           `json:"hosts"`
	Switches int           `json:"switches"`
	Route    seconds       `json:"route_s"`
	Verify   seconds       `json:"verify_s"`
	*repairReport
	Notes []string `json:"notes,omitempty"`
	Files []string `json:"files,omitempty"`
}

type repairReport struct {
	Failure string  `json:"failure"`
	Reroute seconds `json:"reroute_s"`
	Entries int     `json:"entries"` // written, in all waves together
	Waves   int     `json:"waves"`
}

// A routeJob is one call of route under way.
type routeJob struct {
	*call
	*whatif.Rehearsal
	out    string
	report routeReport
}

func (r routeCommand) Run(c *call) error {
	config, err := r.config(c.logger())
	if err := errors.Join(err, r.addNames(&config)); err != nil {
		return err
	}
	topology, err := formats.LoadRoutable(r.Topology)
	if err != nil {
		return err
	}
	job := &routeJob{call: c, Rehearsal: whatif.Rehearse(topology, config), out: r.Out}
	if err := job.route(); err != nil {
		return err
	}
	var failing []fabric.Cable
	for _, place := range r.Fail {
		cables, err := job.State().Topology.Cables(place)
		if err != nil {
			return fmt.Errorf("--fail: %w", err)
		}
		failing = append(failing, cables...)
	}
	if err := errors.Join(job.clearOut(), job.save("up"), job.lend()); err != nil {
		return err
	}
	if len(r.Fail) > 0 {
		if err := job.repair(failing); err != nil {
			return err
		}
	}
	return c.print(job.report)
}

func (j *routeJob) route() error {
	spent, current, began := map[router.Phase]seconds{}, router.PhaseDone, time.Now()
	tell := j.progress()
	j.OnPhase = func(next router.Phase) {
		spent[current] += since(began)
		if next == router.PhaseVerify {
			tell("verifying")
		}
		current, began = next, time.Now()
	}
	plan, err := j.Settle()
	j.OnPhase = nil
	if err != nil {
		return fault{err}
	}
	status := j.State().Status()
	j.report = routeReport{
		Engine: status.Engine, Why: status.Why, Lanes: status.VLs, Hosts: status.Hosts, Switches: status.Switches,
		Route: spent[router.PhaseRoute], Verify: spent[router.PhaseVerify], Notes: plan.Notes,
	}
	return nil
}

func (j *routeJob) repair(cables []fabric.Cable) (err error) {
	failure := j.State().Topology.Losing(cables)
	began := time.Now()
	j.Feed(failure)
	plan := j.Decide()
	repair := &repairReport{Failure: plan.Reason, Reroute: since(began), Entries: plan.Entries()}
	if plan.Refused {
		return fault{errors.New(plan.Reason)}
	}
	j.report.repairReport, j.report.Notes = repair, append(j.report.Notes, plan.Notes...)
	j.OnWave = func(_ *events.Plan, wave events.Wave) {
		if plan.Waves[wave-1] != events.WriteLFTs {
			return
		}
		repair.Waves++
		if j.out != "" {
			name := filepath.Join(j.out, fmt.Sprint("wave", repair.Waves))
			err, j.report.Files = cmp.Or(err, j.writeTables(name, j.State())), append(j.report.Files, name+".lfts")
		}
	}
	j.Play(plan)
	return cmp.Or(err, j.save("healed"))
}

var routeFile = regexp.MustCompile(`^(up\.(psl|order)|healed\.(topo|lfts|psl|order)|wave\d+\.(lfts|psl))$`)

// clearOut removes what an earlier run wrote and this one may not, lest it pass for part of this result.
func (j *routeJob) clearOut() error {
	entries, _ := os.ReadDir(j.out) // a folder that cannot be read shows when it is written
	for _, entry := range entries {
		if routeFile.MatchString(entry.Name()) {
			if err := os.Remove(filepath.Join(j.out, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *routeJob) save(name string) error {
	if j.out == "" {
		return nil
	}
	name = filepath.Join(j.out, name)
	files, err := j.writeState(name, j.State())
	if order := j.HostOrder(); err == nil && order != nil {
		files = append(files, name+".order")
		err = writeFile(name+".order", func(w io.Writer) error { return formats.WriteOrder(w, j.State().Topology, order) })
	}
	j.report.Files = append(j.report.Files, files...)
	return err
}

func (j *routeJob) lend() error {
	if j.out == "" {
		return nil
	}
	files, notes, err := lend(j.out, j.State())
	j.report.Files, j.report.Notes = append(j.report.Files, files...), append(j.report.Notes, notes...)
	return err
}

const noSwitch = "there is no switch to route"

func (r routeReport) rows() []row {
	rows := []row{
		{"fabric", counted(r.Hosts, "host", "hosts") + ", " + counted(r.Switches, "switch", "switches")},
		{"engine", fmt.Sprintf("%s, on %s", r.Engine, counted(r.Lanes, "lane", "lanes"))},
		{"", r.Why},
		{"routed", fmt.Sprintf("in %v, and verified in %v", r.Route, r.Verify)},
	}
	if r.Switches == 0 {
		rows = []row{rows[0], {"routed", "nothing: " + noSwitch}}
	}
	if r.repairReport != nil {
		written := counted(r.Entries, "entry", "entries") + " in " + counted(r.Waves, "wave", "waves")
		rows = append(rows, row{"failure", r.Failure}, row{"repaired", fmt.Sprintf("in %v: %s", r.Reroute, written)})
	}
	return slices.Concat(rows, listed("notes", r.Notes), listed("wrote", r.Files))
}
