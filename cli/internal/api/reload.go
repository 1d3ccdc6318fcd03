package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Reload has the manager read its configuration again, and the files that it names, and applies the difference.
var Reload = command("reload", reload)

// ReloadRequest says who asks and why, for the log.
type ReloadRequest struct {
	DryRun    bool   `json:"dry_run,omitzero"`
	Overwrite bool   `json:"overwrite,omitzero"` // the files also win over commands, and over what a takeover kept
	User      string `json:"user,omitzero"`
	Why       string `json:"why,omitzero"`
}

// ReloadResult is the answer of Reload. Settings are named as their flags are.
type ReloadResult struct {
	Changed []string        `json:"changed"`
	Restart []string        `json:"needs_restart"`    // settings that differ too, and stay as they are until then
	Routes  *whatif.Preview `json:"routes,omitempty"` // if a setting changed on which routes or VLs depend
	Outcome
}

// A Reading is what a manager's files say now.
type Reading struct {
	Config                  events.Config // the log's, with the settings that change
	Changed, Restart, Notes []string

	// Accept makes these the manager's own settings. Unless they were applied, they wait for it to become master.
	Accept func(applied bool)
}

// unrouted are the settings that no route, LID or VL depends on.
var unrouted = []string{"partitions", "node-name-map", "plan"}

func reload(ctx context.Context, s *Service, r ReloadRequest) (ReloadResult, error) {
	result, plans, err := appendReload(ctx, s, r)
	for errors.Is(err, errVoidReload) {
		result, plans, err = appendReload(ctx, s, r)
	}
	if err != nil || result.Asked == 0 || !plans {
		return result, err
	}
	return result, result.await(ctx, s.Manager)
}

// appendReload also says whether a plan follows.
func appendReload(ctx context.Context, s *Service, r ReloadRequest) (result ReloadResult, plans bool, _ error) {
	s.Manager.partitions.Lock()
	defer s.Manager.partitions.Unlock()
	state, err := s.Projection.At(ctx, projector.When{})
	if err != nil {
		return result, false, err
	}
	read, err := s.Manager.Reread(&state.Intent, r.Overwrite)
	if err != nil {
		return result, false, fmt.Errorf("nothing is changed: %w", err)
	}
	standby := state.Master != 0 && !state.Config.Observe
	if standby {
		read.Config, read.Changed, read.Notes = state.Config, nil, append(read.Notes, StandbyReload)
	}
	if state.Config.Observe {
		read.Notes = append(read.Notes, "this manager only observes: it records its settings, and no device gets them")
	}
	plans, read.Config.Basis = requireMaster(state) == nil, state.Seq
	result, err = previewReload(ctx, s, state, read, plans)
	if err != nil {
		return result, false, fmt.Errorf("nothing is changed: %w", err)
	}
	if r.DryRun {
		return result, false, nil
	}
	if len(read.Changed) > 0 {
		read.Config.Reload = &events.Reload{Changed: read.Changed, User: r.User, Why: r.Why}
		result.Asked, err = appendConfig(ctx, s.Manager, &read.Config)
	}
	if err == nil {
		read.Accept(!standby)
	}
	return result, plans, err
}

var errVoidReload = errors.New("a takeover has kept some of the fabric's settings meanwhile")

func appendConfig(ctx context.Context, m *Manager, config *events.Config) (events.Seq, error) {
	seq, err := m.Append(ctx, config)
	if err != nil {
		return 0, err
	}
	var void bool
	err = m.Projection.Read(ctx, projector.When{Seq: seq}, func(s *projector.State) { void = s.LastConfig() != seq })
	if void {
		return 0, errVoidReload
	}
	return seq, err
}

// StandbyReload is what a standby says of its reload.
const StandbyReload = "this manager is a standby: it has read its files, and changes nothing in the fabric"

// previewReload uses up the state.
func previewReload(
	ctx context.Context, s *Service, state *projector.State, read Reading, plans bool,
) (r ReloadResult, err error) {
	r.Changed, r.Restart = append([]string{}, read.Changed...), append([]string{}, read.Restart...)
	after := projector.WithConfig(state, read.Config)
	r.Notes = append(append([]string{}, read.Notes...), projector.Overrides(&after.Intent)...)
	r.Repartition, err = whatif.RepartitionOf(state, after)
	err = cmp.Or(state.PartitionEdits.Conflict(&read.Config), err, qos.CheckChange(state, after))
	routed := slices.ContainsFunc(read.Changed, func(flag string) bool { return !slices.Contains(unrouted, flag) })
	if err != nil || !routed || !plans {
		return r, err
	}
	end, err := s.beginPreview(ctx)
	if err != nil {
		return r, err
	}
	defer end()
	preview, err := whatif.PreviewFor(nil, state, &read.Config, func() error { return s.yield(ctx) })
	r.Routes = &preview
	return r, err
}
