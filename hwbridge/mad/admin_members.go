package mad

import "github.com/fabricctl/fabricctl/events"

// The components of an MCMemberRecord.
const (
	MemberGroup     Components = 1 << 0
	MemberPort      Components = 1 << 1
	MemberQKey      Components = 1 << 2
	MemberMLID      Components = 1 << 3
	MemberMTU       Components = 3 << 4 // the selector and the value
	MemberClass     Components = 1 << 6
	MemberPartition Components = 1 << 7
	MemberRate      Components = 3 << 8
	MemberLevel     Components = 1 << 12
	MemberFlow      Components = 1 << 13
	MemberHops      Components = 1 << 14
	MemberScope     Components = 1 << 15
	MemberJoin      Components = 1 << 16

	// ToJoin are those that a join or a leave must have, and ToCreate those of a group's first join.
	ToJoin   = MemberGroup | MemberPort | MemberJoin
	ToCreate = ToJoin | MemberQKey | MemberClass | MemberPartition | MemberFlow | MemberLevel
)

// MemberRecord is an MCMemberRecord: a multicast group, and how one port belongs to it.
type MemberRecord struct {
	Group, Port  GID
	QKey         uint32
	MLID         events.MLID
	TrafficClass uint8
	Partition    events.PKey
	Level        events.Level
	FlowLabel    uint32
	HopLimit     uint8
	Scope        uint8
	Join         events.Join
	Limits
}

func (r *MemberRecord) layout(c codec) {
	r.Group.layout(c, 0)
	r.Port.layout(c, 128)
	bits(c, 256, 32, &r.QKey)
	bits(c, 288, 16, &r.MLID)
	r.Limits.layout(c, 304, 336)
	bits(c, 312, 8, &r.TrafficClass)
	bits(c, 320, 16, &r.Partition)
	bits(c, 352, 4, &r.Level)
	bits(c, 356, 20, &r.FlowLabel)
	bits(c, 376, 8, &r.HopLimit)
	bits(c, 384, 4, &r.Scope)
	bits(c, 388, 4, &r.Join)
}

// DecodeMemberRecord reads the attribute.
func DecodeMemberRecord(record Record) (r MemberRecord) {
	r.layout(codec{data: record.data()})
	return r
}

// Encode writes the attribute.
func (r MemberRecord) Encode() Record {
	var data Data
	r.layout(codec{&data, true})
	return data[:56]
}
