package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

type roceFlows struct {
	Job      events.Name `arg:"" optional:"" help:"Only this job's."`
	From     string      `placeholder:"HOST" help:"Only those that this host sends."`
	Mooncake bool        `help:"Print the ports as Mooncake's environment variable. The flows must all be between the same two hosts."`
	atFlag
}

type flowList []ethernet.Entry

func (f roceFlows) Run(c *call) error {
	return c.reading(func(s *source) error {
		state, err := s.state(f.At.When)
		if err != nil {
			return err
		}
		flows, err := f.pick(state.Ethernet)
		if err != nil {
			return err
		}
		if f.Mooncake {
			return c.printMooncake(flows)
		}
		return c.show(flows)
	})
}

func (f roceFlows) pick(state *ethernet.State) (_ flowList, err error) {
	if f.Job != "" && state.Jobs[f.Job] == nil {
		return nil, fmt.Errorf("no job is called %q: `fabricctl roce flows` lists them", string(f.Job))
	}
	var from netip.Addr
	if f.From != "" {
		from, err = state.Address(f.From)
	}
	return state.List(f.Job, from), err
}

func (flows flowList) write(s *sheet) {
	if len(flows) == 0 {
		s.line("No flows.")
		return
	}
	s.line("JOB", "FROM", "TO", "PORT", "FLOW LABEL", "UPLINK")
	for _, flow := range flows {
		way := "none: one leaf"
		if flow.Unplanned != "" {
			way = "by chance: " + string(flow.Unplanned)
		} else if flow.Uplink.Link != "" {
			way = flow.Uplink.String()
		}
		from, to := hostsOf(flow)
		s.line(flow.Job.String(), from, to, number(flow.Port), fmt.Sprint(flow.FlowLabel), way)
	}
}

func hostsOf(flow ethernet.Entry) (from, to string) {
	return cmp.Or(flow.FromHost.String(), flow.From.String()), cmp.Or(flow.ToHost.String(), flow.To.String())
}

// Mooncake has one list for all its peers, and gives each peer's n-th queue pair the n-th port.
func (c *call) printMooncake(flows flowList) error {
	const variable = "MC_MLX5_QP_UDP_SPORTS"
	if len(flows) == 0 || slices.ContainsFunc(flows, func(flow ethernet.Entry) bool { return flow.Pair != flows[0].Pair }) {
		return errors.New("one list of ports fits only one pair of hosts: give a job and --from, for a host that sends to one other")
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
