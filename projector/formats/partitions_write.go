package formats

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A rule is one definition in the file: members of a partition that are alike in indx0.
type rule struct {
	*events.Partition
	members []events.Member
	opens   bool // it is the partition's first, and has the groups
	rank    int  // of two definitions with indx0, the later wins
}

// WritePartitions writes a partitions.conf that gives a fabric's ports the same partitions, here and under OpenSM.
func WritePartitions(w io.Writer, partitions []events.Partition, t *fabric.Topology) error {
	var rules []rule
	for i := range partitions {
		members := partitions[i].Members
		for at, member := range members {
			if member.Class == events.AllPorts { // it overrides all before it
				members = partitions[i].Members[at:]
			}
		}
		rules = append(rules, rulesOf(&partitions[i], withoutOuts(members, t))...)
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return a.rank - b.rank })
	names := map[events.GUID]string{}
	for _, node := range t.Nodes {
		for port := range node.Addressed() {
			names[port.GUID] = fmt.Sprintf(" # %.100s", node.Name())
		}
	}
	out := bufio.NewWriter(w)
	for _, r := range rules {
		r.write(out, names)
	}
	return out.Flush()
}

func rulesOf(p *events.Partition, members []events.Member) []rule {
	rules := []rule{{Partition: p, opens: true}}
	for _, member := range members {
		last := &rules[len(rules)-1]
		if len(last.members) > 0 && last.members[0].First != member.First {
			rules = append(rules, rule{Partition: p, rank: last.rank})
			last = &rules[len(rules)-1]
		}
		last.members, last.rank = append(last.members, member), max(last.rank, member.First)
	}
	return rules
}

// withoutOuts leaves out the ports that were taken out. The file has no word for that, so a class that has one gives
// way to its other hosts.
func withoutOuts(members []events.Member, t *fabric.Topology) (rest []events.Member) {
	out := map[events.GUID]bool{}
	for _, member := range members {
		if member.Out {
			out[member.Port] = true
		}
	}
	if len(out) == 0 {
		return members
	}
	for _, member := range members {
		add := func(port events.GUID, class events.PortClass) {
			if !out[port] {
				rest = append(rest, events.Member{Port: port, Class: class, Full: member.Full, First: member.First})
			}
		}
		switch member.Class {
		case events.ManagerPort:
			if own := t.Port(t.Origin); own == nil || !out[own.GUID] {
				add(0, member.Class)
			}
		case events.AllPorts:
			add(0, events.AllSwitches)
			add(0, events.AllRouters)
			fallthrough
		case events.AllHosts:
			for _, node := range t.Sorted() {
				for port := range node.Addressed() {
					if node.Kind == events.Host {
						add(port.GUID, "")
					}
				}
			}
		default:
			add(member.Port, member.Class)
		}
	}
	return rest
}

// write gives each member a line, since OpenSM reads none that is longer than 4 KiB.
func (r rule) write(out *bufio.Writer, names map[events.GUID]string) {
	fmt.Fprintf(out, "%s=%v", r.Name, r.Key)
	if len(r.members) > 0 && r.members[0].First > 0 {
		out.WriteString(", indx0")
	}
	if r.SL != 0 {
		fmt.Fprintf(out, ", sl=%d", r.SL)
	}
	var groups []events.Group
	for _, group := range r.Groups {
		switch {
		case !r.opens:
		case group.MGID == r.Key.Broadcast().MGID && cmp.Or(group.Level, r.SL) == r.SL:
			fmt.Fprint(out, ", ipoib", groupFlagsOf(group))
		default:
			groups = append(groups, group)
		}
	}
	out.WriteString(" :\n")
	for _, group := range groups {
		const format = "\tmgid=%v, scope=%d, sl=%d, FlowLabel=%d%s\n"
		level, flow := cmp.Or(group.Level, r.SL), group.FlowLabel
		group.FlowLabel = 0
		fmt.Fprintf(out, format, group.MGID, group.MGID[1]&0xf, level, flow, groupFlagsOf(group))
	}
	for i, member := range r.members {
		who, how, end := member.Port.String(), "limited", ","
		if member.Class != "" {
			who = classWords[slices.Index(classes, member.Class)]
		}
		if member.Full {
			how = "full"
		}
		if i == len(r.members)-1 {
			end = ";" // OpenSM takes none on a line of its own
		}
		fmt.Fprintf(out, "\t%s=%s%s%s\n", who, how, end, names[member.Port])
	}
	if len(r.members) == 0 {
		out.WriteString("\tNONE;\n")
	}
}

func groupFlagsOf(g events.Group) string {
	flags := fmt.Sprintf(", mtu=%d, rate=%d, Q_Key=%#x", bits.Len16(g.MTU>>8), g.Rate, g.QKey)
	if g.TrafficClass != 0 {
		flags += fmt.Sprintf(", TClass=%d", g.TrafficClass)
	}
	if g.FlowLabel != 0 {
		flags += fmt.Sprintf(", FlowLabel=%d", g.FlowLabel)
	}
	return flags
}
