package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// broadcasts are IPoIB's broadcast groups as the master before us had them. No device holds their MTU, rate or QKey.
type broadcasts struct {
	learnt map[events.MGID]events.Group

	asking mad.TID // 0 while no query is in flight
	sent   mad.TID
	lost   bool
}

// learnBroadcasts asks the master's SA. That tells only of the partitions which our own port is in.
func (b *Bridge) learnBroadcasts() error {
	origin := b.view.origin
	master := b.view.atLID[origin.info.MasterSMLID]
	if !origin.running() || !slices.Contains(b.managerPorts(), master) {
		return nil
	}
	if err := b.readPKeyTables([]*port{origin}); err != nil {
		return err
	}
	table := origin.keyed.table
	index := slices.IndexFunc(table, isDefault)
	sa := mad.Address{
		LID: origin.info.MasterSMLID, QP: mad.GSIQueuePair, SL: origin.info.MasterSMSL,
		PKeyIndex: uint16(max(0, index)),
	}
	for _, key := range table {
		if isFree(key) {
			continue
		}
		answered, err := b.askForGroup(sa, key.Broadcast().MGID)
		if !answered {
			return err
		}
	}
	return nil
}

func (b *Bridge) askForGroup(sa mad.Address, name events.MGID) (answered bool, _ error) {
	g := &b.takeover.broadcasts
	defer func() { g.asking = 0 }()
	record := mad.MCMemberRecord{MGID: mad.GroupGID(name)}.Encode()
	for range fewestAttempts {
		g.sent++
		g.asking, g.lost = g.sent, false
		query := mad.Packet{MAD: mad.NewQuery(mad.Get, mad.AttrMCMemberRecord, record, mad.MemberMGID), Peer: sa}
		query.SetTID(g.asking)
		_ = b.Transport.Send(&query, answerPatience) // then it counts as lost
		for overdue := b.Now().Add(answerPatience * 3 / 2); !g.lost && b.Now().Before(overdue); {
			if err := b.exchange.listen(idleWait); err != nil {
				return false, err
			}
			if g.asking == 0 {
				return true, nil
			}
		}
	}
	return false, nil
}

// take says whether an SA packet is the outcome of our query.
func (g *broadcasts) take(packet *mad.Packet) bool {
	if g.asking == 0 || packet.TID() != g.asking || !packet.Lost && !packet.IsAnswer() {
		return false
	}
	g.lost = packet.Lost || packet.Status()&mad.Busy != 0
	if g.lost {
		return true
	}
	g.asking = 0
	if packet.Status() != mad.OK {
		return true
	}
	answer, _ := packet.Query()
	r := mad.DecodeMCMemberRecord(answer)
	if g.learnt == nil {
		g.learnt = map[events.MGID]events.Group{}
	}
	g.learnt[r.MGID.MGID()] = events.Group{
		MGID: r.MGID.MGID(), Key: r.PKey | events.Full, QKey: r.QKey,
		MTU: r.MTU.Bytes(), Rate: r.Rate, Life: r.Life,
		TrafficClass: r.TrafficClass, FlowLabel: r.FlowLabel, HopLimit: r.HopLimit,
	}
	return true
}

// applyTo returns partitions with the groups that were learnt. The SL stays ours, since it goes with the routes.
func (g *broadcasts) applyTo(partitions []events.Partition) []events.Partition {
	partitions = slices.Clone(partitions)
	for i := range partitions {
		p := &partitions[i]
		group, learnt := g.learnt[p.Key.Broadcast().MGID]
		if !learnt {
			continue
		}
		p.Groups = slices.Clone(p.Groups)
		if at := slices.IndexFunc(p.Groups, func(own events.Group) bool { return own.MGID == group.MGID }); at >= 0 {
			group.Level = p.Groups[at].Level
			p.Groups[at] = group
		} else {
			p.Groups = append(p.Groups, group)
		}
	}
	return partitions
}
