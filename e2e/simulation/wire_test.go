package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
)

// A wire is the bridge's transport. It loses and delays MADs, and moves the clock while the bridge waits.
type wire struct {
	devices  *sim.Fabric
	now      *time.Time
	random   *rand.Rand
	afterSet func()

	loss      float64 // the chance for a MAD, each way
	lateness  float64 // likewise
	loseTraps bool
	triggers  map[int]func() // what happens when that many SMPs have been sent
	injected  []mad.Packet
	late      []delayed

	sent      int     // SMPs that expect an answer
	repressed int     // traps
	answer    mad.MAD // the manager's latest to an SMP
}

// latest is well past the bridge's last retry.
const latest = 1500 * time.Millisecond

// A delayed packet waits in a slow device, or on its way back. A device takes requests in the order that they came.
type delayed struct {
	mad.Packet
	due    time.Time
	device events.GUID // 0 for a packet to the manager
}

func (w *wire) Send(packet *mad.Packet, timeout time.Duration) error {
	if packet.Method() == mad.TrapRepress {
		w.repressed++
	}
	if !packet.IsSMP() {
		return w.devices.Send(packet, timeout)
	}
	if !packet.ExpectsAnswer() {
		w.answer = packet.MAD
		return nil
	}
	w.sent++
	if w.triggers[w.sent] != nil {
		w.triggers[w.sent]()
	}
	if !w.happens(packet, w.loss) && !w.holdsBack(packet) {
		w.deliver(packet)
	}
	return nil
}

func (w *wire) deliver(request *mad.Packet) {
	_ = w.devices.Send(request, 0) // it never fails
	if request.Method() == mad.Set {
		w.afterSet()
	}
}

func (w *wire) holdsBack(request *mad.Packet) bool {
	if w.lateness == 0 && len(w.late) == 0 {
		return false
	}
	held := delayed{Packet: *request, device: w.devices.At(request.DRPath())}
	if w.happens(request, w.lateness) {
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

func (w *wire) someTime() time.Time {
	return w.now.Add(time.Duration(w.random.Int64N(int64(latest))))
}

func (w *wire) hold(packet delayed) {
	w.late = append(w.late, packet)
	slices.SortStableFunc(w.late, func(a, b delayed) int { return a.due.Compare(b.due) })
}

// Receive never reports a loss, so the bridge's own deadlines are tested too.
func (w *wire) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	if len(w.injected) > 0 {
		*packet, w.injected = w.injected[0], w.injected[1:]
		return true, nil
	}
	for end := w.now.Add(max(wait, 0)); ; {
		came, err := w.devices.Receive(packet, 0)
		switch {
		case came && (packet.Lost || w.loseTraps && packet.Method() == mad.Trap || w.happens(packet, w.loss)):
		case came && w.happens(packet, w.lateness):
			w.hold(delayed{Packet: *packet, due: w.someTime()})
		case came:
			return true, nil
		case len(w.late) == 0 || w.late[0].due.After(end):
			*w.now = end
			return false, err
		default:
			next := w.late[0]
			w.late = w.late[1:]
			if next.due.After(*w.now) {
				*w.now = next.due
			}
			*packet = next.Packet
			if next.device == 0 {
				return true, nil
			}
			w.deliver(packet)
		}
	}
}

// happens spares the manager's own port, where no packet crosses a cable.
func (w *wire) happens(packet *mad.Packet, chance float64) bool {
	local := packet.Class() == mad.SubnDirectedRoute && len(packet.DRPath()) == 0
	return !local && chance > 0 && w.random.Float64() < chance
}
