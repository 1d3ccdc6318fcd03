package cli

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

type pathCommand struct {
	From      string      `arg:"" predictor:"node" help:"A name, GUID or LID. A host's name stands for all its adapters."`
	To        string      `arg:"" predictor:"node" help:"Another."`
	PKey      string      `name:"pkey" placeholder:"PARTITION" help:"The partition that the hosts use, by name or PKey. It may decide the SL."`
	ServiceID string      `name:"service-id" placeholder:"ID" help:"The ServiceID that they ask for. It may decide the SL."`
	Job       events.Name `help:"Only the flows of this RoCE job. If it has ended, as they last were."`
	atFlag
}

type pathReport api.PathResult

func (p pathCommand) Run(c *call) error {
	request := api.PathRequest{From: p.From, To: p.To, At: p.At.point(), PKey: p.PKey, ServiceID: p.ServiceID}
	request.Job = p.Job
	r, err := api.Path.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	r.Time = r.Time.Local()
	if err := c.show(pathReport(r)); err != nil {
		return err
	}
	broken := slices.ContainsFunc(r.Paths, func(p history.Path) bool { return !p.Arrives && !p.Unknown }) ||
		slices.ContainsFunc(r.Flows, func(flow ethernet.Route) bool { return flow.Way.Broke != "" })
	switch {
	case broken:
		return api.Fault(errors.New("packets did not arrive"))
	case slices.ContainsFunc(r.Paths, func(p history.Path) bool { return p.Unknown }):
		return api.Fault(errors.New("it is not known whether packets arrived"))
	}
	return nil
}

func (r pathReport) write(s *sheet) {
	s.line("as of " + asOf(r.AsOf))
	for _, path := range r.Paths {
		s.line()
		from, to := withLID(path.From, path.FromLID), withLID(path.To, path.ToLID)
		head := fmt.Sprintf("%s to %s, on SL %d", from, to, path.SL)
		if path.Class != "" {
			head += " (" + path.Class + ")"
		}
		if path.VL != nil {
			head += ", sent on VL " + number(*path.VL)
		}
		s.line(head)
		for _, hop := range path.Hops {
			out := "out " + number(hop.Out)
			if hop.Out == events.NoRoute {
				out = "no route"
			}
			cells := []string{"", hop.Name, "LID " + number(hop.LID), "in " + number(hop.In), out}
			if hop.VL != nil {
				cells = append(cells, "VL "+number(*hop.VL))
			}
			s.line(cells...)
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

func withLID(port history.NamedPort, lid events.LID) string {
	if lid == 0 {
		return port.String()
	}
	return fmt.Sprintf("%v (LID %d)", port, lid)
}

func withAddress(host events.Name, address netip.Addr) string {
	if host == "" {
		return address.String()
	}
	return fmt.Sprintf("%v (%v)", host, address)
}

func writeRoute(s *sheet, route ethernet.Route) {
	from, to := route.Hosts()
	which := fmt.Sprintf("flow %d", route.Flow)
	if route.Connection.Host != "" {
		from, to = withAddress(route.FromHost, route.From), withAddress(route.ToHost, route.To)
		which = "a connection"
	}
	s.line()
	s.line(fmt.Sprintf("%s to %s, %s of job %v, from UDP port %d", from, to, which, route.Job, route.Way.Port))
	for _, hop := range route.Way.Hops {
		s.line("", hop.Switch.String(), "in "+dash(hop.In.String()), "out "+dash(hop.Out.String()))
	}
	if route.OffPlan() {
		s.line(fmt.Sprintf("  planned: port %d, by %s", route.Port, plannedPath(route.Entry)))
	}
	if route.Way.Broke != "" {
		s.line("  BROKEN: " + route.Way.Broke)
	}
	if route.Way.Unknown != "" {
		s.line("  unknown: " + route.Way.Unknown)
	}
}
