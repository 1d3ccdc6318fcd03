package cli

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type partitionFlags struct {
	Partitions string `placeholder:"FILE" help:"OpenSM's partitions.conf. Without it, all ports are full members of the default partition."`
}

func (f partitionFlags) addPartitions(config *events.Config) (err error) {
	if f.Partitions != "" {
		config.Partitions, err = formats.LoadPartitions(f.Partitions)
	}
	return err
}
