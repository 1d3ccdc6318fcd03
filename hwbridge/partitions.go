package hwbridge

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// keyed is what we know of a port's table of partitions. The zero value is nothing.
type keyed struct {
	table  keyTable   // nil until it has been read
	config events.Seq // that it was made to follow
}

var errKeysIgnored = errors.New("the port did not take its partitions")

// partition gives end ports their partitions, and has the switch ports that face them enforce those. It follows
// the arming of links: they carry nothing yet, and a device that restarts from here on cannot become active.
func (w *wave) partition() error {
	ring := w.State.PKeys()
	stale := func(p *port) bool {
		return p != nil && (p.keyed.table == nil || p.keyed.config != w.State.LastConfig())
	}
	due := w.ports(func(p *port) bool { return p.hasAddress() && (stale(p) || stale(p.guard())) })
	err := each(w.exchange, due, func(p *port, done func()) {
		w.rekey(p, func() keyTable { return w.keysFor(p, ring) }, func(ok bool) {
			if guard := p.guard(); ok && guard != nil {
				w.rekey(guard, func() keyTable { return p.keyed.table.packed(guard.keyRoom()) }, func(bool) { done() })
			} else {
				done()
			}
		})
	})
	if err != nil || len(w.applied.Exceptions) > 0 {
		return err
	}
	for _, p := range due {
		if guard := p.guard(); guard != nil && p.keyed.table.used() > guard.keyRoom() {
			w.Logger.Warn("a switch port has no room for its host's partitions, so it does not enforce them", "port", guard.name(), "room", guard.keyRoom())
		}
	}
	// Only now, so that a link in use is never held to a table that is yet to be written.
	return w.setPorts(w.ports(func(p *port) bool { return p.misenforces(p.heldByPeer()) }), func(p *port) mad.PortInfo {
		want := p.info.AsIs()
		want.EnforceInbound, want.EnforceOutbound = p.checks(p.heldByPeer())
		return want
	})
}

// keysFor returns the table that an end port should have, given the one that it has.
func (w *wave) keysFor(p *port, ring *projector.PKeys) keyTable {
	table, left := p.keyed.table.rearranged(p.partitions(ring))
	if len(left) > 0 {
		w.Logger.Warn("a port has no room for all its partitions", "port", p.name(), "room", len(table), "left_out", left)
	}
	return table
}

func (p *port) partitions(ring *projector.PKeys) []events.PKey {
	return ring.Keys(p.owner.Kind, &events.PortStatus{PortID: p.end(), GUID: p.guid})
}

// guard returns the switch port that can hold a host to its partitions, if there is one.
func (p *port) guard() *port {
	if p.owner.isSwitch() || p.peer == nil || !p.peer.owner.isSwitch() || p.peer.keyRoom() == 0 {
		return nil
	}
	return p.peer
}

func (p *port) keyRoom() int {
	if p.addressed() == p {
		return max(1, p.owner.Keys)
	}
	return int(p.owner.info.PartitionEnforcementCap)
}

func (p *port) heldByPeer() keyTable {
	if p.peer == nil {
		return nil
	}
	return p.peer.keyed.table
}

// checks returns whether a switch port should drop foreign packets on their way in and out, given its peer's table.
func (p *port) checks(peers keyTable) (in, out bool) {
	guards := p.peer.guard() == p && peers.used() <= p.keyRoom()
	return guards && p.owner.info.InboundEnforcementCap, guards && p.owner.info.OutboundEnforcementCap
}

func (p *port) misenforces(peers keyTable) bool {
	if !p.owner.isSwitch() || p.peer == nil {
		return false
	}
	in, out := p.checks(peers)
	return in != p.info.EnforceInbound || out != p.info.EnforceOutbound
}

// rekey reads a port's table unless that is known, and writes the blocks that differ from what is then wanted.
func (w *wave) rekey(p *port, wanted func() keyTable, done func(ok bool)) {
	finish := func(err error) {
		p.keyed.config = w.State.LastConfig()
		if err != nil {
			p.keyed = keyed{}
			w.except(p, nil, err)
		}
		done(err == nil)
	}
	path, reachable := w.view.pathTo(p)
	if !reachable || w.abandoned() {
		finish(errNotSent)
		return
	}
	w.exchange.readKeys(p, path, func(err error) {
		if err != nil {
			finish(err)
			return
		}
		w.exchange.writeKeys(p, path, wanted(), finish)
	})
}

func (p *port) keysAt(index int) mad.Modifier {
	if p.owner.isSwitch() {
		return mad.PKeyModifier(p.number, index)
	}
	return mad.PKeyModifier(0, index)
}

func (x *exchange) readKeys(p *port, path mad.DRPath, done func(error)) {
	at := len(p.keyed.table)
	if at >= p.keyRoom() {
		done(nil)
		return
	}
	x.get(path, mad.AttrPKeyTable, p.keysAt(at), func(data *mad.Data, err error) {
		if err != nil {
			p.keyed = keyed{}
			done(err)
			return
		}
		block := mad.DecodePKeyBlock(data)
		p.keyed.table = append(p.keyed.table, block[:min(len(block), p.keyRoom()-at)]...)
		x.readKeys(p, path, done)
	})
}

func (x *exchange) writeKeys(p *port, path mad.DRPath, want keyTable, done func(error)) {
	for at := 0; at < len(want); at += mad.PKeyBlockSize {
		var block mad.PKeyBlock
		n := copy(block[:], want[at:])
		held := p.keyed.table[at : at+n]
		if held.equal(block[:n]) {
			continue
		}
		x.set(path, mad.AttrPKeyTable, p.keysAt(at), block.Encode(), func(data *mad.Data, err error) {
			if err == nil {
				got := mad.DecodePKeyBlock(data)
				copy(held, got[:])
				if held.equal(block[:n]) {
					x.writeKeys(p, path, want, done)
					return
				}
				err = errKeysIgnored
			}
			done(err)
		})
		return
	}
	done(nil)
}
