package sa

import (
	"bytes"
	"encoding/binary"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// FuzzQueries requires one answer to whatever a host asks, and that no stranger learns a port's M_Key by it.
func FuzzQueries(f *testing.F) {
	_, from, to := chain()
	member := mad.MCMemberRecord{MGID: mad.GroupGID(events.MGID{0xff, 0x12, 15: 9}), PortGID: from, JoinState: events.FullMember, PKey: 0xffff}
	seeds := []mad.MAD{
		mad.NewQuery(mad.Get, mad.AttrPathRecord, mad.PathRecord{SGID: from, DGID: to}.Encode(), mad.PathSGID|mad.PathDGID),
		mad.NewQuery(mad.Set, mad.AttrMCMemberRecord, member.Encode(), mad.ToCreate),
		mad.NewQuery(mad.Set, mad.AttrInformInfo, mad.InformInfo{IsGeneric: 1, Subscribe: 1, TrapNumber: mad.AnyTrap}.Encode(), 0),
	}
	for _, attribute := range []mad.Attribute{
		mad.AttrPathRecord, mad.AttrMCMemberRecord, mad.AttrNodeRecord, mad.AttrPortInfoRecord, mad.AttrLinkRecord,
		mad.AttrSMInfoRecord, mad.AttrInformInfoRecord,
	} {
		seeds = append(seeds, mad.NewQuery(mad.GetTable, attribute, nil, 0))
	}
	for _, seed := range seeds {
		f.Add(seed[:])
	}
	secret := binary.BigEndian.AppendUint64(nil, mKey)
	f.Fuzz(func(t *testing.T, raw []byte) {
		query := mad.Packet{Peer: mad.Address{LID: 1}}
		copy(query.MAD[:], raw)
		if query.Class() != mad.SubnAdm || !query.IsQuery() || bytes.Contains(raw, secret) {
			return
		}
		state, _, _ := chain()
		sa := newFixture(state)
		sa.server.Take(&query)
		for range 5 { // by then even a join that gets no MLID is answered
			sa.turn()
			sa.commit()
			sa.now = sa.now.Add(time.Second)
		}
		sent := sa.sent
		if len(sent) != 1 || !sent[0].IsAnswer() || sent[0].TID() != query.TID() {
			t.Fatalf("%d packets were sent: %v", len(sent), sent)
		}
		if bytes.Contains(sent[0].MAD[:], secret) || bytes.Contains(sent[0].Whole, secret) {
			t.Error("the answer has an M_Key")
		}
	})
}
