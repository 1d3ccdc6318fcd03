package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
)

type partitionCommands struct {
	Add    partitionAdd    `cmd:"" help:"Put hosts into a partition, and create it if it is new."`
	Remove partitionRemove `cmd:"" help:"Take hosts out of a partition, or remove all of it."`
}

type editFlags struct {
	DryRun bool   `help:"Show what would change, and change nothing."`
	Why    string `help:"The reason, for the log."`
}

func (f editFlags) request(name string, hosts []string) api.PartitionRequest {
	return api.PartitionRequest{
		Name: name, Hosts: strings.Join(hosts, ","), DryRun: f.DryRun, User: operator(), Why: f.Why,
	}
}

type partitionAdd struct {
	Name  string   `arg:"" help:"The partition's name."`
	Hosts []string `arg:"" sep:"none" predictor:"node" help:"Names, Slurm lists or GUIDs, or ALL_CAS for all hosts."`

	PKey    *events.PKey    `name:"pkey" placeholder:"KEY" help:"Its PKey, such as 0x10 (default: the highest that no port has had)."`
	Limited bool            `help:"Make them limited members, which reach only full ones."`
	IPoIB   bool            `name:"ipoib" default:"true" negatable:"" help:"Give a new partition IPoIB's broadcast group, as is the default."`
	MTU     uint16          `name:"mtu" placeholder:"BYTES" help:"That group's MTU (default 2048)."`
	Rate    events.RateCode `placeholder:"CODE" help:"Its rate, as in partitions.conf (default 3, for 10 Gb/s)."`
	editFlags
}

func (p partitionAdd) Run(c *call) error {
	request := api.AddRequest{
		PartitionRequest: p.request(p.Name, p.Hosts), Limited: p.Limited, NoIPoIB: !p.IPoIB, MTU: p.MTU, Rate: p.Rate,
	}
	if p.PKey != nil {
		request.PKey = *p.PKey | events.Full // so that 0 is refused, and not taken for none
	}
	r, err := api.AddToPartition.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	return printOutcome(c, partitionReport(r), r.Outcome)
}

type partitionRemove struct {
	Name  string   `arg:"" help:"The partition's name, or its PKey."`
	Hosts []string `arg:"" optional:"" sep:"none" predictor:"node" help:"Names, Slurm lists or GUIDs. Without any, the whole partition goes."`
	Force bool     `help:"Do it even if the partition is at index 0, to which another PKey must then move."`
	editFlags
}

func (p partitionRemove) Run(c *call) error {
	if slices.Contains(p.Hosts, "") { // as from a variable that is not set
		return errors.New("the list of hosts is empty; leave it out to remove the whole partition")
	}
	request := p.request(p.Name, p.Hosts)
	request.Force = p.Force
	r, err := api.RemoveFromPartition.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	return printOutcome(c, partitionReport(r), r.Outcome)
}

// printOutcome prints a report, and then fails if the devices do not have all that was recorded.
func printOutcome(c *call, r report, o api.Outcome) error {
	err := c.print(r)
	if o.Status != nil {
		err = cmp.Or(err, api.RequireConverged(*o.Status))
	}
	if err == nil && len(o.Lacking) > 0 {
		return api.Fault(errors.New("it is recorded, but not all in force yet; " + strings.Join(o.Lacking, "; ")))
	}
	return err
}

type partitionReport api.PartitionResult

func (r partitionReport) rows() []row {
	head := []row{{"changes", fmt.Sprintf("%s=%v%s", fabric.Printable(r.Name), r.PKey, recordedBy(r.Asked))}}
	if len(r.Partitions) == 0 {
		head = append(head, row{"hosts", "stay as they are"})
	}
	return append(head, outcomeRows(r.Outcome)...)
}

func recordedBy(asked events.Seq) string {
	if asked == 0 {
		return " (a dry run)"
	}
	return ", by event " + number(asked)
}

func outcomeRows(o api.Outcome) (rows []row) {
	for _, p := range o.Partitions {
		var lines []string
		add := func(applies bool, line string) {
			if applies {
				lines = append(lines, line)
			}
		}
		add(p.Created, fmt.Sprintf("is new, with the PKey %v", p.Key))
		add(p.Removed, "is removed")
		add(len(p.Full) > 0, "gets the full members "+slurm.Hostlist(p.Full))
		add(len(p.Limited) > 0, "gets the limited members "+slurm.Hostlist(p.Limited))
		add(len(p.Left) > 0, "loses "+slurm.Hostlist(p.Left))
		rows = append(rows, listed(fabric.Printable(p.Name), lines)...)
	}
	rows = append(rows, row{"absent", slurm.Hostlist(o.Absent)}, row{"lose a peer", slurm.Hostlist(o.LosePeers)})
	rows = append(rows, row{"new index 0", slurm.Hostlist(o.MovedPKeys)})
	return append(rows, listed("notes", o.Notes)...)
}
