package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

type pathCommand struct {
	From string `arg:"" predictor:"node" help:"A name, GUID or LID. A host's name stands for all its adapters."`
	To   string `arg:"" predictor:"node" help:"Another."`
	atFlag
}

type pathReport struct {
	asOf
	Paths []history.Path `json:"paths"` // each is followed by its way back
}

func (p pathCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		state, err := s.fabricAt(p.At)
		if err != nil {
			return err
		}
		from, err := s.addressed(state, p.From)
		if err != nil {
			return err
		}
		to, err := s.addressed(state, p.To)
		if err != nil {
			return err
		}
		r := pathReport{asOfState(state), history.Paths(state, from, to)}
		if len(r.Paths) == 0 {
			return errors.New("both ends are the same port")
		}
		if err := c.show(r); err != nil || !slices.ContainsFunc(r.Paths, func(p history.Path) bool { return !p.Arrives }) {
			return err
		}
		return fault{errors.New("packets did not arrive")}
	})
}

// addressed finds a node's ports in a state, or else among the nodes of other times.
func (s *source) addressed(state *projector.State, node string) ([]history.NamedEnd, error) {
	ends, missing := history.Addressed(state.Topology, node)
	if missing == nil {
		return ends, nil
	}
	known, err := s.known()
	if err != nil {
		return nil, err
	}
	if ends, err = history.Addressed(known, node); err != nil {
		return nil, missing
	}
	return ends, nil
}

func (r pathReport) write(s *sheet) {
	s.line("as of " + r.asOf.String())
	for _, path := range r.Paths {
		s.line()
		s.line(fmt.Sprintf("%s to %s, on level %d", withLID(path.From, path.FromLID), withLID(path.To, path.ToLID), path.Level))
		for _, hop := range path.Hops {
			out := "out " + number(hop.Out)
			if hop.Out == events.NoRoute {
				out = "no route"
			}
			s.line("", hop.Name, "LID "+number(hop.LID), "in "+number(hop.In), out)
		}
		if !path.Arrives {
			s.line("  BROKEN: " + path.Broke)
		}
	}
}

func withLID(end history.NamedEnd, lid events.LID) string {
	if lid == 0 {
		return end.String()
	}
	return fmt.Sprintf("%v (LID %d)", end, lid)
}
