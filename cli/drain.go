package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/user"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type placeFlags struct {
	Place string `arg:"" predictor:"node" help:"NODE:PORT for one cable, or NODE for all that it has."`
	Why   string `help:"The reason, for the log."`
}

func (f placeFlags) request() api.PlaceRequest {
	return api.PlaceRequest{Place: f.Place, User: operator(), Why: f.Why}
}

// operator names the person at the keyboard, also behind sudo.
func operator() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return fmt.Sprint("user ", os.Getuid())
}

type previewFlag struct {
	DryRun bool `help:"Only say what it would do."`
}

func previewRows(p *whatif.Preview) []row {
	rows := []row{
		{"would move", pairs(p.Moved) + " of hosts, in " + counted(p.Waves, "wave", "waves")},
		{"would stop", pairs(p.Interrupted) + " for a moment"},
		{"busiest link", fmt.Sprintf("%s before, %s after", pairs(p.LoadBefore), count(p.LoadAfter))},
	}
	return append(append(rows, listed("notes", p.Notes)...), row{"outcome", "this is a preview"})
}

type placesFlags struct {
	Places []string `arg:"" name:"place" sep:"none" predictor:"node" help:"NODE:PORT for one cable, or NODE for all that it has. Several make one plan."`
	Why    string   `help:"The reason, for the log."`
	previewFlag
}

func (f placesFlags) request() api.UndrainRequest {
	first := api.PlaceRequest{Place: f.Places[0], User: operator(), Why: f.Why}
	return api.UndrainRequest{PlaceRequest: first, Places: f.Places[1:]}
}

type drainCommand struct {
	placesFlags
	Force bool `help:"Record it even if some host has no other way, or pairs must stop for a moment."`
}

func (d drainCommand) Run(c *call) error {
	method := api.Drain
	if d.DryRun {
		method = api.PreviewDrain
	}
	r, err := method.Call(c.ctx, c.client, api.DrainRequest{UndrainRequest: d.request(), Force: d.Force})
	if err != nil {
		return err
	}
	err = cmp.Or(c.print(drainReport(r)), api.RequireConverged(r.Status))
	if err != nil || r.Carried == 0 || d.DryRun {
		return err
	}
	const inUse = "the drain is recorded, but %s of hosts still use %s, and pulling it would cut them off"
	return api.Fault(fmt.Errorf(inUse, pairs(r.Carried), r.Place))
}

type undrainCommand struct{ placesFlags }

func (u undrainCommand) Run(c *call) error {
	method := api.Undrain
	if u.DryRun {
		method = api.PreviewUndrain
	}
	r, err := method.Call(c.ctx, c.client, u.request())
	if err != nil {
		return err
	}
	return cmp.Or(c.print(drainReport(r)), api.RequireConverged(r.Status))
}

type drainReport api.DrainResult

func (r drainReport) rows() []row {
	verb := "undrain"
	if r.Drained {
		verb = "drain"
	}
	if r.Preview != nil {
		rows := []row{{"would " + verb, r.Place}, {"would carry", pairs(r.Carried) + " of hosts"}}
		return append(rows, previewRows(r.Preview)...)
	}
	rows := []row{
		{verb + "ed", fmt.Sprintf("%s, by event %d", r.Place, r.Asked)},
		{"carries", pairs(r.Carried) + " of hosts"},
		{"still drained", api.Some(r.Remaining)},
	}
	return append(rows, listed("notes", r.Status.Notes)...)
}

type releaseCommand struct{ placeFlags }

func (r releaseCommand) Run(c *call) error {
	result, err := api.Release.Call(c.ctx, c.client, r.request())
	if err != nil {
		return err
	}
	return cmp.Or(c.print(releaseReport(result)), api.RequireConverged(result.Status))
}

type releaseReport api.ReleaseResult

func (r releaseReport) rows() []row {
	return append(listed("released", r.Released), row{"by event", number(r.Asked)})
}
