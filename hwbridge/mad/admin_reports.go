package mad

import "github.com/fabricctl/fabricctl/events"

// The notices that the administrator itself issues.
const (
	PortCame     events.TrapNumber = 64
	PortWent     events.TrapNumber = 65
	GroupCreated events.TrapNumber = 66
	GroupDeleted events.TrapNumber = 67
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
	About             GID // if zero, the range of LIDs counts
	FirstLID, LastLID events.LID
	Generic           uint8
	Subscribe         uint8
	Type              uint16
	Number            events.TrapNumber
	QueuePair         uint32
	Patience          uint8 // for the answer to a report: 4.096 µs × 2^Patience
	Producer          uint32
}

func (i *InformInfo) layout(c codec) {
	i.About.layout(c, 0)
	bits(c, 128, 16, &i.FirstLID)
	bits(c, 144, 16, &i.LastLID)
	bits(c, 176, 8, &i.Generic)
	bits(c, 184, 8, &i.Subscribe)
	bits(c, 192, 16, &i.Type)
	bits(c, 208, 16, &i.Number)
	bits(c, 224, 24, &i.QueuePair)
	bits(c, 251, 5, &i.Patience)
	bits(c, 264, 24, &i.Producer)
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

// InformRecord describes a subscription.
func InformRecord(subscriber GID, info InformInfo) Record {
	return newRecord(subscriber.bytes(), make([]byte, 8), info.Encode())
}

// Bulletin is a generic Notice as a report carries it.
type Bulletin struct {
	Type      uint8
	Producer  uint32
	Number    events.TrapNumber
	IssuerLID events.LID
	Subject   GID // in notices 64 to 67; in others, a part of the details
	Issuer    GID

	raw Data
}

// NewBulletin returns one of the administrator's own, with no issuer yet.
func NewBulletin(number events.TrapNumber, subject GID) Bulletin {
	const subnetManagement, classManager, generic = 3, 4, 0x80
	return Bulletin{Type: subnetManagement, Producer: classManager, Number: number, Subject: subject, raw: Data{generic}}
}

func (b *Bulletin) layout(c codec) {
	bits(c, 1, 7, &b.Type)
	bits(c, 8, 24, &b.Producer)
	bits(c, 32, 16, &b.Number)
	bits(c, 48, 16, &b.IssuerLID)
	b.Subject.layout(c, 128)
}

// DecodeBulletin reads a report's record, or a trap's data.
func DecodeBulletin(record Record) Bulletin {
	b := Bulletin{raw: *record.data()}
	b.layout(codec{data: &b.raw})
	b.Issuer.layout(codec{data: record[min(len(record), len(b.raw)):].data()}, 0)
	return b
}

// Encode writes the attribute.
func (b Bulletin) Encode() Record {
	b.layout(codec{&b.raw, true})
	return newRecord(b.raw[:], b.Issuer.bytes())
}
