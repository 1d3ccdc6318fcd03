package mad

import "github.com/fabricctl/fabricctl/events"

// The components of a PathRecord that select paths.
const (
	PathServiceID ComponentMask = 3 << 0
	PathDGID      ComponentMask = 1 << 2
	PathSGID      ComponentMask = 1 << 3
	PathDLID      ComponentMask = 1 << 4
	PathSLID      ComponentMask = 1 << 5
	PathTClass    ComponentMask = 1 << 10
	PathNumbPath  ComponentMask = 1 << 12
	PathPKey      ComponentMask = 1 << 13
	PathQoSClass  ComponentMask = 1 << 14
	PathSL        ComponentMask = 1 << 15
	PathMTU       ComponentMask = 3 << 16 // the selector and the value
	PathRate      ComponentMask = 3 << 18
	PathLife      ComponentMask = 3 << 20
)

// Selector says how a query's value bounds the answer's.
type Selector uint8

// The selectors.
const (
	GreaterThan Selector = iota
	LessThan
	Exactly
	Best
)

// Limits are what a path or a group carries. In an answer every selector is Exactly.
type Limits struct {
	MTUSelector, RateSelector, LifeSelector Selector

	MTU  MTU
	Rate events.RateCode
	Life uint8 // of a packet: 4.096 µs × 2^Life
}

// Exact returns the limits of an answer.
func Exact(mtu MTU, rate events.RateCode, life uint8) Limits {
	return Limits{Exactly, Exactly, Exactly, mtu, rate, life}
}

func (l *Limits) layout(c codec, mtuAt, rateAt uint) {
	bits(c, mtuAt, 2, &l.MTUSelector)
	bits(c, mtuAt+2, 6, &l.MTU)
	bits(c, rateAt, 2, &l.RateSelector)
	bits(c, rateAt+2, 6, &l.Rate)
	bits(c, rateAt+8, 2, &l.LifeSelector)
	bits(c, rateAt+10, 6, &l.Life)
}

// PathRecord is how one port should address another.
type PathRecord struct {
	ServiceID    uint64
	DGID, SGID   GID
	DLID, SLID   events.LID
	FlowLabel    uint32
	HopLimit     uint8
	TrafficClass uint8
	Reversible   bool
	NumbPath     uint8 // the most paths that are wanted for a pair of ports
	PKey         events.PKey
	QoSClass     uint16
	SL           events.SL
	Preference   uint8 // lower is better
	Limits
}

func (r *PathRecord) layout(c codec) {
	bits(c, 0, 64, &r.ServiceID)
	r.DGID.layout(c, 64)
	r.SGID.layout(c, 192)
	bits(c, 320, 16, &r.DLID)
	bits(c, 336, 16, &r.SLID)
	bits(c, 356, 20, &r.FlowLabel)
	bits(c, 376, 8, &r.HopLimit)
	bits(c, 384, 8, &r.TrafficClass)
	flag(c, 392, &r.Reversible)
	bits(c, 393, 7, &r.NumbPath)
	bits(c, 400, 16, &r.PKey)
	bits(c, 416, 12, &r.QoSClass)
	bits(c, 428, 4, &r.SL)
	r.Limits.layout(c, 432, 440)
	bits(c, 456, 8, &r.Preference)
}

// DecodePathRecord reads the attribute.
func DecodePathRecord(record Record) (r PathRecord) {
	r.layout(codec{data: record.data()})
	return r
}

// Encode writes the attribute.
func (r PathRecord) Encode() Record {
	var data Data
	r.layout(codec{&data, true})
	return data[:]
}
