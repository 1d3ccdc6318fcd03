package hwbridge

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// LeftOut says which of the settings that ports hold were not given at this start. A takeover keeps the fabric's.
type LeftOut struct{ Partitions, LMC, Prefix bool }

// A takeover is what the bridge remembers so that becoming master changes no setting unasked.
type takeover struct {
	checked   bool // the first discovery is over
	late      bool // this start no longer makes us master: we have stood by, or have run the fabric already
	announced bool // OnMaster was called

	inherited  *view // in which the settings of running ports have been looked at
	broadcasts broadcasts
}

// checkTakeover follows the first discovery, before any election. It refuses a fabric whose partitions we should
// keep and cannot. Later there may be nobody else to manage it, so then we keep what is certain.
func (b *Bridge) checkTakeover() error {
	if b.takeover.checked || b.Observe {
		return nil
	}
	defer func() { b.takeover.checked = true }()
	running := b.runningPorts()
	if !b.ranUnderAnother(running) {
		return nil
	}
	if err := b.learnBroadcasts(); err != nil || !b.leftOut().Partitions {
		return err
	}
	_, doubts, err := b.fabricPartitions(running)
	if err != nil || len(doubts) == 0 {
		return err
	}
	return fmt.Errorf("the fabric's partitions cannot be kept, so nothing was written: %s, as at %s; %s",
		doubts[0].why, doubts[0].port.name(), givePartitions)
}

// mayYetRefuse says whether we must look inactive, since OpenSM hands over even to a manager that is discovering.
func (b *Bridge) mayYetRefuse() bool {
	own := b.view.origin.info
	return !b.takeover.checked && b.leftOut().Partitions && own.State > mad.Init && own.MasterSMLID != own.LID
}

const givePartitions = "give --partitions FILE, or --partitions none to let all ports talk to each other"

// settleSettings ends each survey. A new master records the settings that it will run with, before any plan.
func (s *survey) settleSettings() error {
	t := &s.takeover
	if s.role == mad.Standby && (s.rival == nil || s.heard[s.rival.guid].Priority >= s.Priority) {
		t.late = true
	}
	if !s.rules() {
		return nil
	}
	if !t.announced && s.OnMaster != nil {
		var recorded events.Seq
		late := t.late
		err := s.attend(func() (err error) {
			recorded, err = s.OnMaster(late)
			return err
		})
		if err != nil {
			return err
		}
		if err := s.catchUp(recorded); err != nil {
			return err
		}
		t.announced = true
	}
	return s.keepFabricSettings()
}

// keepFabricSettings waits for the first sight of running ports, since a manager often starts before its link does.
func (s *survey) keepFabricSettings() error {
	strangers := len(s.State.Config.Partitions) == 0 && s.foundStrangers()
	if s.takeover.inherited == s.view && !strangers {
		return nil
	}
	running := s.runningPorts()
	if len(running) == 0 {
		return nil
	}
	s.takeover.inherited = s.view
	if s.takeover.late && !strangers && !s.ranUnderAnother(running) {
		return nil
	}
	config, doubts, err := s.fabricConfig(running)
	if err != nil {
		return err
	}
	if len(doubts) > 0 {
		s.Logger.Warn("some ports keep only the partitions that are certain; "+givePartitions,
			"why", doubts[0].why, "first", doubts[0].port.name(), "ports", len(doubts))
	}
	differing := differingSettings(s.State.Config, config)
	if len(differing) == 0 {
		return nil
	}
	s.Logger.Warn("keeping the fabric's settings, which differ from this manager's", "settings", differing)
	defer s.sa.answerWith(s.State, config)()
	return s.publish(0, &config)
}

func differingSettings(ours, kept events.Config) (settings []string) {
	if !reflect.DeepEqual(ours.Partitions, kept.Partitions) {
		settings = append(settings, "partitions")
	}
	if ours.LMC != kept.LMC {
		settings = append(settings, "lmc")
	}
	if ours.Prefix != kept.Prefix {
		settings = append(settings, "subnet-prefix")
	}
	return settings
}

// leftOut returns the settings on which the fabric has the last word.
func (b *Bridge) leftOut() LeftOut {
	if b.takeover.late {
		return LeftOut{Partitions: true, LMC: true, Prefix: true}
	}
	out := b.LeftOut
	out.Partitions = out.Partitions || len(b.State.Config.Partitions) == 0
	return out
}

// fabricConfig returns the log's configuration with those settings as the running ports have them.
func (b *Bridge) fabricConfig(running []*port) (config events.Config, doubts []doubt, err error) {
	config = b.State.Config
	out, foreign := b.leftOut(), b.ranUnderAnother(running)
	if out.Partitions && foreign || len(config.Partitions) == 0 {
		config.Partitions, doubts, err = b.fabricPartitions(running)
	}
	lmcs, prefixes := map[uint8]int{}, map[events.Prefix]int{}
	for _, p := range running {
		prefixes[p.info.GIDPrefix]++
		if !p.owner.isSwitch() {
			lmcs[p.info.LMC]++
		}
	}
	if out.LMC && foreign {
		config.LMC = commonest(lmcs, config.LMC)
	}
	if out.Prefix && foreign && config.Prefix != 0 { // with none, otherPrefix finds it
		config.Prefix = commonest(prefixes, config.Prefix)
	}
	return config, doubts, err
}

// commonest returns the value with the most votes. Ours wins a tie.
func commonest[T cmp.Ordered](votes map[T]int, ours T) T {
	for _, value := range slices.Sorted(maps.Keys(votes)) {
		if votes[value] > votes[ours] {
			ours = value
		}
	}
	return ours
}

// running says whether a manager has set an end port up since it last started. Any other may hold only defaults.
func (p *port) running() bool {
	inUse := func(q port) bool { return q.info.State > mad.Init && q.peer != nil }
	if !p.hasAddress() || !p.info.LID.Valid() {
		return false
	}
	return inUse(*p) || p.owner.isSwitch() && slices.ContainsFunc(p.owner.ports, inUse)
}

func (b *Bridge) runningPorts() (ports []*port) {
	for _, d := range sortedDevices(b.view.devices) {
		for i := range d.ports {
			if p := &d.ports[i]; p.running() {
				ports = append(ports, p)
			}
		}
	}
	return ports
}

// foundStrangers says whether the survey met running ports to which no plan has given a LID.
func (s *survey) foundStrangers() bool {
	for _, d := range s.touched {
		for i := range d.ports {
			if p := &d.ports[i]; p.running() && s.State.LIDs[p.end()].LID == 0 {
				return true
			}
		}
	}
	return false
}

// ranUnderAnother says whether most ports were last set up by a manager that does not write to this log.
func (b *Bridge) ranUnderAnother(running []*port) bool {
	smLID, ours := b.State.LIDs[b.State.Topology.Origin].LID, 0
	for _, p := range running {
		if p.info.LID == b.State.LIDs[p.end()].LID && p.info.MasterSMLID == smLID {
			ours++
		}
	}
	return 2*ours < len(running)
}
