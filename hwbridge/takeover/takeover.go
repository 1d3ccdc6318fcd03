// Package takeover sees to it that becoming master changes no setting unasked. It reads the partitions, LMC and
// subnet prefix that running ports have, and says which configuration keeps them. It writes nothing.
package takeover

import (
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// Advice tells an operator what to do about partitions that cannot be kept.
const Advice = "give --partitions FILE, or --partitions none to let all ports talk to each other"

// GroupAdvice tells an operator what to do about broadcast groups that cannot be learnt.
const GroupAdvice = "give --partitions FILE, with the master's partitions.conf"

// LeftOut says which of the settings that ports hold were not given at this start. A takeover keeps the fabric's.
type LeftOut struct{ Partitions, LMC, Prefix, QoS bool }

// Config is what a Takeover is given.
type Config struct {
	MADs    *madclient.Client
	Subnet  *subnet.Subnet
	State   *projector.State
	Logger  *slog.Logger
	Now     func() time.Time
	LeftOut LeftOut
	SAKey   mad.Key
}

// A Takeover lasts as long as the process, which may become master many times.
type Takeover struct {
	Config
	// Late means that this process has been a standby or the master already. Becoming master is then a failover
	// and not the operator's wish, so the fabric's settings win over those that were given.
	Late bool
	// Found is what FabricConfig last read of another master's QoS.
	Found FoundQoS

	checked        bool // the first discovery is over
	compared       int  // the generation of the subnet whose settings have been compared with the log's
	comparedBefore int  // the latest Keep
	declining      bool // to take over from the running master, since broadcast groups would change
	broadcasts     broadcasts
	arrivals       arrivals
}

// New returns a Takeover that has checked nothing.
func New(config Config) *Takeover {
	return &Takeover{Config: config, broadcasts: newBroadcasts()}
}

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
	partitions, problems, err := t.fabricPartitions(running)
	t.declining = len(t.GroupsAtRisk(partitions)) > 0
	if err != nil || len(problems) == 0 {
		return err
	}
	return fmt.Errorf("the fabric's partitions cannot be kept, so nothing was written: %s, as at %s; %s",
		problems[0].Why, problems[0].Port.Name(), Advice)
}

// CheckGroups follows each election after a discovery, and is given the port of the other master, if one runs.
// While that has broadcast groups which we cannot learn, a start that outranks it fails, and a standby takes no
// handover. With no master, hosts need us more than they need the same groups.
func (t *Takeover) CheckGroups(master *subnet.Port) error {
	running := t.runningPorts()
	if master == nil || !t.ranUnderAnother(running) {
		t.declining = false
		return nil
	}
	err := t.ReadBroadcasts([]*subnet.Port{master})
	if err != nil || !t.LeftOut.Partitions {
		return err
	}
	partitions, _, err := t.fabricPartitions(running)
	if err != nil {
		return err
	}
	atRisk := t.GroupsAtRisk(partitions)
	t.declining = len(atRisk) > 0
	if t.declining && !t.Late {
		return fmt.Errorf("the master's SA does not show this port the IPoIB broadcast groups of %v, "+
			"and a takeover could change them, so nothing was written; %s", atRisk, GroupAdvice)
	}
	if t.declining {
		t.Logger.Warn("this standby takes over only if the master fails, since it cannot learn the IPoIB "+
			"broadcast groups of some partitions; "+GroupAdvice, "partitions", atRisk)
	}
	return nil
}

// MayRefuse says whether a running master must not hand over to us: a check has failed, or yet may.
func (t *Takeover) MayRefuse() bool {
	own := t.Subnet.Origin.Info
	unread := own.State == mad.Unchanged
	mayHaveRun := unread || own.State > mad.Init && own.MasterSMLID != own.LID
	return t.declining || !t.checked && t.leftOut().Partitions && mayHaveRun
}

// Keep follows each sweep of a master, and is given the nodes that it touched. It returns the configuration that
// keeps the fabric's settings, if the log has another.
func (t *Takeover) Keep(touched iter.Seq[*subnet.Node]) (*events.Config, error) {
	basis := t.State.Seq
	t.comparedBefore, t.arrivals.latest = t.compared, nil
	config, err := t.keepRunning(touched)
	if err != nil {
		return nil, err
	}
	config.Partitions, err = t.Admit(config.Partitions, t.newPorts(touched))
	if err != nil {
		return nil, err
	}
	differing := Differences(t.State.Config, config)
	if len(differing) == 0 {
		return nil, nil
	}
	t.Logger.Warn("keeping the fabric's settings, which differ from this manager's", "settings", differing)
	unknown := t.UnknownGroups(config.Partitions)
	if len(unknown) > 0 {
		t.Logger.Warn("no master told of the IPoIB broadcast groups of some partitions, so each gets one with the "+
			"default Q_Key, MTU and rate; "+GroupAdvice, "partitions", unknown)
	}
	config.Basis = basis
	return &config, nil
}

