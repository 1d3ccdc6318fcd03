package projector

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
)

// QoS is all the settings of QoS. The zero value is QoS turned off. It is never edited.
type QoS struct {
	events.QoS
	Rules  []events.QoSRule
	Groups []events.PortGroup
}

// QoSOf returns the QoS that a configuration asks for.
func QoSOf(config events.Config) QoS { return QoS{config.QoS, config.QoSRules, config.PortGroups} }

// On says whether ports get tables, and paths their SLs, by these settings.
func (q QoS) On() bool { return len(q.Tables)+len(q.Rules) > 0 }

// String describes the settings in a line.
func (q QoS) String() string {
	var parts []string
	for _, class := range q.Classes {
		parts = append(parts, fmt.Sprintf("%s on SL %d with %d%%", class.Name, class.SL, class.Share))
	}
	switch {
	case !q.On():
		return "off"
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case q.Kept:
		parts = []string{"the tables that were found in the ports"}
	default:
		parts = []string{"tables by OpenSM's options"}
	}
	if len(q.Rules) > 0 {
		parts = append(parts, "a policy of "+english.Plural(len(q.Rules), "rule", "rules"))
	}
	return strings.Join(parts, ", and ")
}

// Equal compares all the settings.
func (q QoS) Equal(other QoS) bool { return reflect.DeepEqual(q, other) }

// SameTables says whether two settings give ports the same tables.
func (q QoS) SameTables(other QoS) bool {
	return q.On() == other.On() && q.MaxVLs == other.MaxVLs && reflect.DeepEqual(q.Tables, other.Tables)
}

// PartitionSL returns the SL of a partition: that of its class, or else its own. With QoS off it is 0, as in OpenSM.
func (q QoS) PartitionSL(p events.Partition) events.SL {
	if !q.On() {
		return 0
	}
	for _, class := range q.Classes {
		if slices.ContainsFunc(class.Partitions, func(name string) bool { return NamesPartition(name, p) }) {
			return class.SL
		}
	}
	return p.SL
}

// NamesPartition says whether a word is a partition's name or its PKey.
func NamesPartition(word string, p events.Partition) bool {
	key, err := strconv.ParseUint(word, 0, 16)
	return word == p.Name || err == nil && events.PKey(key).Number() == p.Key.Number()
}

// withGroupSLs returns partitions whose groups have their partition's SL, unless they have one of their own.
func (q QoS) withGroupSLs(partitions []events.Partition) []events.Partition {
	if !q.On() {
		return partitions
	}
	partitions = slices.Clone(partitions)
	for i, p := range partitions {
		sl, groups := q.PartitionSL(p), slices.Clone(p.Groups)
		for g := range groups {
			groups[g].Level = cmp.Or(groups[g].Level, sl)
		}
		partitions[i].Groups = groups
	}
	return partitions
}

// QoSProgress follows QoS from the settings into the ports. Hosts are told of an SL only when all ports carry it.
type QoSProgress struct {
	InForce QoS        // all ports have its tables, and the SA follows it
	Next    QoS        // that the latest plan puts in force
	Stray   []QoS      // a port whose tables are not known may hold those of any of these, or else of InForce
	Changed events.Seq // the latest event that changed InForce or Next
	Refusal string     // why the configured QoS is not in force
}

// status describes the QoS in force, if there is any, and why it is not the configured one.
func (p *QoSProgress) status() (inForce, refusal string) {
	if p.InForce.On() {
		inForce = p.InForce.String()
	}
	return inForce, p.Refusal
}

func (p *QoSProgress) adopt(plan *events.Plan, configured QoS, seq events.Seq) {
	switch plan.QoS {
	case events.QoSAsConfigured:
		p.Next, p.Changed, p.Refusal = configured, seq, ""
	case events.QoSOff:
		p.Next, p.Changed = QoS{}, seq
	default:
		p.Next = p.InForce
	}
	p.Refusal = cmp.Or(plan.QoSRefusal, p.Refusal)
	if plan.QoS != "" {
		p.stray(p.InForce)
		p.stray(p.Next)
	}
}

func (p *QoSProgress) stray(q QoS) {
	if !slices.ContainsFunc(p.Stray, q.SameTables) {
		p.Stray = append(slices.Clip(p.Stray), q)
	}
}

// completeQoS takes in a wave that gave every port in reach its tables.
func completeQoS(s *State) {
	if len(s.Unknown.Nodes) == 0 {
		s.QoS.Stray = nil
	}
	if s.Plan.QoS != "" {
		enforceQoS(s, s.QoS.Next)
	}
}

// enforceQoS calls for a plan if groups change their SL, since members learn that only by joining again.
func enforceQoS(s *State, q QoS) {
	s.QoS.InForce, s.QoS.Next, s.QoS.Changed = q, q, s.Seq
	configureGroups(s)
	if s.Clients.Regrouped == s.Seq {
		s.Marks.raise(QoSSettings, s.Seq)
	}
}

// configureGroups gives the partitions their groups.
func configureGroups(s *State) {
	partitions := s.QoS.InForce.withGroupSLs(s.Partitions())
	s.Clients.forgetMembers(s.Multicast.configure(partitions, s.Config.Observe), s.Seq)
}
