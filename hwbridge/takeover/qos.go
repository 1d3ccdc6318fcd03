package takeover

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// sampled is how many ports of each kind are read. An SM gives all of a kind the same tables.
const sampled = 15

// FoundQoS is the tables that most running ports of each kind hold.
type FoundQoS []foundTables

type foundTables struct {
	events.KindTables
	port *subnet.Port   // one that holds them
	odd  []*subnet.Port // of the sample, which hold others
}

// OddPorts names the ports that were read and hold other tables than most of their kind.
func (f FoundQoS) OddPorts() (names []string) {
	for _, found := range f {
		for _, p := range found.odd {
			names = append(names, p.Name())
		}
	}
	return names
}

// keepQoS returns a configuration with the QoS that running ports have, if that was left out. Tables that tell of no
// QoS take none away.
func keepQoS(t *Takeover, config events.Config, running []*subnet.Port) (events.Config, error) {
	found, err := readQoS(t.MADs, t.Subnet, running)
	t.Found = found
	if err != nil || !t.leftOut().QoS {
		return config, err
	}
	partitions := config.Partitions
	if len(partitions) == 0 {
		partitions = projector.OpenPartitions()
	}
	// The tables are OpenSM's defaults both where it has QoS on and in some new devices. An SL in use tells which.
	namesSL := func(p events.Partition) bool { return t.broadcasts.sls[p.Key] != 0 }
	inUse := found.unusual() || found.isOpenSMs() && slices.ContainsFunc(partitions, namesSL)
	if inUse && !found.Is(projector.QoSOf(config)) {
		config.QoS = events.QoS{Kept: true}
		for _, kind := range qos.Kinds {
			config.QoS.Tables = append(config.QoS.Tables, found.of(kind))
		}
	}
	q := projector.QoSOf(config)
	differs := func(p events.Partition) bool { return namesSL(p) && t.broadcasts.sls[p.Key] != q.PartitionSL(p) }
	if inUse && t.leftOut().Partitions && slices.ContainsFunc(partitions, differs) {
		config.Partitions = slices.Clone(partitions)
		for i, p := range partitions {
			config.Partitions[i].SL = cmp.Or(t.broadcasts.sls[p.Key], p.SL)
		}
	}
	return config, nil
}

// of returns the tables for a kind of port. One that the fabric lacks gets those of another.
func (f FoundQoS) of(kind events.PortKind) events.KindTables {
	at := slices.IndexFunc(f, func(found foundTables) bool { return found.Kind == kind })
	return events.KindTables{Kind: kind, VLTables: f[max(0, at)].VLTables}
}

// Is says whether the ports hold the tables of a QoS that is on.
func (f FoundQoS) Is(q projector.QoS) bool {
	differs := func(found foundTables) bool { return !found.are(qos.Tables(q, found.Kind, found.vls())) }
	return q.On() && len(f) > 0 && !slices.ContainsFunc(f, differs)
}

func (f FoundQoS) isOpenSMs() bool {
	return len(f) > 0 && !slices.ContainsFunc(f, func(found foundTables) bool { return !found.areOpenSMs() })
}

func (f foundTables) areOpenSMs() bool {
	return f.are(qos.Wrap(qos.Defaults(), f.vls())) || f.are(inEffect(qos.Defaults(), f.vls()))
}

// unusual says whether the tables of links are other than those of a new device, or of an SM with no QoS.
func (f FoundQoS) unusual() bool {
	return slices.ContainsFunc(f, func(found foundTables) bool {
		usual := found.areOpenSMs() || found.treatSLsAlike()
		return found.Kind != events.SwitchPort0 && !usual
	})
}

func (f foundTables) vls() uint8 { return f.port.Info.OperationalVLs.Count() }

// are compares what the port has room for. Not every device keeps VLHighLimit, so 0 fits any.
func (f foundTables) are(t events.VLTables) bool {
	info := f.port.Info
	return f.SL2VL == t.SL2VL && (f.HighLimit == 0 || f.HighLimit == t.HighLimit || len(t.High) == 0) &&
		slices.Equal(weighted(f.Low, info.VLArbLowCap), weighted(t.Low, info.VLArbLowCap)) &&
		slices.Equal(weighted(f.High, info.VLArbHighCap), weighted(t.High, info.VLArbHighCap))
}

func weighted(entries []events.VLWeight, room uint8) []events.VLWeight {
	entries = slices.Clone(entries[:min(int(room), len(entries))])
	return slices.DeleteFunc(entries, func(e events.VLWeight) bool { return e.Weight == 0 })
}

// treatSLsAlike holds if all SLs are on VL 0, or if SL n is VL n and all VLs have the same turns.
func (f foundTables) treatSLsAlike() bool {
	var turns [16][2]int
	for priority, entries := range [][]events.VLWeight{f.Low, f.High} {
		for _, entry := range entries {
			turns[entry.VL][priority] += int(entry.Weight)
		}
	}
	alike := !slices.Contains(f.SL2VL[:], events.DropVL)
	for vl := range events.VL(f.vls()) {
		alike = alike && f.SL2VL[vl] == vl && turns[vl] == turns[0]
	}
	return alike || f.SL2VL == events.SL2VL{}
}