// Retract forgets what the latest Keep has dealt with, since its configuration was void.
func (t *Takeover) Retract() {
	t.compared = t.comparedBefore
	for _, guid := range t.arrivals.latest {
		delete(t.arrivals.seen, guid)
	}
}

// keepRunning returns the log's configuration, or the FabricConfig if that is due. It waits for the first running
// ports, since an SM often starts before its link does.
func (t *Takeover) keepRunning(touched iter.Seq[*subnet.Node]) (events.Config, error) {
	foreign := !t.State.GivesPartitions() && t.hasForeignPorts(touched)
	if t.compared == t.Subnet.Generation && !foreign {
		return t.State.Config, nil
	}
	running := t.runningPorts()
	if len(running) == 0 {
		return t.State.Config, nil
	}
	t.compared = t.Subnet.Generation
	anothers := t.ranUnderAnother(running)
	if t.Late && !foreign && !anothers {
		return t.State.Config, nil
	}
	config, problems, err := t.FabricConfig()
	if err != nil {
		return config, err
	}
	if len(problems) > 0 {
		t.Logger.Warn("some ports keep only the partitions that are certain; "+Advice,
			"why", problems[0].Why, "first", problems[0].Port.Name(), "ports", len(problems))
	}
	if odd := t.Found.OddPorts(); len(odd) > 0 && config.QoS.Kept {
		t.Logger.Warn("ports of one kind hold different SL2VL or VLArb tables: all get the commonest", "first", odd[0])
	}
	if t.leftOut().Partitions && anothers {
		t.arrivals.agreed = config.Partitions
		for _, p := range running {
			t.arrivals.first(t.Subnet, p)
		}
	}
	if anothers && len(config.Partitions) == 0 && len(t.UnknownGroups(t.State.Partitions())) > 0 {
		t.Logger.Warn("no master told of the default partition's IPoIB broadcast group, so it has the default "+
			"Q_Key, MTU and rate; if it had others, "+GroupAdvice, "partition", events.DefaultPartition)
	}
	return config, nil
}

// Differences names the flags of the settings in which a configuration from FabricConfig differs from ours.
func Differences(ours, kept events.Config) (flags []string) {
	if kept.Overwrites || !reflect.DeepEqual(ours.Partitions, kept.Partitions) {
		flags = append(flags, "partitions")
	}
	if ours.LMC != kept.LMC {
		flags = append(flags, "lmc")
	}
	if ours.Prefix != kept.Prefix {
		flags = append(flags, "subnet-prefix")
	}
	if !reflect.DeepEqual(ours.QoS, kept.QoS) {
		flags = append(flags, "qos")
	}
	return flags
}

// FabricConfig returns the log's configuration, with the settings that were left out as running ports have them.
func (t *Takeover) FabricConfig() (config events.Config, problems []Problem, err error) {
	config = t.State.Config
	running := t.runningPorts()
	out, foreign := t.leftOut(), t.ranUnderAnother(running)
	var found []events.Partition
	if out.Partitions && foreign || !t.State.GivesPartitions() {
		found, problems, err = t.fabricPartitions(running)
	}
	if found != nil { // another master has changed them since our commands
		config.Partitions, config.Overwrites = found, len(t.State.PartitionEdits) > 0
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
	if foreign && err == nil {
		config, err = keepQoS(t, config, running)
	}
	return config, problems, err
}

// TakeFoundQoS says once whether a takeover has found the configured QoS in the ports.
func (t *Takeover) TakeFoundQoS() bool {
	found := t.Found
	t.Found = nil
	return found.Is(projector.QoSOf(t.State.Config))
}

// leftOut returns the settings that are taken from the fabric.
func (t *Takeover) leftOut() LeftOut {
	if t.Late {
		return LeftOut{Partitions: true, LMC: true, Prefix: true, QoS: true}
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

// RanUnderAnother says whether most ports were last set up by an SM that does not write to this log.
func (t *Takeover) RanUnderAnother() bool { return t.ranUnderAnother(t.runningPorts()) }

func (t *Takeover) ranUnderAnother(running []*subnet.Port) bool {
	ours := 0
	for _, p := range running {
		if t.wasOurs(p) {
			ours++
		}
	}
	return 2*ours < len(running)
}

func (t *Takeover) wasOurs(p *subnet.Port) bool {
	return p.Info.LID == t.State.LIDs[p.ID()].LID && slices.Contains(t.State.SMLIDs, p.Info.MasterSMLID)
}
