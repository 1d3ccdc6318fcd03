package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
)

type replaceCommand struct {
	Old    string `arg:"" predictor:"node" help:"The switch or adapter that leaves, or has left."`
	New    string `arg:"" predictor:"node" help:"The one that takes its place: its node GUID, or its name once it is there."`
	Why    string `help:"The reason, for the log."`
	Cancel bool   `help:"Withdraw a replacement that still waits for the new node."`
	Force  bool   `help:"Go on even if pairs must stop for a moment."`
	previewFlag
}

func (r replaceCommand) Run(c *call) error {
	method := api.Replace
	if r.DryRun {
		method = api.PreviewReplace
	}
	request := api.ReplaceRequest{Old: r.Old, New: r.New, Cancel: r.Cancel, Force: r.Force}
	request.User, request.Why = operator(), r.Why
	result, err := method.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	err = c.print(replaceReport(result))
	if result.Status == nil {
		return err
	}
	return cmp.Or(err, api.RequireConverged(*result.Status))
}

type replaceReport api.ReplaceResult

func (r replaceReport) rows() []row {
	rows := []row{{"old", fmt.Sprintf("%s (%v)", r.Old.Name, r.Old.Node)}, {"new", r.New.Node.String()}}
	if !r.Cancelled {
		var gets []string
		for _, lid := range r.LIDs {
			gets = append(gets, "LID "+number(lid))
		}
		for _, name := range r.Partitions {
			gets = append(gets, "partition "+name)
		}
		if r.Drained {
			gets = append(gets, "drains")
		}
		rows = append(rows, row{"inherits", strings.Join(gets, ", ") + ", routes and history"})
	}
	outcome := "replaced"
	switch {
	case r.Preview != nil:
		return append(rows, previewRows(r.Preview)...)
	case r.Cancelled:
		outcome = "cancelled"
	case r.Waits:
		outcome = "waits for the new node"
	}
	return append(rows, row{"outcome", fmt.Sprintf("%s, by event %d", outcome, r.Asked)})
}
