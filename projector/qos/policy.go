package qos

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Policy gives paths their SL and limits. It never changes, so goroutines may share it. Nil is QoS turned off.
type Policy struct {
	rules       []events.QoSRule
	groups      map[string]*portGroup
	byPartition map[events.PKey]events.QoSLevel
	manager     events.PortID
	closed      [16]bool // SLs whose packets would not arrive
}

// InForce returns the policy that the SA follows, or nil.
func InForce(s *projector.State) *Policy {
	q := s.QoS.InForce
	if !q.On() {
		return nil
	}
	p := &Policy{
		rules: q.Rules, groups: portGroups(q.Groups, s.Partitions()), manager: s.Topology.Origin,
		byPartition: map[events.PKey]events.QoSLevel{},
	}
	for _, partition := range s.Partitions() {
		level := events.QoSLevel{SL: q.PartitionSL(partition)}
		for _, class := range q.Classes {
			if class.SL == level.SL {
				level.Name = class.Name
			}
		}
		p.byPartition[partition.Key.Number()] = level
	}
	p.close(q)
	p.close(s.QoS.Next) // an SL is withdrawn before the ports stop carrying it
	return p
}

func (p *Policy) close(q projector.QoS) {
	for _, kind := range []events.PortKind{events.CAPort, events.SwitchPort} {
		t := Tables(q, kind, UsualVLs)
		for sl, vl := range t.SL2VL {
			p.closed[sl] = p.closed[sl] || !HasWeight(t.Low, vl) && !HasWeight(t.High, vl)
		}
	}
}

// Carries says whether the packets of an SL would arrive.
func (p *Policy) Carries(sl events.SL) bool { return p == nil || !p.closed[sl] }

// An EndPort is the source or the destination of a path.
type EndPort struct {
	Node *fabric.Node
	*events.PortStatus
	PKeys projector.PKeyTable
}

// A Query asks for a path. A field counts only if the query has it.
type Query struct {
	From, To  EndPort
	PKey      events.PKey
	ServiceID uint64
	QoSClass  uint16
	SL        events.SL

	HasPKey, HasServiceID, HasQoSClass, HasSL bool
}

// Path returns the partition and the level of a path, and whether the partitions and the policy allow one. The SL is
// that of the first rule that matches, or else the query's, or else the partition's.
func (p *Policy) Path(q Query) (key events.PKey, level events.QoSLevel, allowed bool) {
	level, ruled := p.match(q)
	outside := func(key events.PKey) bool { return len(level.PKeys) > 0 && !within(level.PKeys, uint64(key.Number())) }
	switch {
	case q.HasPKey:
		key = q.PKey
	case len(level.PKeys) > 0:
		key = slices.DeleteFunc(slices.Clone(q.From.PKeys), outside).KeyTo(q.To.PKeys).Number() // as OpenSM does
	default:
		key = q.From.PKeys.KeyTo(q.To.PKeys)
	}
	switch {
	case ruled:
	case q.HasSL:
		level.SL = q.SL
	case p != nil:
		level = p.byPartition[key.Number()]
	}
	return key, level, key.Number() != 0 && !outside(key) && q.From.PKeys.Reaches(q.To.PKeys, key)
}

func (p *Policy) match(q Query) (_ events.QoSLevel, found bool) {
	if p == nil {
		return events.QoSLevel{}, false
	}
	fits := func(list []events.Interval, has bool, n uint64) bool { return len(list) == 0 || has && within(list, n) }
	for i := range p.rules {
		r := &p.rules[i]
		if fits(r.PKeys, q.HasPKey, uint64(q.PKey.Number())) && fits(r.ServiceIDs, q.HasServiceID, q.ServiceID) &&
			fits(r.QoSClasses, q.HasQoSClass, uint64(q.QoSClass)) &&
			p.inAny(r.Sources, q.From) && p.inAny(r.Destinations, q.To) {
			return r.Level, true
		}
	}
	return events.QoSLevel{}, false
}

func (p *Policy) inAny(groups []string, port EndPort) bool {
	has := func(name string) bool { return p.groups[name].has(port, p.manager) }
	return len(groups) == 0 || slices.ContainsFunc(groups, has)
}

func within(list []events.Interval, n uint64) bool {
	return slices.ContainsFunc(list, func(i events.Interval) bool { return i.First <= n && n <= i.Last })
}

// A portGroup is an events.PortGroup in which a port is found quickly.
type portGroup struct {
	guids        []events.Interval // rising, and apart
	pkeys        []events.Interval
	ports, hosts map[string]bool
	classes      []events.PortClass
}

func portGroups(items []events.PortGroup, partitions []events.Partition) map[string]*portGroup {
	groups := map[string]*portGroup{}
	for _, item := range items {
		if groups[item.Name] == nil {
			groups[item.Name] = &portGroup{ports: map[string]bool{}, hosts: map[string]bool{}}
		}
		groups[item.Name].add(item, partitions)
	}
	for _, g := range groups {
		g.guids = merged(g.guids)
	}
	return groups
}

func (g *portGroup) add(item events.PortGroup, partitions []events.Partition) {
	g.guids, g.pkeys = append(g.guids, item.GUIDs...), append(g.pkeys, item.PKeys...)
	g.classes = append(g.classes, item.Classes...)
	for _, name := range item.Ports {
		g.ports[name] = true
	}
	for _, name := range item.Hosts {
		g.hosts[name] = true
	}
	for _, p := range partitions {
		if number := uint64(p.Key.Number()); slices.Contains(item.Partitions, p.Name) {
			g.pkeys = append(g.pkeys, events.Interval{First: number, Last: number})
		}
	}
}

func merged(list []events.Interval) (apart []events.Interval) {
	slices.SortFunc(list, func(a, b events.Interval) int { return cmp.Compare(a.First, b.First) })
	for _, next := range list {
		if last := len(apart) - 1; last >= 0 && next.First <= apart[last].Last {
			apart[last].Last = max(apart[last].Last, next.Last)
		} else {
			apart = append(apart, next)
		}
	}
	return apart
}

var classOf = map[events.NodeKind]events.PortClass{
	events.Host: events.AllHosts, events.Switch: events.AllSwitches, events.Router: events.AllRouters,
}

func (g *portGroup) has(port EndPort, manager events.PortID) bool {
	if g == nil {
		return false
	}
	guid := uint64(port.GUID)
	byLast := func(i events.Interval, n uint64) int { return cmp.Compare(i.Last, n) }
	at, _ := slices.BinarySearchFunc(g.guids, guid, byLast)
	ofClass := func(c events.PortClass) bool {
		return c == events.AllPorts || c == classOf[port.Node.Kind] || c == events.ManagerPort && port.PortID == manager
	}
	inPartition := func(key events.PKey) bool { return within(g.pkeys, uint64(key.Number())) }
	return at < len(g.guids) && g.guids[at].First <= guid ||
		slices.ContainsFunc(g.classes, ofClass) || slices.ContainsFunc(port.PKeys, inPartition) ||
		len(g.hosts) > 0 && !port.Node.IsSwitch() && g.hosts[fabric.HostName(port.Node.Name())] ||
		len(g.ports) > 0 && g.ports[portName(port)]
}

// portName is OpenSM's name for a port. All ports of a switch stand for its port 0.
func portName(port EndPort) string { return fmt.Sprintf("%s/P%d", port.Node.Description, port.Port) }
