package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
)

type roceAdd struct {
	Job         events.Name `arg:"" help:"A name for the job. Its flows replace any that the name had."`
	Ring        string      `placeholder:"HOSTS" help:"Each host sends to the next. HOSTS are names or addresses, listed as for Slurm: gpu[01-32]."`
	AllToAll    string      `placeholder:"HOSTS" help:"Each host sends to every other."`
	Flow        []string    `placeholder:"FROM,TO" sep:"none" help:"One host sends to another. May be repeated."`
	Connections int         `default:"1" help:"Queue pairs for each pair of hosts."`
}

func (a roceAdd) Run(c *call) error {
	if a.Connections < 1 {
		return errors.New("--connections takes 1 or more")
	}
	request := roce.Request{Job: a.Job, User: operator(), Ring: a.Ring, AllToAll: a.AllToAll}
	request.Connections = a.Connections
	for _, flow := range a.Flow {
		from, to, paired := strings.Cut(flow, ",")
		if !paired {
			return fmt.Errorf("--flow takes FROM,TO, not %.70q", flow)
		}
		request.Flows = append(request.Flows, roce.HostPair{From: strings.TrimSpace(from), To: strings.TrimSpace(to)})
	}
	return steer(c, api.RoCEAdd, request)
}

type roceEnd struct {
	Job events.Name `arg:"" help:"The job's name."`
}

func (e roceEnd) Run(c *call) error {
	return steer(c, api.RoCEEnd, api.EndRequest{Job: e.Job, User: operator()})
}

type roceForget struct {
	Names []string `arg:"" help:"Stop their bridges first, or they will report again."`
}

func (f roceForget) Run(c *call) error { return steer(c, api.RoCEForget, api.ForgetRequest(f)) }

func steer[Request any](c *call, method api.Method[Request, api.SteerResult], request Request) error {
	r, err := method.Call(c.ctx, c.client, request)
	if errors.Is(err, nats.ErrMaxPayload) {
		return errors.New("the request is larger than NATS takes: " +
			"give a ring or an all-to-all, or divide the flows among several jobs")
	}
	if err != nil {
		return err
	}
	return c.print(steerReport(r))
}

type steerReport api.SteerResult

func (r steerReport) rows() []row { return ethernetRows(&r.Ethernet) }

var unplannedBecause = map[events.Unplanned]string{
	events.NoLeaf:      "an address is on no known switch, or on several",
	events.NoSample:    "a switch's hash is not known for their addresses",
	events.StaleSample: "a switch has lost a link since it was measured",
	events.NoPath:      "no measured port leads to the far leaf",
	events.NoAnswer:    "a switch's bridge did not answer",
	events.Unasked:     "the program set its own label, or got no answer in time",
}

func ethernetRows(s *ethernet.Status) []row {
	if s == nil {
		return nil
	}
	switches, cables := counted(s.Switches, "switch", "switches"), counted(s.Cables, "cable", "cables")
	devices := row{"ethernet", switches + ", " + cables + ", " + counted(s.Hosts, "named host", "named hosts")}
	rows := slices.Concat([]row{devices}, listed("cables down", s.Down), listed("not measured", s.Blind))
	rows = append(rows, row{"flows", count(s.Flows) + " in " + counted(s.Jobs, "job", "jobs")})
	busiest := counted(s.Busiest, "planned flow", "planned flows")
	if s.Connections > 0 {
		open := count(s.Connections) + " of those flows"
		if s.OffPlan > 0 {
			open += fmt.Sprintf("; %s not as planned: see `fabricctl roce flows`", count(s.OffPlan))
		}
		rows, busiest = append(rows, row{"connections", open}), counted(s.Busiest, "flow", "flows")
	}
	if s.Busiest > 0 {
		rows = append(rows, row{"busiest link", busiest})
	}
	if s.Moved > 0 {
		rows = append(rows, row{"last change", counted(s.Moved, "flow", "flows") + " got another port"})
	}
	for _, why := range slices.Sorted(maps.Keys(s.Unplanned)) {
		flows := counted(s.Unplanned[why], "flow has", "flows have") + " a port by mix, or an earlier one: "
		if s.Connections > 0 {
			flows = counted(s.Unplanned[why], "flow has", "flows have") + " no planned port: "
		}
		rows = append(rows, row{"left to chance", flows + unplannedBecause[why]})
	}
	if s.Undelivered > 0 {
		ports := counted(s.Undelivered, "port is", "ports are")
		rows = append(rows, row{"undelivered", ports + " not yet in the hosts' files"})
	}
	return rows
}
