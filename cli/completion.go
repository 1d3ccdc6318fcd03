package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	completer "github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/embedded"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. For bash, put 'source <(fabricctl completion bash)' in ~/.bashrc."`
}

// Each shell is told to ask the program itself, with the line so far in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C fabricctl fabricctl",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit && complete -o default -C fabricctl fabricctl",
	"fish": "complete -c fabricctl -a '(env COMP_LINE=(commandline -cp) fabricctl)'",
}

type completionScript struct {
	Script string `json:"script"`
}

func (o completionCommand) Run(c *call) error {
	return c.show(completionScript{completionScripts[o.Shell]})
}

func (r completionScript) write(s *sheet) { s.line(r.Script) }

// complete answers a shell, and makes the parser exit, if that is who calls.
func complete(ctx context.Context, parser *kong.Kong) {
	nodes := func(completer.Args) []string { return nodeWords(ctx, strings.Fields(os.Getenv("COMP_LINE"))) }
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]completer.Predictor{
		"file": completer.PredictFiles("*"),
		"node": completer.PredictFunc(nodes),
	}))
}

// nodeWords returns the names of a running server's nodes. A device chooses its own name, so only those are
// offered that a shell takes as one plain word.
func nodeWords(ctx context.Context, line []string) (words []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	args := []string{"status"} // any command that finds the server
	for at, word := range line {
		flag, _, joined := strings.Cut(word, "=")
		if flag != "--data" && flag != "--config" {
			continue
		}
		args = append(args, word)
		if !joined && at+1 < len(line) {
			args = append(args, line[at+1])
		}
	}
	var root commands
	if _, err := root.parser().Parse(args); err != nil {
		return nil
	}
	c := newCall(ctx, root.globals, io.Discard, io.Discard)
	source, err := c.client.Connect(ctx, embedded.Reader)
	if err != nil {
		return nil
	}
	defer source.Close()
	names, _ := api.Names.Call(ctx, source, api.AtRequest{}) // a shell has no use for an error
	for _, name := range names {
		word, _, _ := strings.Cut(name, " ")
		if plainWord.MatchString(word) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}
