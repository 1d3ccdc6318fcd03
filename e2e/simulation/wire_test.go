package simulation

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/election"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
)

// An idle bridge waits so long for a MAD. At rest that wait lasts until its next poll is due, and so costs one step.
const idleWait, longWait = 20 * time.Millisecond, election.PollInterval

// A wire is a bridge's transport. It counts what passes, and lets a test act between two SMPs.
type wire struct {
	port   *sim.SMPort
	trace  func(way string, packet *mad.Packet)
	sa     *saWatch // or nil
	onSend func()   // or nil

	loseTraps    bool
	hearsStandby bool           // then trap 144 still comes, by which a standby asks again and again for a handover
	triggers     map[int]func() // what happens when that many SMPs have been sent
	alarms       []func() bool  // called before each wait, until they say that they are done
	injected     []mad.Packet

	oversleeps bool // if the next wait is an idle one, as only the first of a step can be

	sent      int     // SMPs that expect an answer
	repressed int     // traps
	answer    mad.MAD // the manager's latest to an SMP
}

func (w *wire) reopen() {
	w.port.Reopen()
	if w.sa != nil {
		w.sa.restarted()
	}
}

func (w *wire) Send(packet *mad.Packet, timeout time.Duration) error {
	w.oversleeps = false
	if w.onSend != nil {
		w.onSend()
	}
	if w.sa != nil {
		w.sa.sent(packet)
	}
	if packet.Method() == mad.TrapRepress {
		w.repressed++
	}
	switch {
	case !packet.IsSMP():
	case !packet.ExpectsAnswer():
		w.answer = packet.MAD
	default:
		w.sent++
		if w.triggers[w.sent] != nil {
			w.triggers[w.sent]()
		}
	}
	w.trace("sent", packet)
	return w.port.Send(packet, timeout)
}

func (w *wire) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	if w.oversleeps && wait == idleWait {
		wait = longWait
	}
	w.oversleeps = false
	w.alarms = slices.DeleteFunc(w.alarms, func(alarm func() bool) bool { return alarm() })
	if len(w.injected) > 0 {
		*packet, w.injected = w.injected[0], w.injected[1:]
		return true, nil
	}
	if w.sa != nil && !w.sa.manager.isMaster() {
		w.sa.restarted()
	}
	if w.sa != nil && wait > 0 {
		w.sa.beforeWait()
	}
	for ; ; wait = 0 {
		came, err := w.port.Receive(packet, wait)
		if came {
			w.trace("came", packet)
		}
		if came && w.sa != nil {
			w.sa.received(packet)
		}
		if !came || !w.loses(packet) {
			return came, err
		}
	}
}

func (w *wire) loses(packet *mad.Packet) bool {
	if !w.loseTraps || packet.Method() != mad.Trap {
		return false
	}
	return !w.hearsStandby || mad.DecodeNotice(packet.Data()).Number != events.TrapLocalChange
}
