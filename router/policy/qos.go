package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats/slurm"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A QoSChoice is a QoS that a plan may run with, and what the plan then says of it.
type QoSChoice struct {
	projector.QoS
	Change events.QoSChange
}

// QoSChoices lists what to try, in order: the configured QoS if that is due, the one in force, and none. One that was
// refused is tried again only when an operator acts or the manager starts.
func QoSChoices(s *projector.State) (choices []QoSChoice) {
	const due = projector.QoSSettings | projector.Configured | projector.Restart | projector.Rebalance
	configured, inForce := projector.QoSOf(s.Config), s.QoS.InForce
	if s.Pending().Has(due) && (s.QoS.Refusal != "" || !configured.Equal(inForce)) {
		choices = append(choices, QoSChoice{configured, events.QoSAsConfigured})
	}
	choices = append(choices, QoSChoice{QoS: inForce})
	if inForce.On() {
		choices = append(choices, QoSChoice{Change: events.QoSOff})
	}
	return choices
}

// GivesSLs says whether a QoS tells any traffic to use an SL of its choice.
func GivesSLs(q projector.QoS, s *projector.State) bool {
	users := qos.UsersOf(q, s.Partitions())
	users[0] = ""
	return len(q.Classes) > 0 || users != qos.Users{}
}

// Carries returns an error if ports would drop or starve an SL that hosts are told to use.
func (c QoSChoice) Carries(s *projector.State, routing *events.Routing) error {
	var users qos.Users
	switch {
	case !c.On():
		return nil
	case routing.Engine == events.LASH && len(c.Classes) > 0:
		return errors.New("LASH gives each path its SL, so classes cannot have theirs; --engine updn needs only one")
	case routing.Engine == events.LASH:
		for sl := range routing.Lanes {
			users[sl] = "LASH"
		}
		users[routing.GroupLevel] = cmp.Or(users[routing.GroupLevel], "multicast")
	case c.Change == "":
		return nil
	default:
		users = qos.UsersOf(c.QoS, s.Partitions())
		for sl, user := range qos.UsersOf(s.QoS.InForce, s.Partitions()) {
			dropped := qos.Tables(c.QoS, events.CAPort, 0).SL2VL[sl] == events.DropVL // as the operator asks
			if user != "" && users[sl] == "" && !dropped {
				users[sl] = "a connection that is open"
			}
		}
	}
	for _, vls := range linkVLCounts(s) {
		if err := users.Check(c.QoS, vls); err != nil {
			return err
		}
	}
	return nil
}

// LeavesMulticastAVL returns an error if the SL that the routes leave to multicast would share a VL with theirs.
func (c QoSChoice) LeavesMulticastAVL(s *projector.State, routing *events.Routing) error {
	if !c.On() || routing.GroupLevel == 0 {
		return nil
	}
	for _, vls := range linkVLCounts(s) {
		sl2vl := qos.Tables(c.QoS, events.SwitchPort, vls).SL2VL
		for sl, vl := range sl2vl[:routing.Lanes] {
			if vl == sl2vl[routing.GroupLevel] {
				return fmt.Errorf("multicast on SL %d would share VL %d with LASH's SL %d, where they can deadlock",
					routing.GroupLevel, vl, sl)
			}
		}
	}
	return nil
}

// Notes tells of what in new settings has no effect.
func (c QoSChoice) Notes(s *projector.State, routing *events.Routing) (notes []string) {
	if c.Change != events.QoSAsConfigured {
		return nil
	}
	if routing.Engine == events.LASH && GivesSLs(c.QoS, s) {
		notes = append(notes, "LASH gives each path and group its SL, so those of QoS count only with --engine updn")
	}
	for _, class := range c.Classes {
		for _, name := range class.Partitions {
			named := func(p events.Partition) bool { return projector.NamesPartition(name, p) }
			if !slices.ContainsFunc(s.Partitions(), named) {
				const format = "class %s names the partition %s, which is not there"
				notes = append(notes, fmt.Sprintf(format, class.Name, name))
			}
		}
	}
	if absent := absentHosts(s.LastKnown(), c.Groups); len(absent) > 0 {
		notes = append(notes, "classes name hosts that are not in the fabric: "+slurm.Hostlist(absent))
	}
	return notes
}

func absentHosts(t *fabric.Topology, groups []events.PortGroup) []string {
	absent := map[string]bool{}
	for _, group := range groups {
		for _, host := range group.Hosts {
			absent[host] = true
		}
	}
	for _, node := range t.Nodes {
		delete(absent, fabric.HostName(node.Name()))
	}
	return slices.Sorted(maps.Keys(absent))
}

func linkVLCounts(s *projector.State) []uint8 {
	counts := vlCounts(s.Topology)
	if len(counts) == 0 {
		return []uint8{qos.UsualVLs}
	}
	return counts
}
