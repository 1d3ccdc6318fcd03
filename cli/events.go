package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

// streamFlags pick what events and watch print.
type streamFlags struct {
	Kind []string `help:"Only these kinds, such as observed.traps, or decided for all that begin so."`
	Node []string `predictor:"node" help:"Only what concerns these nodes."`
	periodFlags
}

var stages = []string{"observed", "asked", "decided", "applied"}

func (f streamFlags) checkKinds() error {
	for _, kind := range f.Kind {
		probe := events.Event{Header: events.Header{Kind: events.Kind(kind)}, Data: []byte("{}")}
		probe.Decode()
		if probe.Body == nil && !slices.Contains(stages, kind) {
			return fmt.Errorf("there is no kind %q: give one of %s, or a whole kind such as %s",
				kind, strings.Join(stages, ", "), events.KindTraps)
		}
	}
	return nil
}

func (f streamFlags) admits(event events.Event) bool {
	stage, _, _ := strings.Cut(string(event.Kind), ".")
	ofKind := f.Kind == nil || slices.Contains(f.Kind, stage) || slices.Contains(f.Kind, string(event.Kind))
	return ofKind && !f.Since.Follows(event)
}

// open returns the log, and the nodes that --node stands for.
func (f streamFlags) open(c *call) (source *client.Source, nodes api.NodesResult, err error) {
	if err := f.checkKinds(); err != nil {
		return nil, nodes, err
	}
	source, err = c.client.Read(c.ctx)
	if err != nil || len(f.Node) == 0 {
		return source, nodes, err
	}
	nodes, err = api.Nodes.Call(c.ctx, source, api.NodesRequest{Names: f.Node})
	if err != nil {
		source.Close()
	}
	return source, nodes, err
}

type eventsCommand struct {
	Follow bool       `short:"f" help:"Wait for more."`
	After  events.Seq `placeholder:"SEQ" help:"Begin behind this event: give the last one seen to resume."`
	streamFlags
}

func (e eventsCommand) Run(c *call) error {
	source, nodes, err := e.open(c)
	if err != nil {
		return err
	}
	defer source.Close()
	before, err := source.Before(c.ctx, e.Since.When)
	if err != nil {
		return err
	}
	wanted := client.Range{After: max(before, e.After), Until: e.Until.When, Follow: e.Follow}
	return c.client.Each(c.ctx, source, wanted, func(event events.Event) error {
		if nodes.GUIDs != nil && !history.Mentions(event, nodes.GUIDs, nodes.Devices) || !e.admits(event) {
			return nil
		}
		event.Time = event.Time.Local()
		return printLine(c.out, event)
	})
}
