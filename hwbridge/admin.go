package hwbridge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
)

type administration struct {
	sa.SA
	warned time.Time // of a refused join
}

// takeQuery takes any packet of the administration class.
func (b *Bridge) takeQuery(packet *mad.Packet) {
	switch {
	case packet.Lost || !b.rules():
	case packet.IsAnswer():
		b.admin.Acknowledge(packet)
	case packet.IsQuery():
		b.Gauges.Queries.Add(1)
		if !b.admin.Take(packet, b.Now()) {
			b.Gauges.Shed.Add(1)
		}
	}
}

// administer answers queries that have waited.
func (b *Bridge) administer() (more bool, err error) {
	if !b.rules() {
		return false, nil
	}
	answering := b.answerSome()
	granting, err := b.admin.Grant(func(granted *events.Memberships) error { return b.publish(0, granted) })
	return answering || granting, err
}

// answerMeanwhile answers what needs no event, while the log keeps the bridge waiting.
func (b *Bridge) answerMeanwhile() {
	if b.rules() {
		b.answerSome()
	}
}

func (b *Bridge) answerSome() (more bool) {
	more, shed := b.admin.Turn(sa.Sources{
		State: b.saState(), Now: b.Now(), Healing: b.healing(), Prefix: cmp.Or(b.saState().Prefix, mad.SubnetPrefix),
		Key: b.Keys.SAKey, Devices: asRead{b},
	})
	b.Gauges.Shed.Add(uint64(shed))
	return more
}

// asRead gives the administrator the devices as the bridge last read them.
type asRead struct{ *Bridge }

func (b asRead) PortInfo(end events.PortID) (mad.PortInfo, bool) {
	if d := b.view.devices[end.Node]; d != nil && int(end.Port) < len(d.ports) {
		return d.ports[end.Port].info, true
	}
	return mad.PortInfo{}, false
}

func (b asRead) Managers() []mad.SMInfo {
	managers := []mad.SMInfo{b.smInfo()}
	for _, end := range slices.SortedFunc(maps.Keys(b.view.managers), events.PortID.Compare) {
		if other := b.heard[b.view.managers[end].guid].SMInfo; other.GUID != 0 {
			other.SMKey = 0 // it is not ours to tell
			managers = append(managers, other)
		}
	}
	return managers
}

func (b asRead) Send(packet *mad.Packet, patience time.Duration) {
	_ = b.Transport.Send(packet, patience) // the host asks again; a dead port shows in our own requests
}
