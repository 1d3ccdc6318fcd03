package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

type roceFlows struct {
	Job      events.Name `arg:"" optional:"" help:"Only this job's. If it has ended, as they last were."`
	From     string      `placeholder:"HOST" help:"Only those that this host sends."`
	Mooncake bool        `help:"Print the ports as Mooncake's environment variable. The flows must all be between the same two hosts."`
	atFlag
	csvFlag
}

type flowList []ethernet.Entry

func (f roceFlows) Run(c *call) error {
	request := api.FlowsRequest{Job: f.Job, From: f.From, At: f.At.point()}
	request.Ended = !c.JSON && !f.CSV && !f.Mooncake // a program would take its ports for live ones
	flows, err := api.RoCEFlows.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	if f.Mooncake {
		return printMooncake(c, flows)
	}
	return c.list(f.csvFlag, flowList(flows))
}

func (flows flowList) write(s *sheet) {
	s.ifEmpty("No flows.")
	s.line("JOB", "USER", "FROM", "TO", "PORT", "FLOW LABEL", "UPLINK", "THEN", "IN USE")
	s.spare("FLOW LABEL", "USER", "THEN")
	var connections, tall, offPlan bool
	for _, flow := range flows {
		uplink, then, _ := strings.Cut(plannedPath(flow), " ")
		if flow.Unplanned != "" || flow.Uplink.Link == "" {
			uplink, then = plannedPath(flow), ""
		}
		port, label := number(flow.Port), fmt.Sprint(flow.FlowLabel)
		if flow.Port == 0 {
			port, label = "-", "-"
		}
		from, to := flow.Hosts()
		user := dash(fabric.Printable(flow.User))
		s.line(flow.Job.String(), user, from, to, port, label, uplink, dash(then), inUse(flow))
		connections, offPlan = connections || flow.Connection.Host != "", offPlan || flow.OffPlan()
		tall = tall || strings.Contains(then, " ")
	}
	if !connections {
		s.drop("USER")
	}
	if !connections && !tall {
		s.drop("THEN")
	}
	if !connections && !offPlan {
		s.drop("IN USE")
	}
}

func plannedPath(flow ethernet.Entry) string {
	switch {
	case flow.Unplanned != "":
		return "by chance: " + string(flow.Unplanned)
	case flow.Uplink.Link == "":
		return "none: one leaf"
	}
	return cmp.Or(fabric.Printable(string(flow.Path)), flow.Uplink.String())
}

func inUse(flow ethernet.Entry) string {
	used := flow.InUse
	switch {
	case used.Port == 0 && flow.Connection.Host != "":
		return "not confirmed"
	case used.Port == 0:
		return "-"
	case used.Port == flow.Port && used.Path == flow.Path:
		return "as planned"
	}
	text := "port " + number(used.Port)
	if used.Path != "" {
		text += " by " + fabric.Printable(string(used.Path))
	}
	if used.Unknown == events.NoPath {
		text += ", cut off"
	} else if used.Unknown != "" {
		text += ", not measured: " + string(used.Unknown)
	}
	return text
}

// Mooncake has one list for all its peers, and gives each peer's n-th queue pair the n-th port.
func printMooncake(c *call, flows flowList) error {
	const variable = "MC_MLX5_QP_UDP_SPORTS"
	flows = slices.DeleteFunc(flows, func(flow ethernet.Entry) bool { return flow.Port == 0 })
	ofOtherPair := func(flow ethernet.Entry) bool { return flow.Pair != flows[0].Pair }
	if len(flows) == 0 || slices.ContainsFunc(flows, ofOtherPair) {
		return errors.New("one list of ports fits only one pair of hosts: " +
			"give a job and --from, for a host that sends to one other")
	}
	var ports []string
	for _, flow := range flows {
		ports = append(ports, fmt.Sprint(flow.Port))
	}
	if c.JSON {
		return printLine(c.out, map[string]string{variable: strings.Join(ports, ",")})
	}
	_, err := fmt.Fprintf(c.out, "%s=%s\n", variable, strings.Join(ports, ","))
	return err
}
