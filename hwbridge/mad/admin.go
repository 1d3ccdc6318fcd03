package mad

import "github.com/fabricctl/fabricctl/events"

// Statuses of the subnet administrator.
const (
	NoResources    Status = 0x100
	NoRecords      Status = 0x300
	TooManyRecords Status = 0x400
	InvalidGID     Status = 0x500
	UnknownVersion Status = 0x04
)

// AdminVersion is the version of the administration class.
const AdminVersion = 2

const (
	transferAt      = 24 // the header of a transfer in segments
	recordSizeAt    = 44
	componentsAt    = 48
	recordsAt       = 56
	transferVersion = 1
	transferData    = 1
	transferActive  = 1
)

// Version returns the version of the datagram's class.
func (m *MAD) Version() uint8 { return m[2] }

// Components says which fields of a query's record count.
type Components uint64

// Query returns the record of an administration request, and which of its fields count.
func (m *MAD) Query() (*Data, Components) {
	return (*Data)(m[recordsAt:]), Components(wire.Uint64(m[componentsAt:]))
}

// NewQuery returns an administration request.
func NewQuery(method Method, attribute Attribute, record Data, components Components) MAD {
	m := NewSMP(Administration, method, attribute, 0, Data{})
	m[2] = AdminVersion
	wire.PutUint64(m[componentsAt:], uint64(components))
	copy(m[recordsAt:], record[:])
	return m
}

// AnswerQuery turns an administration request into its answer. That of a GetTable is a transfer of any length.
func (p *Packet) AnswerQuery(status Status, records ...Data) {
	table := p.Method() == GetTable && status == OK
	p.Answer(status)
	clear(p.MAD[transferAt:componentsAt]) // the key above all: it must not be echoed
	clear(p.MAD[recordsAt:])
	if len(records) > 0 {
		wire.PutUint16(p.MAD[recordSizeAt:], uint16(len(records[0])/8))
		copy(p.MAD[recordsAt:], records[0][:])
	}
	if table {
		copy(p.MAD[transferAt:], []byte{transferVersion, transferData, transferActive})
		p.Whole = append(make([]byte, 0, recordsAt+len(records)*len(Data{})), p.MAD[:recordsAt]...)
		for _, record := range records {
			p.Whole = append(p.Whole, record[:]...)
		}
	}
}

// ClassPortInfo returns the administrator's, which claims no optional feature.
func ClassPortInfo() Data { return Data{0: 1, 1: AdminVersion, 7: SubnetTimeout} }

// The components of a PathRecord that select paths.
const (
	ByToGID       Components = 1 << 2
	ByFromGID     Components = 1 << 3
	ByToLID       Components = 1 << 4
	ByFromLID     Components = 1 << 5
	ByPartition   Components = 1 << 13
	ByLevel       Components = 1 << 15
	ByMTU         Components = 3 << 16 // the selector and the value
	ByRate        Components = 3 << 18
	WithServiceID Components = 3 << 0
	WithClass     Components = 1 << 10
)

// GID is a port's global address.
type GID struct {
	Prefix uint64
	GUID   events.GUID
}

// Selector says how a query's value bounds the answer's.
type Selector uint8

// The selectors.
const (
	Above Selector = iota
	Below
	Exactly
	Best
)

// RateCode names a link's signalling rate.
type RateCode uint8

// PathRecord is how one port should address another.
type PathRecord struct {
	ServiceID      uint64
	To, From       GID
	ToLID, FromLID events.LID
	TrafficClass   uint8
	Reversible     bool
	Partition      uint16
	Level          events.Level

	MTUSelector, RateSelector, LifeSelector Selector

	MTU  MTU
	Rate RateCode
	Life uint8
}

func (r *PathRecord) layout(c codec) {
	bits(c, 0, 64, &r.ServiceID)
	bits(c, 64, 64, &r.To.Prefix)
	bits(c, 128, 64, &r.To.GUID)
	bits(c, 192, 64, &r.From.Prefix)
	bits(c, 256, 64, &r.From.GUID)
	bits(c, 320, 16, &r.ToLID)
	bits(c, 336, 16, &r.FromLID)
	bits(c, 384, 8, &r.TrafficClass)
	flag(c, 392, &r.Reversible)
	bits(c, 400, 16, &r.Partition)
	bits(c, 428, 4, &r.Level)
	bits(c, 432, 2, &r.MTUSelector)
	bits(c, 434, 6, &r.MTU)
	bits(c, 440, 2, &r.RateSelector)
	bits(c, 442, 6, &r.Rate)
	bits(c, 448, 2, &r.LifeSelector)
	bits(c, 450, 6, &r.Life)
}

// DecodePathRecord reads the attribute.
func DecodePathRecord(data *Data) (r PathRecord) {
	r.layout(codec{data: data})
	return r
}

// Encode writes the attribute.
func (r PathRecord) Encode() (data Data) {
	r.layout(codec{&data, true})
	return data
}
