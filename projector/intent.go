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

	PartitionEdits PartitionEdits
	pkeys          *PKeys // of the partitions in force; nil unless GivesPartitions
}

// Partitions returns those that are in force.
func (i *Intent) Partitions() []events.Partition {
	switch {
	case i.pkeys != nil:
		return i.pkeys.partitions
	case len(i.Config.Partitions) > 0:
		return i.PartitionEdits.applyTo(i.Config.Partitions)
	}
	return i.PartitionEdits.applyTo(OpenPartitions())
}

// GivesPartitions says whether a file, a takeover or a command has said anything of them.
func (i *Intent) GivesPartitions() bool { return len(i.Config.Partitions)+len(i.PartitionEdits) > 0 }

// IsVoidConfig says whether settings were made from others than the latest, and so would undo those.
func IsVoidConfig(s *State, config *events.Config) bool {
	return config.Basis != 0 && config.Basis < s.LastConfig()
}

// configure takes new settings, and returns a reason for each part of them that changed.
func (i *Intent) configure(now *events.Config) Reasons {
	was, partitions := i.Config, i.Partitions()
	i.Config, i.PartitionEdits = *now, i.PartitionEdits.under(now)
	i.Config.Reload, i.Config.Overwrites, i.Config.Basis = nil, false, 0 // they are of this event alone
	indexPartitions(i)
	raised := Configured
	sameLists := slices.Equal(was.Roots, now.Roots) && slices.Equal(was.Compute, now.Compute) &&
		slices.Equal(was.IO, now.IO)
	if was.Engine != now.Engine || was.Lanes != now.Lanes || !sameLists {
		raised |= RoutingSettings
	}
	if was.LMC != now.LMC || was.Prefix != now.Prefix || !slices.Equal(was.LIDs, now.LIDs) {
		raised |= AddressSettings
	}
	if !reflect.DeepEqual(was.Partitions, now.Partitions) || !reflect.DeepEqual(partitions, i.Partitions()) {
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
