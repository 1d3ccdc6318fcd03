package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/history/archive"
)

type importCommand struct {
	Files []string `arg:"" name:"file" predictor:"file" help:"Folders or files of dumps, dated by header, by name, or as FILE@TIME. NAME.lfts holds the LFTs of NAME.topo."`
	nameFlags
}

type snapshotList []archive.Snapshot

func (i importCommand) Run(c *call) error {
	if c.NATS != "" {
		return errors.New("import fills a data directory: give --data, not --nats")
	}
	snapshots, err := archive.Find(i.Files, time.Now())
	if err != nil {
		return err
	}
	if err := importInto(c, c.Data, snapshots, i.nameFlags); err != nil {
		return err
	}
	c.client.BuildCache(c.ctx)
	return c.show(snapshotList(snapshots))
}

func importInto(c *call, data embedded.Dir, snapshots []archive.Snapshot, flags nameFlags) error {
	names, err := flags.names()
	if err != nil {
		return err
	}
	progress := api.Progress(c.ctx)
	return data.Compose(c.ctx, cmp.Or(c.Fabric, events.DefaultFabric), func(log *stream.Log) error {
		reading := func(next archive.Snapshot) { progress("reading " + next.Topology) }
		return archive.Write(c.ctx, log, snapshots, names, reading)
	})
}

func (list snapshotList) write(s *sheet) {
	s.line("TIME", "TOPOLOGY", "LFTS")
	for _, snapshot := range list {
		s.line(localTime(snapshot.Time), snapshot.Topology, dash(snapshot.Tables))
	}
}
