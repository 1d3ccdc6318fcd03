package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	completer "github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/fabricctl/fabricctl/events/embedded"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}. For bash, put 'source <(fabricctl completion bash)' in ~/.bashrc."`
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
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]completer.Predictor{
		"file": completer.PredictFiles("*"),
		"node": completer.PredictFunc(func(completer.Args) []string { return nodeWords(ctx, strings.Fields(os.Getenv("COMP_LINE"))) }),
	}))
}

// nodeWords returns the names of a running server's nodes. A device chooses its own name, so only those are
// offered that a shell takes as one plain word.
func nodeWords(ctx context.Context, line []string) (words []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	c := &call{globals{Data: cmp.Or(embedded.Dir(os.Getenv("FABRICCTL_DATA")), defaultData())}, ctx, io.Discard, io.Discard}
	if at := slices.Index(line, "--data"); at >= 0 && at+1 < len(line) {
		c.Data = embedded.Dir(line[at+1])
	}
	server, err := c.connect(embedded.Reader)
	if err != nil {
		return nil
	}
	defer server.close()
	known, err := server.known()
	if err != nil {
		return nil
	}
	for _, node := range known.Nodes {
		if word, _, _ := strings.Cut(node.Name(), " "); plainWord.MatchString(word) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}
