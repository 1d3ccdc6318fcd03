package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/server"
)

type reloadCommand struct {
	DryRun    bool   `help:"Show the difference, and change nothing."`
	Overwrite bool   `help:"Let the files undo what partition commands did, and what a takeover kept."`
	Why       string `help:"The reason, for the log."`
}

func (r reloadCommand) Run(c *call) error {
	request := api.ReloadRequest{DryRun: r.DryRun, Overwrite: r.Overwrite, User: operator(), Why: r.Why}
	result, err := api.Reload.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	return printOutcome(c, reloadReport(result), result.Outcome)
}

type reloadReport api.ReloadResult

func (r reloadReport) rows() []row {
	rows := []row{{"changes", "nothing"}, {"needs a restart", strings.Join(r.Restart, ", ")}}
	if len(r.Changed) > 0 {
		rows[0].value = strings.Join(r.Changed, ", ") + recordedBy(r.Asked)
	}
	if p := r.Routes; p != nil {
		const format = "%s of the LFTs; %s move, and %s stop for a moment"
		routes := fmt.Sprintf(format, counted(p.Entries, "entry", "entries"), pairs(p.Moved), count(p.Interrupted))
		rows, r.Notes = append(rows, row{"routes", routes}), append(r.Notes, p.Notes...)
	}
	return append(rows, outcomeRows(r.Outcome)...)
}

// readAgain returns the options that a start with the same command line would have now.
func readAgain(args []string, logger *slog.Logger) (server.Options, error) {
	var root commands
	line, err := root.parser(kong.Writers(io.Discard, io.Discard)).Parse(args)
	if err == nil {
		err = root.Serve.check(&call{globals: root.globals})
	}
	if err != nil {
		return server.Options{}, root.file.Explain(err)
	}
	root.Serve.Topology = "" // only a first start reads it
	options, err := root.Serve.options(logger)
	if err != nil {
		return options, root.file.Explain(err)
	}
	options.Reload.Fixed = fixedSettings(line, options)
	return options, nil
}

// fixedSettings returns, by flag, a digest of each setting that only a start applies. That of a file has its content.
func fixedSettings(line *kong.Context, options server.Options) map[string]string {
	digests := map[string]string{}
	for _, flag := range line.Flags() {
		if server.InLog(flag.Name) || flag.Tag.Get("setting") == "-" {
			continue
		}
		value := fmt.Sprint(flag.Target.Interface())
		switch {
		case flag.Name == "keys": // the rest of an opensm.conf may change
			value = fmt.Sprintf("%#v", options.Bridge.Keys)
		case flag.PlaceHolder == "FILE" && namesFile(value):
			content, _ := os.ReadFile(value) // whoever needs the file says why it cannot be read
			value = string(content)
		}
		digests[flag.Name] = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
	}
	return digests
}
