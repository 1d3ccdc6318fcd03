package takeover

import (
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
	learnt map[events.MGID]events.Group

	asking mad.TID // 0 while no query is in flight
	sent   mad.TID
	lost   bool
}

// ReadBroadcasts asks the master's SA, if that is one of these SMs. It tells only of our own port's partitions.
func (t *Takeover) ReadBroadcasts(sms []*subnet.Port) error {
	origin := t.Subnet.Origin
	master := t.Subnet.ByLID[origin.Info.MasterSMLID]
	if !origin.Running() || !slices.Contains(sms, master) {
		return nil
	}
	if err := t.readPKeys([]*subnet.Port{origin}); err != nil {
		return err
	}
	table := origin.PKeys
	index := slices.IndexFunc(table, subnet.IsDefault)
	sa := mad.Address{
		LID: origin.Info.MasterSMLID, QP: mad.GSIQueuePair, SL: origin.Info.MasterSMSL,
		PKeyIndex: uint16(max(0, index)),
	}
	for _, key := range table {
		if subnet.IsFree(key) {
			continue
		}
		answered, err := t.askForGroup(sa, key.Broadcast().MGID)
		if !answered {
			return err
		}
	}
	return nil
}

func (t *Takeover) askForGroup(sa mad.Address, name events.MGID) (answered bool, _ error) {
	g := &t.broadcasts
	defer func() { g.asking = 0 }()
	record := mad.MCMemberRecord{MGID: mad.GroupGID(name)}.Encode()
	for range madclient.MinAttempts {
		g.sent++
		g.asking, g.lost = g.sent, false
		query := mad.Packet{MAD: mad.NewQuery(mad.Get, mad.AttrMCMemberRecord, record, mad.MemberMGID), Peer: sa}
		query.SetTID(g.asking)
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

// KnowsBroadcast says whether the master told us of a partition's broadcast group.
func (t *Takeover) KnowsBroadcast(key events.PKey) bool {
	_, known := t.broadcasts.learnt[key.Broadcast().MGID]
	return known
}

// TakeResponse says whether an SA MAD is the outcome of our query.
func (t *Takeover) TakeResponse(packet *mad.Packet) bool {
	g := &t.broadcasts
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
		at := slices.IndexFunc(p.Groups, func(own events.Group) bool { return own.MGID == group.MGID })
		if at >= 0 {
			group.Level = p.Groups[at].Level
			p.Groups[at] = group
		} else {
			p.Groups = append(p.Groups, group)
		}
	}
	return partitions
}
