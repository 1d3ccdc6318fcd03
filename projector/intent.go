package projector

import (
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Intent is what operators asked for.
type Intent struct {
	Config  events.Config
	Drained map[events.PortID]events.Seq // by which request

	Accepted Acceptances
}

// Partitions returns those that are in force.
func (i *Intent) Partitions() []events.Partition {
	if len(i.Config.Partitions) > 0 {
		return i.Config.Partitions
	}
	return OpenPartitions()
}

// configure takes new settings, and returns a reason for each part of them that changed.
func (i *Intent) configure(now *events.Config) Reasons {
	was := i.Config
	i.Config = *now
	raised := Configured
	sameLists := slices.Equal(was.Roots, now.Roots) && slices.Equal(was.Compute, now.Compute) &&
		slices.Equal(was.IO, now.IO)
	if was.Engine != now.Engine || was.Lanes != now.Lanes || !sameLists {
		raised |= RoutingSettings
	}
	if was.LMC != now.LMC || was.Prefix != now.Prefix || !slices.Equal(was.LIDs, now.LIDs) {
		raised |= AddressSettings
	}
	if !reflect.DeepEqual(was.Partitions, now.Partitions) {
		raised |= PartitionSettings
	}
	if !slices.Equal(was.Names, now.Names) {
		raised |= NameSettings
	}
	if was.Flaps != now.Flaps {
		raised |= FlapSettings
	}
	if !QoSOf(was).Equal(QoSOf(*now)) {
		raised |= QoSSettings
	}
	return raised
}
