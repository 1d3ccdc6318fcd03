package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

type pathCommand struct {
	From string `arg:"" predictor:"node" help:"A name, GUID or LID. A host's name stands for all its adapters."`
	To   string `arg:"" predictor:"node" help:"Another."`
	atFlag
}

type pathReport struct {
	asOf
	Paths []history.Path   `json:"paths"`           // each is followed by its way back
	Flows []ethernet.Route `json:"flows,omitempty"` // on Ethernet
}

func (p pathCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		r, err := p.trace(s)
		if err != nil {
			return err
		}
		broken := slices.ContainsFunc(r.Paths, func(p history.Path) bool { return !p.Arrives && !p.Unknown }) ||
			slices.ContainsFunc(r.Flows, func(flow ethernet.Route) bool { return flow.Way.Broke != "" })
		switch err := c.show(r); {
		case err != nil:
			return err
		case broken:
			return fault{errors.New("packets did not arrive")}
		case slices.ContainsFunc(r.Paths, func(p history.Path) bool { return p.Unknown }):
			return fault{errors.New("it is not known whether packets arrived")}
		}
		return nil
	})
}

// trace looks on both fabrics, since a host may have the same name on each.
func (p pathCommand) trace(s *source) (r pathReport, err error) {
	state, err := s.state(p.At.When)
	if err != nil {
		return r, err
	}
	r = pathReport{asOf: asOfState(state), Paths: []history.Path{}}
	flows, noFlows := p.flows(state.Ethernet)
	paths, noPaths := p.paths(s, state)
	r.Flows, r.Paths = flows, append(r.Paths, paths...)
	if noFlows == nil || noPaths == nil {
		return r, nil
	}
	if _, address, _ := state.Ethernet.Directory().Find(p.From); !state.Ethernet.Empty() && (address.IsValid() || state.LastObservation() == 0) {
		return r, noFlows
	}
	return r, noPaths
}

func (p pathCommand) paths(s *source, state *projector.State) ([]history.Path, error) {
	if state.LastObservation() == 0 {
		return nil, errUnread
	}
	from, err := s.addressed(state, p.From)
	if err != nil {
		return nil, err
	}
	to, err := s.addressed(state, p.To)
	if err != nil {
		return nil, err
	}
	if paths := history.Paths(state, from, to); len(paths) > 0 {
		return paths, nil
	}
	return nil, errors.New("both ends are the same port")
}

// addressed finds a node's ports in a state, or else among the nodes of other times.
func (s *source) addressed(state *projector.State, node string) ([]history.NamedPort, error) {
	ends, missing := history.Addressed(state.LastKnown(), node)
	if missing == nil {
		return ends, nil
	}
	known, err := s.known()
	if err != nil {
		return nil, err
	}
	ends, err = history.Addressed(known, node)
	if err != nil {
		return nil, missing
	}
	return ends, nil
}

func (r pathReport) write(s *sheet) {
	s.line("as of " + r.asOf.String())
	for _, path := range r.Paths {
		s.line()
		s.line(fmt.Sprintf("%s to %s, on level %d", withLID(path.From, path.FromLID), withLID(path.To, path.ToLID), path.SL))
		for _, hop := range path.Hops {
			out := "out " + number(hop.Out)
			if hop.Out == events.NoRoute {
				out = "no route"
			}
			s.line("", hop.Name, "LID "+number(hop.LID), "in "+number(hop.In), out)
		}
		if path.Unknown {
			s.line("  UNKNOWN: out of the manager's sight; this is the path when it was last seen")
		} else if !path.Arrives {
			s.line("  BROKEN: " + path.Broke)
		}
	}
	for _, route := range r.Flows {
		writeRoute(s, route)
	}
}

func withLID(end history.NamedPort, lid events.LID) string {
	if lid == 0 {
		return end.String()
	}
	return fmt.Sprintf("%v (LID %d)", end, lid)
}