func readQoS(mads *madclient.Client, s *subnet.Subnet, running []*subnet.Port) (found FoundQoS, _ error) {
	for _, kind := range qos.Kinds {
		ports := samplePorts(running, kind)
		tables := map[*subnet.Port]events.VLTables{}
		err := madclient.Each(mads, ports, func(p *subnet.Port, done func()) {
			readVLTables(mads, s, p, func(read *events.VLTables) {
				if read != nil {
					tables[p] = inEffect(*read, p.Info.OperationalVLs.Count())
				}
				done()
			})
		})
		if err != nil {
			return nil, err
		}
		var read []foundTables
		for _, p := range ports {
			if held, answered := tables[p]; answered {
				read = append(read, foundTables{KindTables: events.KindTables{Kind: kind, VLTables: held}, port: p})
			}
		}
		if len(read) > 0 {
			found = append(found, commonest(read))
		}
	}
	return found, nil
}

// commonest returns the tables that leave the fewest ports with others.
func commonest(read []foundTables) foundTables {
	for i := range read {
		for _, other := range read {
			if !other.are(read[i].VLTables) {
				read[i].odd = append(read[i].odd, other.port)
			}
		}
	}
	return slices.MinFunc(read, func(a, b foundTables) int { return cmp.Compare(len(a.odd), len(b.odd)) })
}

// inEffect leaves out what tables say of VLs that the link lacks, as those of a new device may.
func inEffect(t events.VLTables, vls uint8) events.VLTables {
	for _, entries := range [][]events.VLWeight{t.Low, t.High} {
		for i := range entries {
			if entries[i].VL >= events.VL(vls) {
				entries[i].Weight = 0
			}
		}
	}
	return qos.Wrap(t, vls)
}

// samplePorts returns ports of a kind from all over the fabric. They have the most VLs, so that no VL was wrapped.
func samplePorts(running []*subnet.Port, kind events.PortKind) (sample []*subnet.Port) {
	var ports []*subnet.Port
	most := mad.VLCode(2) // one VL needs no tables
	for _, end := range running {
		for p := range end.Node.AllPorts {
			maps := p.Node.IsSwitch() || p.Info.CapabilityMask&mad.IsSLMappingSupported != 0
			inUse := p.EndPort() == end && p.Info.State == mad.Active && (p.Peer != nil || p.Node.Enhanced && p == end)
			fewer := p.Info.OperationalVLs.Count() < most.Count()
			if !maps || !inUse || fewer || qos.KindOf(p.Node.Kind, p.Number) != kind {
				continue
			}
			if p.Info.OperationalVLs > most {
				ports, most = nil, p.Info.OperationalVLs
			}
			ports = append(ports, p)
		}
	}
	count := min(sampled, len(ports))
	for i := range count {
		sample = append(sample, ports[i*len(ports)/count])
	}
	return sample
}

// readVLTables gives nil for a port that does not tell them all. Of a switch it reads the map from one input port.
func readVLTables(mads *madclient.Client, s *subnet.Subnet, p *subnet.Port, done func(*events.VLTables)) {
	tables, sl2vl, port := &events.VLTables{HighLimit: p.Info.VLHighLimit}, mad.Modifier(0), mad.Modifier(0)
	if p.Node.IsSwitch() {
		sl2vl, port = mad.SL2VLModifier(p.Number%p.Node.PortCount+1, p.Number), mad.Modifier(p.Number)
	}
	path, reachable := s.PathTo(p)
	var readVLArb func(table *[]events.VLWeight, block mad.Modifier, left int, next func())
	readVLArb = func(table *[]events.VLWeight, block mad.Modifier, left int, next func()) {
		if left <= 0 {
			next()
			return
		}
		mads.Get(path, mad.AttrVLArb, block|port, func(data *mad.Data, err error) {
			if err != nil {
				done(nil)
				return
			}
			entries := mad.DecodeVLArb(data)
			for _, entry := range entries[:min(left, len(entries))] {
				*table = append(*table, events.VLWeight{VL: events.VL(entry.VL), Weight: entry.Weight})
			}
			readVLArb(table, block+mad.NextBlock, min(left-len(entries), len(entries)), next)
		})
	}
	if !reachable {
		done(nil)
		return
	}
	mads.Get(path, mad.AttrSL2VL, sl2vl, func(data *mad.Data, err error) {
		if err != nil {
			done(nil)
			return
		}
		for sl, vl := range mad.DecodeSL2VL(data) {
			tables.SL2VL[sl] = events.VL(vl)
		}
		readVLArb(&tables.Low, mad.LowPriority, int(p.Info.VLArbLowCap), func() {
			readVLArb(&tables.High, mad.HighPriority, int(p.Info.VLArbHighCap), func() { done(tables) })
		})
	})
}
