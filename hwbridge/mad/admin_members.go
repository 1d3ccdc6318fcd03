package mad

import "github.com/fabricctl/fabricctl/events"

// The components of an MCMemberRecord.
const (
	MemberGroup     ComponentMask = 1 << 0
	MemberPort      ComponentMask = 1 << 1
	MemberQKey      ComponentMask = 1 << 2
	MemberMLID      ComponentMask = 1 << 3
	MemberMTU       ComponentMask = 3 << 4 // the selector and the value
	MemberClass     ComponentMask = 1 << 6
	MemberPartition ComponentMask = 1 << 7
	MemberRate      ComponentMask = 3 << 8
	MemberLevel     ComponentMask = 1 << 12
	MemberFlow      ComponentMask = 1 << 13
	MemberHops      ComponentMask = 1 << 14
	MemberScope     ComponentMask = 1 << 15
	MemberJoin      ComponentMask = 1 << 16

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
	Level        events.SL
	FlowLabel    uint32
	HopLimit     uint8
	Scope        uint8
	Join         events.JoinState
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
