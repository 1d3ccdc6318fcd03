package routefiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Routed is the result of Route. Its times are in seconds.
type Routed struct {
	Engine   events.Engine `json:"engine"`
	Why      string        `json:"why,omitzero"`
	VLs      int           `json:"lanes"`
	Hosts    int           `json:"hosts"`
	Switches int           `json:"switches"`
	Route    float64       `json:"route_s"`
	Verify   float64       `json:"verify_s"`
	*Repair
	Notes []string `json:"notes,omitempty"`
	Files []string `json:"files,omitempty"`
}

// A Repair is what it took to route around the failures.
type Repair struct {
	Failure string  `json:"failure"`
	Reroute float64 `json:"reroute_s"`
	Entries int     `json:"entries"` // written, in all waves together
	Waves   int     `json:"waves"`
}

// A routeJob is one call of Route under way.
type routeJob struct {
	ctx       context.Context
	rehearsal *whatif.Rehearsal
	out       string
	result    Routed
}

// Route routes a topology, and repairs it after some places have failed together. With a folder, it writes there.
func Route(ctx context.Context, t *fabric.Topology, config events.Config, fail []string, out string) (*Routed, error) {
	job := &routeJob{ctx: ctx, rehearsal: whatif.Rehearse(t, config), out: out}
	if err := job.route(); err != nil {
		return nil, err
	}
	var failing []fabric.Cable
	for _, place := range fail {
		cables, err := job.rehearsal.State().Topology.Cables(place)
		if err != nil {
			return nil, fmt.Errorf("--fail: %w", err)
		}
		failing = append(failing, cables...)
	}
	err := errors.Join(job.clearOut(), job.save("up"), job.export())
	if err == nil && len(fail) > 0 {
		err = job.repair(failing)
	}
	return &job.result, err
}

func (j *routeJob) route() error {
	spent, current, began := map[router.Phase]float64{}, router.PhaseDone, time.Now()
	progress := api.Progress(j.ctx)
	j.rehearsal.OnPhase = func(next router.Phase) {
		spent[current] += time.Since(began).Seconds()
		if next == router.PhaseVerify {
			progress("verifying")
		}
		current, began = next, time.Now()
	}
	plan, err := j.rehearsal.Settle()
	j.rehearsal.OnPhase = nil
	if err != nil {
		return api.Fault(err)
	}
	status := j.rehearsal.State().Status()
	j.result = Routed{
		Engine: status.Engine, Why: status.Why, VLs: status.VLs, Hosts: status.Hosts, Switches: status.Switches,
		Route: spent[router.PhaseRoute], Verify: spent[router.PhaseVerify], Notes: plan.Notes,
	}
	return nil
}

func (j *routeJob) repair(cables []fabric.Cable) (err error) {
	failure := j.rehearsal.State().Topology.Losing(cables)
	began := time.Now()
	j.rehearsal.Feed(failure)
	plan := j.rehearsal.Decide()
	repair := &Repair{Failure: plan.Reason, Reroute: time.Since(began).Seconds(), Entries: plan.Entries()}
	if plan.Refused {
		return api.Fault(errors.New(plan.Reason))
	}
	j.result.Repair, j.result.Notes = repair, append(j.result.Notes, plan.Notes...)
	j.rehearsal.OnWave = func(_ *events.Plan, wave events.Wave) {
		if plan.Waves[wave-1] != events.WriteLFTs {
			return
		}
		repair.Waves++
		if j.out != "" {
			name := filepath.Join(j.out, fmt.Sprint("wave", repair.Waves))
			err = cmp.Or(err, writeLFTs(j.ctx, name, j.rehearsal.State()))
			j.result.Files = append(j.result.Files, name+".lfts")
		}
	}
	j.rehearsal.Play(plan)
	return cmp.Or(err, j.save("healed"))
}

var routeFile = regexp.MustCompile(`^(up\.(psl|order)|healed\.(topo|lfts|psl|order)|wave\d+\.(lfts|psl))$`)

// clearOut removes what an earlier run wrote and this one may not, so that none passes for part of this result.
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
	files, err := WriteState(j.ctx, name, j.rehearsal.State())
	order := j.rehearsal.HostOrder()
	if err == nil && order != nil {
		files = append(files, name+".order")
		write := func(w io.Writer) error { return formats.WriteOrder(w, j.rehearsal.State().Topology, order) }
		err = writeFile(name+".order", write)
	}
	j.result.Files = append(j.result.Files, files...)
	return err
}

func (j *routeJob) export() error {
	if j.out == "" {
		return nil
	}
	files, notes, err := Export(j.out, j.rehearsal.State())
	j.result.Files, j.result.Notes = append(j.result.Files, files...), append(j.result.Notes, notes...)
	return err
}

// NoSwitch is the note on a fabric of two hosts.
const NoSwitch = "there is no switch to route"
