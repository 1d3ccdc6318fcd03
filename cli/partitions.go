package cli

import (
	"log/slog"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type partitionFlags struct {
	Partitions string `placeholder:"FILE" predictor:"file" help:"OpenSM's partitions.conf, or none. Unset, they stay."`
}

func (f partitionFlags) addPartitions(config *events.Config, logger *slog.Logger) (err error) {
	if f.Partitions == none {
		config.Partitions = projector.OpenPartitions()
	} else if f.Partitions != "" {
		var warnings []string
		config.Partitions, warnings, err = formats.LoadPartitions(f.Partitions)
		for _, warning := range warnings {
			logger.Warn(warning)
		}
	}
	return err
}

type partitionsCommand struct {
	Node string `arg:"" optional:"" predictor:"node" help:"List the partitions of this node's ports."`
	File string `placeholder:"FILE" predictor:"file" help:"Show what this partitions.conf would give, and change nothing."`
	atFlag
}

func (p partitionsCommand) Run(c *call) error {
	var trial events.Config
	if err := (partitionFlags{p.File}).addPartitions(&trial, c.logger()); err != nil {
		return err
	}
	state, err := c.stateAt(p.At)
	if err != nil {
		return err
	}
	if p.File != "" {
		state.Config.Partitions = trial.Partitions
	} else if state.Config.Observe {
		c.logger().Warn("these are the configured partitions; the manager that is observed may have written others")
	}
	if p.Node == "" {
		return c.show(rosterList(projector.PortsByPartition(state)))
	}
	node, err := state.Topology.Find(p.Node)
	if err != nil {
		return err
	}
	list, rosters := membershipList{}, projector.PortsByPartition(state)
	for port := range node.Addressed() {
		for _, r := range rosters {
			if full := slices.Contains(r.Full, port.PortID); full || slices.Contains(r.Limited, port.PortID) {
				list = append(list, membership{port.Port, port.GUID, r.Name, r.Key, full})
			}
		}
	}
	return c.show(list)
}

type rosterList []projector.PartitionPorts

func (list rosterList) write(s *sheet) {
	s.line("PARTITION", "KEY", "FULL", "LIMITED", "ABSENT", "GROUPS")
	var absent []string
	for _, r := range list {
		name := fabric.Printable(r.Name)
		s.line(name, r.Key.String(), count(len(r.Full)), count(len(r.Limited)), count(len(r.Absent)), count(len(r.Groups)))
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

type membership struct {
	Port events.Port `json:"port"`
	GUID events.GUID `json:"guid"`
	Name string      `json:"name"`
	Key  events.PKey `json:"key"`
	Full bool        `json:"full"`
}

type membershipList []membership

func (list membershipList) write(s *sheet) {
	s.line("PORT", "GUID", "PARTITION", "KEY", "MEMBERSHIP")
	for _, m := range list {
		how := "limited"
		if m.Full {
			how = "full"
		}
		s.line(number(m.Port), m.GUID.String(), fabric.Printable(m.Name), m.Key.String(), how)
	}
}
