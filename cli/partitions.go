package cli

import "github.com/fabricctl/fabricctl/events"

type partitionFlags struct {
	Partitions string `placeholder:"FILE" help:"OpenSM's partitions.conf. Without it, all ports are full members of the default partition."`
}

func (f partitionFlags) addPartitions(config *events.Config) error { return nil }
