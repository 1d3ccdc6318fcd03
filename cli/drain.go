package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/user"

	"github.com/fabricctl/fabricctl/cli/internal/api"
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

type drainCommand struct {
	placeFlags
	Force bool `help:"Record it even if some host has no other way, or pairs must stop for a moment."`
}

func (d drainCommand) Run(c *call) error {
	r, err := api.Drain.Call(c.ctx, c.client, api.DrainRequest{PlaceRequest: d.request(), Force: d.Force})
	if err != nil {
		return err
	}
	err = cmp.Or(c.print(drainReport(r)), api.RequireConverged(r.Status))
	if err != nil || r.Carried == 0 {
		return err
	}
	const inUse = "the drain is recorded, but %s of hosts still use %s, and pulling it would cut them off"
	return api.Fault(fmt.Errorf(inUse, pairs(r.Carried), r.Place))
}

type undrainCommand struct{ placeFlags }

func (u undrainCommand) Run(c *call) error {
	r, err := api.Undrain.Call(c.ctx, c.client, u.request())
	if err != nil {
		return err
	}
	return cmp.Or(c.print(drainReport(r)), api.RequireConverged(r.Status))
}

type drainReport api.DrainResult

func (r drainReport) rows() []row {
	verb := "undrained"
	if r.Drained {
		verb = "drained"
	}
	rows := []row{
		{verb, fmt.Sprintf("%s, by event %d", r.Place, r.Asked)},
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
