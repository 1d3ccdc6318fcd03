package simulation

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// latest is well past the bridge's last retry.
const latest = 1500 * time.Millisecond

// A delayed packet waits in a slow device, or on its way back. A device takes requests in the order that they came.
type delayed struct {
	mad.Packet
	due    time.Time
	device events.GUID // 0 for a packet to the manager
}

func (w *world) Send(packet *mad.Packet, patience time.Duration) error {
	if packet.Method() == mad.TrapRepress {
		w.repressed++
	}
	if !packet.IsSMP() {
		return w.devices.Send(packet, patience)
	}
	if !packet.ExpectsAnswer() {
		w.answer = packet.MAD
		return nil
	}
	w.sent++
	if w.ambushes[w.sent] != nil {
		w.ambushes[w.sent]()
	}
	if !w.befalls(packet, w.loss) && !w.holdsBack(packet) {
		w.deliver(packet)
	}
	return nil
}

func (w *world) deliver(request *mad.Packet) {
	w.must(w.devices.Send(request, 0))
	if request.Method() == mad.Set {
		w.requireSafe()
	}
}

func (w *world) holdsBack(request *mad.Packet) bool {
	if w.lateness == 0 && len(w.late) == 0 {
		return false
	}
	held := delayed{Packet: *request, device: w.devices.At(request.DRPath())}
	if w.befalls(request, w.lateness) {
		held.due = w.someTime()
	}
	for _, ahead := range w.late {
		if ahead.device == held.device && ahead.due.After(held.due) {
			held.due = ahead.due
		}
	}
	if held.due.IsZero() || held.device == 0 {
		return false
	}
	w.hold(held)
	return true
}

func (w *world) someTime() time.Time {
	return w.now.Add(time.Duration(w.random.Int64N(int64(latest))))
}

func (w *world) hold(packet delayed) {
	w.late = append(w.late, packet)
	slices.SortStableFunc(w.late, func(a, b delayed) int { return a.due.Compare(b.due) })
}

// Receive never reports a loss, so the bridge's own deadlines are tested too.
func (w *world) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	if len(w.injected) > 0 {
		*packet, w.injected = w.injected[0], w.injected[1:]
		return true, nil
	}
	for end := w.now.Add(max(wait, 0)); ; {
		came, err := w.devices.Receive(packet, 0)
		switch {
		case came && (packet.Lost || w.deaf && packet.Method() == mad.Trap || w.befalls(packet, w.loss)):
		case came && w.befalls(packet, w.lateness):
			w.hold(delayed{Packet: *packet, due: w.someTime()})
		case came:
			return true, nil
		case len(w.late) == 0 || w.late[0].due.After(end):
			w.now = end
			return false, err
		default:
			next := w.late[0]
			w.late = w.late[1:]
			if next.due.After(w.now) {
				w.now = next.due
			}
			*packet = next.Packet
			if next.device == 0 {
				return true, nil
			}
			w.deliver(packet)
		}
	}
}

// befalls spares the manager's own port, where no packet crosses a cable.
func (w *world) befalls(packet *mad.Packet, chance float64) bool {
	local := packet.Class() == mad.SubnDirectedRoute && len(packet.DRPath()) == 0
	return !local && chance > 0 && w.random.Float64() < chance
}
