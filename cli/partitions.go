package cli

import (
	"errors"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

type partitionsCommand struct {
	Node string `arg:"" optional:"" predictor:"node" help:"List the partitions of this node's ports."`
	File string `placeholder:"FILE" predictor:"file" help:"Show what this partitions.conf would give, and change nothing."`
	Conf bool   `help:"Print them as a partitions.conf."`
	atFlag
	csvFlag
}

func (p partitionsCommand) Run(c *call) error {
	request := api.PartitionsRequest{At: p.At.point()}
	if p.File != "" {
		var trial events.Config
		if err := (partitionFlags{p.File}).addPartitions(&trial, c.logger()); err != nil {
			return err
		}
		request.Trial = new(append([]events.Partition{}, trial.Partitions...))
	}
	if p.Conf {
		return p.printConf(c, request)
	}
	if p.Node == "" {
		list, err := api.Partitions.Call(c.ctx, c.client, request)
		if err != nil {
			return err
		}
		return c.list(p.csvFlag, partitionList(list))
	}
	list, err := api.Memberships.Call(c.ctx, c.client, api.MembershipsRequest{PartitionsRequest: request, Node: p.Node})
	if err != nil {
		return err
	}
	return c.list(p.csvFlag, membershipList(list))
}

func (p partitionsCommand) printConf(c *call, request api.PartitionsRequest) error {
	if p.Node != "" || p.CSV {
		return errors.New("--conf prints all partitions, and goes with no node and no --csv")
	}
	file, err := api.PartitionsConf.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	if c.JSON {
		return printLine(c.out, file)
	}
	_, err = escaper{c.out}.Write([]byte(file.Text))
	return err
}

type partitionList []projector.PartitionPorts

func (list partitionList) write(s *sheet) {
	s.line("PARTITION", "PKEY", "FULL", "LIMITED", "ABSENT", "GROUPS")
	var absent []string
	for _, r := range list {
		name := fabric.Printable(r.Name)
		full, limited := count(len(r.Full)), count(len(r.Limited))
		s.line(name, r.Key.String(), full, limited, count(len(r.Absent)), count(len(r.Groups)))
		for _, guid := range r.Absent {
			absent = append(absent, guid.String()+" of "+name)
		}
	}
	if len(absent) > 0 {
		s.line()
		s.rows(listed("absent", firstFew(absent))...)
	}
}

// firstFew shortens a list for people. JSON has all of it.
func firstFew(lines []string) []string {
	const few = 8
	if len(lines) <= few+1 {
		return lines
	}
	return append(lines[:few:few], "and "+count(len(lines)-few)+" more; --json has all")
}

type membershipList []api.Membership

func (list membershipList) write(s *sheet) {
	s.line("PORT", "GUID", "PARTITION", "PKEY", "MEMBERSHIP")
	for _, m := range list {
		how := "limited"
		if m.Full {
			how = "full"
		}
		s.line(number(m.Port), m.GUID.String(), fabric.Printable(m.Name), m.PKey.String(), how)
	}
}
