package takeover

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

const listenWait = 20 * time.Millisecond

// broadcasts are IPoIB's broadcast groups as the master before us had them. No device holds their MTU, rate or QKey.
type broadcasts struct {
	sls        map[events.PKey]events.SL     // of those groups
	learnt     map[events.PKey]*events.Group // by the partition's number; nil for one that has no group
	generation int                           // of the subnet whose master was asked last

	asking mad.TID // 0 while no query is in flight
	sent   mad.TID
	lost   bool
	group  *events.Group // in the response
	status mad.Status
}

func newBroadcasts() broadcasts {
	return broadcasts{learnt: map[events.PKey]*events.Group{}, sls: map[events.PKey]events.SL{}}
}

// ReadBroadcasts asks the master's SA, if that is one of these SMs. OpenSM tells only of our own port's partitions,
// whatever the SA_Key; fabricctl tells a trusted port of all.
func (t *Takeover) ReadBroadcasts(sms []*subnet.Port) error {
	g, origin := &t.broadcasts, t.Subnet.Origin
	master := t.Subnet.ByLID[origin.Info.MasterSMLID]
	if !origin.Running() || !slices.Contains(sms, master) || g.generation == t.Subnet.Generation {
		return nil
	}
	g.generation = t.Subnet.Generation
	own, err := t.partitionsAt([]*subnet.Port{origin})
	if err != nil {
		return err
	}
	groups, err := t.askForGroups(own, 0)
	maps.Copy(g.learnt, groups)
	if err != nil || len(groups) < len(own) || !t.SAKey.Secret() || !t.leftOut().Partitions {
		return err
	}
	others, err := t.partitionsAt(t.runningPorts())
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(key events.PKey) bool { return slices.Contains(own, key) })
	groups, err = t.askForGroups(others, t.SAKey)
	shown := func(key events.PKey) bool { return groups[key] != nil }
	if slices.ContainsFunc(others, shown) { // or else "no records" may only mean that this SA hides them
		maps.Copy(g.learnt, groups)
	}
	return err
}

// partitionsAt returns the numbers of the partitions that some ports are in.
func (t *Takeover) partitionsAt(ports []*subnet.Port) ([]events.PKey, error) {
	err := t.readPKeys(ports)
	numbers := map[events.PKey]bool{}
	for _, p := range ports {
		for _, key := range p.PKeys {
			numbers[key.Number()] = true
		}
	}
	delete(numbers, 0)
	return slices.Sorted(maps.Keys(numbers)), err
}

// askForGroups returns what the SA says of some partitions' broadcast groups, until it fails to answer.
func (t *Takeover) askForGroups(partitions []events.PKey, saKey mad.Key) (map[events.PKey]*events.Group, error) {
	g, groups := &t.broadcasts, map[events.PKey]*events.Group{}
	for _, key := range partitions {
		answered, err := t.askForGroup(key.Broadcast().MGID, saKey)
		if !answered || g.status != mad.OK && g.status != mad.NoRecords {
			return groups, err
		}
		groups[key] = g.group
	}
	return groups, nil
}

func (t *Takeover) askForGroup(name events.MGID, saKey mad.Key) (answered bool, _ error) {
	g, origin := &t.broadcasts, t.Subnet.Origin
	defer func() { g.asking = 0 }()
	sa := mad.Address{
		LID: origin.Info.MasterSMLID, QP: mad.GSIQueuePair, SL: origin.Info.MasterSMSL,
		PKeyIndex: uint16(max(0, slices.IndexFunc(origin.PKeys, subnet.IsDefault))),
	}
	record := mad.MCMemberRecord{MGID: mad.GroupGID(name)}.Encode()
	for range madclient.MinAttempts {
		g.sent++
		g.asking, g.lost = g.sent, false
		query := mad.Packet{MAD: mad.NewQuery(mad.Get, mad.AttrMCMemberRecord, record, mad.MemberMGID), Peer: sa}
		query.SetTID(g.asking)
		query.SetSAKey(saKey)
		t.MADs.Send(&query, madclient.Timeout)
		for overdue := t.Now().Add(madclient.Overdue); !g.lost && t.Now().Before(overdue); {
			if err := t.MADs.Listen(listenWait); err != nil {
				return false, err
			}
			if g.asking == 0 {
				return true, nil
			}
		}
	}
	return false, nil
}

// UnknownGroups returns those of some partitions of whose broadcast groups neither the log nor a master has told.
func (t *Takeover) UnknownGroups(partitions []events.Partition) (unknown []events.PKey) {
	logged := map[events.PKey]bool{}
	for _, p := range t.State.Partitions() {
		logged[p.Key] = t.State.GivesPartitions()
	}
	for _, p := range partitions {
		_, learnt := t.broadcasts.learnt[p.Key]
		if !learnt && !logged[p.Key] {
			unknown = append(unknown, p.Key)
		}
	}
	return unknown
}

// GroupsAtRisk returns the UnknownGroups for which we leave the fabric to a running master: those of tenants, unless
// the operator has said what the partitions are.
func (t *Takeover) GroupsAtRisk(partitions []events.Partition) []events.PKey {
	if !t.LeftOut.Partitions {
		return nil
	}
	return slices.DeleteFunc(t.UnknownGroups(partitions), subnet.IsDefault)
}

// TakeResponse says whether an SA MAD is the outcome of our query.
func (t *Takeover) TakeResponse(packet *mad.Packet) bool {
	g := &t.broadcasts
	if g.asking == 0 || packet.IsSMP() || packet.TID() != g.asking || !packet.Lost && !packet.IsAnswer() {
		return false
	}
	g.lost = packet.Lost || packet.Status()&mad.Busy != 0
	if g.lost {
		return true
	}
	g.asking, g.status, g.group = 0, packet.Status(), nil
	if g.status != mad.OK {
		return true
	}
	answer, _ := packet.Query()
	r := mad.DecodeMCMemberRecord(answer)
	g.sls[r.PKey.Number()] = r.SL
	g.group = &events.Group{
		MGID: r.MGID.MGID(), Key: r.PKey | events.Full, QKey: r.QKey,
		MTU: r.MTU.Bytes(), Rate: r.Rate, Life: r.Life,
		TrafficClass: r.TrafficClass, FlowLabel: r.FlowLabel, HopLimit: r.HopLimit,
	}
	return true
}

// applyTo returns partitions with the groups that were learnt. Their SLs are for keepQoS to judge.
func (g *broadcasts) applyTo(partitions []events.Partition) []events.Partition {
	partitions = slices.Clone(partitions)
	for i := range partitions {
		p := &partitions[i]
		told, learnt := g.learnt[p.Key]
		if learnt {
			p.Groups = withBroadcast(p.Groups, p.Key.Broadcast().MGID, told)
		}
	}
	return partitions
}

// withBroadcast returns a copy of groups in which the one with a name is as told, or is left out if that is nil.
func withBroadcast(groups []events.Group, name events.MGID, told *events.Group) (next []events.Group) {
	for _, group := range groups {
		if group.MGID != name {
			next = append(next, group)
		} else if told != nil {
			kept := *told
			kept.Level = group.Level
			next, told = append(next, kept), nil
		}
	}
	if told != nil {
		next = append(next, *told)
	}
	return next
}
