// Package cli is the commands of fabricctl. It parses their flags and prints their results: internal/api has what
// they do, and internal/server the daemon.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
	"github.com/fabricctl/fabricctl/router"
)

type globals struct {
	JSON   bool          `setting:"-" help:"Print results, and the server's log, as JSON."`
	Data   embedded.Dir  `placeholder:"DIR" predictor:"file" env:"FABRICCTL_DATA" default:"${data}" help:"The data directory (default ${data})."`
	NATS   string        `placeholder:"URL" help:"The NATS server with the log, if not the data directory's own."`
	Fabric events.Fabric `placeholder:"NAME" help:"The fabric's name in subjects (default: the data directory's, or \"default\")."`
	accessFlags
}

// A call is what a command runs with.
type call struct {
	globals
	ctx      context.Context
	out, log io.Writer
	client   *client.Client
	hangups  chan os.Signal // for serve
}

func newCall(ctx context.Context, flags globals, stdout, stderr io.Writer) *call {
	c := &call{globals: flags, out: stdout, log: stderr}
	c.ctx = api.WithNotices(ctx, func(line string) { fmt.Fprintln(stderr, line) })
	target := client.Target{Data: c.Data, NATS: c.NATS, Fabric: c.Fabric}
	target.Credentials = client.Credentials(c.accessFlags)
	c.client = &client.Client{Target: target, Logger: c.logger()}
	return c
}

// Exit statuses.
const (
	fine      = 0
	faulty    = 1 // the fabric or the log
	wrongCall = 2 // or its input
	// What a shell reports of any program whose reader has left, as head does.
	closedPipe = 128 + int(syscall.SIGPIPE)
)

// Main runs a command, and returns its exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var root commands
	stderr = escaper{stderr}
	helped := false
	parser := root.parser(kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }))
	complete(ctx, parser)
	if helped {
		return fine
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	chosen, err := parser.Parse(args)
	if helped {
		return fine
	}
	if err != nil {
		if !errors.As(err, new(badConfig)) {
			err = fmt.Errorf("%w (see --help)", root.file.Explain(err))
		}
		fmt.Fprintf(stderr, "fabricctl: %v\n", err)
		return wrongCall
	}
	c := newCall(ctx, root.globals, stdout, stderr)
	stop := c.handleSignals(chosen.Selected().Target.Addr().Interface())
	defer stop()
	err = c.client.Salvage(func() error { return chosen.Run(c) })
	if err == nil {
		return fine
	}
	if errors.Is(err, syscall.EPIPE) && errors.As(err, new(*fs.PathError)) { // of a file, and not of a connection
		return closedPipe
	}
	if c.ctx.Err() != nil {
		err = api.Fault(errors.New("interrupted"))
	}
	fmt.Fprintf(stderr, "fabricctl: %v\n", root.file.Explain(err))
	if failure, is := errors.AsType[notRun](err); is {
		return failure.status
	}
	if api.IsFault(err) {
		return faulty
	}
	return wrongCall
}

func (root *commands) parser(options ...kong.Option) *kong.Kong {
	return kong.Must(root, append(options,
		kong.Name("fabricctl"),
		kong.Description("An event-sourced InfiniBand subnet manager. To try it: fabricctl serve --sim"),
		kong.Vars{"data": string(defaultData()), "config": machineConfig, "version": "fabricctl " + version()},
		kong.Vars{"engines": strings.Join(router.Engines.Names(), ","), "socket": preload.DefaultSocket},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.PostBuild(addExamples),
	)...)
}

func defaultData() embedded.Dir {
	home, _ := os.UserHomeDir() // with no home, the working directory serves
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state"))
	return embedded.Dir(filepath.Join(state, "fabricctl"))
}

// untilStopped makes a signal the proper end of a command that would go on for ever.
func (c *call) untilStopped(err error) error {
	if c.ctx.Err() != nil {
		return nil
	}
	return err
}
