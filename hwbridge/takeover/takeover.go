// Package takeover sees to it that becoming master changes no setting unasked. It reads the partitions, LMC and
// subnet prefix that running ports have, and says which configuration keeps them. It writes nothing.
package takeover

import (
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// Advice tells an operator what to do about partitions that cannot be kept.
const Advice = "give --partitions FILE, or --partitions none to let all ports talk to each other"

// LeftOut says which of the settings that ports hold were not given at this start. A takeover keeps the fabric's.
type LeftOut struct{ Partitions, LMC, Prefix bool }

// Config is what a Takeover is given.
type Config struct {
	MADs    *madclient.Client
	Subnet  *subnet.Subnet
	State   *projector.State
	Logger  *slog.Logger
	Now     func() time.Time
	LeftOut LeftOut
}

// A Takeover lasts as long as the process, which may become master many times.
type Takeover struct {
	Config
	// Late means that this start no longer makes us master: we have stood by, or have run the fabric already.
	// The fabric's settings then win over those that were given.
	Late bool

	checked    bool // the first discovery is over
	compared   int  // the generation of the subnet whose settings have been compared with the log's
	broadcasts broadcasts
}

// New returns a Takeover that has checked nothing.
func New(config Config) *Takeover { return &Takeover{Config: config} }

// Check follows the first discovery, before any election, and is given the ports of the other SMs. It refuses a
// fabric whose partitions we should keep and cannot. Later there may be nobody else to manage it, so then we keep
// what is certain.
func (t *Takeover) Check(sms []*subnet.Port) error {
	if t.checked {
		return nil
	}
	defer func() { t.checked = true }()
	running := t.runningPorts()
	if !t.ranUnderAnother(running) {
		return nil
	}
	err := t.ReadBroadcasts(sms)
	if err != nil || !t.leftOut().Partitions {
		return err
	}
	_, problems, err := t.fabricPartitions(running)
	if err != nil || len(problems) == 0 {
		return err
	}
	return fmt.Errorf("the fabric's partitions cannot be kept, so nothing was written: %s, as at %s; %s",
		problems[0].Why, problems[0].Port.Name(), Advice)
}

// MayRefuse says whether Check may yet fail.
func (t *Takeover) MayRefuse() bool {
	own := t.Subnet.Origin.Info
	return !t.checked && t.leftOut().Partitions && own.State > mad.Init && own.MasterSMLID != own.LID
}

// Keep follows each sweep of a master, and is given the nodes that it touched. It returns the configuration that
// keeps the fabric's settings, if the log has another. It waits for the first running ports, since an SM often
// starts before its link does.
func (t *Takeover) Keep(touched iter.Seq[*subnet.Node]) (*events.Config, error) {
	foreign := len(t.State.Config.Partitions) == 0 && t.hasForeignPorts(touched)
	if t.compared == t.Subnet.Generation && !foreign {
		return nil, nil
	}
	running := t.runningPorts()
	if len(running) == 0 {
		return nil, nil
	}
	t.compared = t.Subnet.Generation
	if t.Late && !foreign && !t.ranUnderAnother(running) {
		return nil, nil
	}
	config, problems, err := t.FabricConfig()
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		t.Logger.Warn("some ports keep only the partitions that are certain; "+Advice,
			"why", problems[0].Why, "first", problems[0].Port.Name(), "ports", len(problems))
	}
	differing := Differences(t.State.Config, config)
	if len(differing) == 0 {
		return nil, nil
	}
	t.Logger.Warn("keeping the fabric's settings, which differ from this manager's", "settings", differing)
	return &config, nil
}

// Differences names the flags of the settings in which a configuration from FabricConfig differs from ours.
func Differences(ours, kept events.Config) (flags []string) {
	if !reflect.DeepEqual(ours.Partitions, kept.Partitions) {
		flags = append(flags, "partitions")
	}
	if ours.LMC != kept.LMC {
		flags = append(flags, "lmc")
	}
	if ours.Prefix != kept.Prefix {
		flags = append(flags, "subnet-prefix")
	}
	return flags
}

// FabricConfig returns the log's configuration, with the settings that were left out as running ports have them.
func (t *Takeover) FabricConfig() (config events.Config, problems []Problem, err error) {
	config = t.State.Config
	running := t.runningPorts()
	out, foreign := t.leftOut(), t.ranUnderAnother(running)
	if out.Partitions && foreign || len(config.Partitions) == 0 {
		config.Partitions, problems, err = t.fabricPartitions(running)
	}
	lmcs, prefixes := map[uint8]int{}, map[events.Prefix]int{}
	for _, p := range running {
		prefixes[p.Info.GIDPrefix]++
		if !p.Node.IsSwitch() {
			lmcs[p.Info.LMC]++
		}
	}
	if out.LMC && foreign {
		config.LMC = subnet.Majority(lmcs, config.LMC)
	}
	if out.Prefix && foreign && config.Prefix != 0 { // with none, discovery finds it
		config.Prefix = subnet.Majority(prefixes, config.Prefix)
	}
	return config, problems, err
}

// leftOut returns the settings that are taken from the fabric.
func (t *Takeover) leftOut() LeftOut {
	if t.Late {
		return LeftOut{Partitions: true, LMC: true, Prefix: true}
	}
	out := t.LeftOut
	out.Partitions = out.Partitions || len(t.State.Config.Partitions) == 0
	return out
}

func (t *Takeover) runningPorts() []*subnet.Port { return t.Subnet.Ports((*subnet.Port).Running) }

// hasForeignPorts says whether nodes have running ports to which no plan has given a LID.
func (t *Takeover) hasForeignPorts(nodes iter.Seq[*subnet.Node]) bool {
	for n := range nodes {
		for p := range n.AllPorts {
			if p.Running() && t.State.LIDs[p.ID()].LID == 0 {
				return true
			}
		}
	}
	return false
}

// ranUnderAnother says whether most ports were last set up by an SM that does not write to this log.
func (t *Takeover) ranUnderAnother(running []*subnet.Port) bool {
	smLID, ours := t.State.LIDs[t.State.Topology.Origin].LID, 0
	for _, p := range running {
		if p.Info.LID == t.State.LIDs[p.ID()].LID && p.Info.MasterSMLID == smLID {
			ours++
		}
	}
	return 2*ours < len(running)
}
