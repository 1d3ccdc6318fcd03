package mad

import "github.com/fabricctl/fabricctl/events"

// The notices that the SA itself issues.
const (
	GIDInService    events.TrapNumber = 64
	GIDOutOfService events.TrapNumber = 65
	GroupCreated    events.TrapNumber = 66
	GroupDeleted    events.TrapNumber = 67
)

// Wildcards of an InformInfo.
const (
	AnyLID      events.LID        = 0xffff
	AnyTrap     events.TrapNumber = 0xffff
	AnyType                       = 0xffff
	AnyProducer                   = 0xffffff
)

// InformInfo begins or ends a subscription to notices.
type InformInfo struct {
	GID                        GID // if zero, the range of LIDs counts
	LIDRangeBegin, LIDRangeEnd events.LID
	IsGeneric                  uint8
	Subscribe                  uint8
	Type                       uint16
	TrapNumber                 events.TrapNumber
	QPN                        uint32
	RespTimeValue              uint8 // for the answer to a report: 4.096 µs × 2^RespTimeValue
	ProducerType               uint32
}

func (i *InformInfo) layout(c codec) {
	i.GID.layout(c, 0)
	bits(c, 128, 16, &i.LIDRangeBegin)
	bits(c, 144, 16, &i.LIDRangeEnd)
	bits(c, 176, 8, &i.IsGeneric)
	bits(c, 184, 8, &i.Subscribe)
	bits(c, 192, 16, &i.Type)
	bits(c, 208, 16, &i.TrapNumber)
	bits(c, 224, 24, &i.QPN)
	bits(c, 251, 5, &i.RespTimeValue)
	bits(c, 264, 24, &i.ProducerType)
}

// DecodeInformInfo reads the attribute.
func DecodeInformInfo(record Record) (i InformInfo) {
	i.layout(codec{data: record.data()})
	return i
}

// Encode writes the attribute.
func (i InformInfo) Encode() Record {
	var data Data
	i.layout(codec{&data, true})
	return data[:40]
}

// InformInfoRecord describes a subscription.
func InformInfoRecord(subscriber GID, info InformInfo) Record {
	return newRecord(subscriber.bytes(), make([]byte, 8), info.Encode())
}

// ReportNotice is a generic Notice as a report carries it.
type ReportNotice struct {
	Type         uint8
	ProducerType uint32
	TrapNumber   events.TrapNumber
	IssuerLID    events.LID
	Subject      GID // in notices 64 to 67; in others, a part of the details
	IssuerGID    GID

	raw Data
}

// NewReportNotice returns one of the SA's own, with no issuer yet.
func NewReportNotice(number events.TrapNumber, subject GID) ReportNotice {
	const subnetManagement, classManager, generic = 3, 4, 0x80
	notice := ReportNotice{Type: subnetManagement, ProducerType: classManager, TrapNumber: number, Subject: subject}
	notice.raw[0] = generic
	return notice
}

func (b *ReportNotice) layout(c codec) {
	bits(c, 1, 7, &b.Type)
	bits(c, 8, 24, &b.ProducerType)
	bits(c, 32, 16, &b.TrapNumber)
	bits(c, 48, 16, &b.IssuerLID)
	b.Subject.layout(c, 128)
}

// DecodeReportNotice reads a report's record, or a trap's data.
func DecodeReportNotice(record Record) ReportNotice {
	b := ReportNotice{raw: *record.data()}
	b.layout(codec{data: &b.raw})
	b.IssuerGID.layout(codec{data: record[min(len(record), len(b.raw)):].data()}, 0)
	return b
}

// Encode writes the attribute.
func (b ReportNotice) Encode() Record {
	b.layout(codec{&b.raw, true})
	return newRecord(b.raw[:], b.IssuerGID.bytes())
}
