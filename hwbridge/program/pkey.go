package program

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

var (
	errPKeysIgnored = errors.New("the port did not take its partitions")
	errPKeysUnseen  = errors.New("its PKey table is in use, and the plan was made without it")
)

// pkeyTables returns what the plan gives each end port, and each switch port that faces one.
func pkeyTables(s *subnet.Subnet, writes []events.PKeyWrite) map[*subnet.Port]*events.PKeyTable {
	tables := map[*subnet.Port]*events.PKeyTable{}
	for i, write := range writes {
		for _, id := range write.Ports {
			n := s.Nodes[id.Node]
			if n == nil || int(id.Port) >= len(n.Ports) {
				continue
			}
			p := &n.Ports[id.Port]
			tables[p] = &writes[i].Table
			if p.Enforcer() != nil {
				tables[p.Enforcer()] = write.Facing
			}
		}
	}
	return tables
}

// writeOnlyPKeys is a wave that has no other work, and so keeps to the nodes that get a table.
func writeOnlyPKeys(w *wave, writes []events.PKeyWrite) error {
	w.pkeys, w.nodes = pkeyTables(w.Subnet, writes), map[events.GUID]*subnet.Node{}
	for p := range w.pkeys {
		w.nodes[p.Node.GUID] = p.Node
	}
	return writePKeys(w)
}

// writePKeys writes each end port's table and then its switch port's. It follows the arming of links: they carry
// nothing yet, and a device that restarts from here on cannot become active.
func writePKeys(w *wave) error {
	due := w.ports(func(p *subnet.Port) bool {
		return w.pkeys[p] != nil && (p.NeedsLID() || p.State() == events.Unresponsive)
	})
	err := madclient.Each(w.MADs, due, func(p *subnet.Port, done func()) {
		updatePKeys(w, p, func(err error) {
			if err != nil || w.pkeys[p.Enforcer()] == nil {
				done()
				return
			}
			updatePKeys(w, p.Enforcer(), func(error) { done() })
		})
	})
	if err != nil || len(w.applied.Exceptions) > 0 {
		return err
	}
	// Only now, so that a link in use is never held to a table that is yet to be written.
	due = w.ports(func(p *subnet.Port) bool {
		return p.Node.IsSwitch() && p.Peer != nil && withEnforcement(w, p, p.Info) != p.Info
	})
	err = setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo { return withEnforcement(w, p, p.Info.AsIs()) })
	if err != nil || len(w.applied.Exceptions) > 0 {
		return err
	}
	for _, p := range due {
		if withEnforcement(w, p, p.Info) != p.Info && !p.Node.IgnoresEnforcement {
			p.Node.IgnoresEnforcement = true
			w.Logger.Warn("a switch says that it can enforce partitions, but does not take the setting", "port", p.Name())
		}
	}
	return nil
}

// withEnforcement sets the bits of a cabled switch port as the plan says. One with no host enforces nothing.
func withEnforcement(w *wave, p *subnet.Port, info mad.PortInfo) mad.PortInfo {
	if table := w.pkeys[p]; table != nil {
		info.EnforceInbound, info.EnforceOutbound = table.Inbound, table.Outbound
	} else if p.Peer.Enforcer() != p {
		info.EnforceInbound, info.EnforceOutbound = false, false
	}
	return info
}

// updatePKeys reads a port's table unless that is known, and writes the blocks that differ from the plan's.
func updatePKeys(w *wave, p *subnet.Port, done func(error)) {
	want := make(subnet.PKeyTable, p.PKeyCap())
	copy(want, w.pkeys[p].Keys)
	// Queue pairs name PKeys by index, so a running host's table is rewritten only by a plan that knew its order.
	_, logged := w.State.PKeyTables[p.ID()]
	unseen := !logged && !p.Node.IsSwitch() && p.Info.State == mad.Active
	update := func(p *subnet.Port, path mad.DRPath, done func(error)) {
		discovery.ReadPKeys(w.MADs, p, path, func(err error) {
			if err == nil && unseen && !p.PKeys.Equal(want) {
				err = errPKeysUnseen // the sweep that follows a failure logs it
			}
			if err != nil {
				done(err)
				return
			}
			setPKeyBlocks(w.MADs, p, path, want, done)
		})
	}
	w.writePort(p, update, func(err error) {
		if err != nil {
			p.PKeys = nil
		}
		w.note(p, err)
		done(err)
	})
}

func setPKeyBlocks(mads *madclient.Client, p *subnet.Port, path mad.DRPath, want subnet.PKeyTable, done func(error)) {
	for at := 0; at < len(want); at += mad.PKeyBlockSize {
		var block mad.PKeyBlock
		n := copy(block[:], want[at:])
		held := p.PKeys[at : at+n]
		if held.Equal(block[:n]) {
			continue
		}
		mads.Set(path, mad.AttrPKeyTable, p.PKeyModifier(at), block.Encode(), func(data *mad.Data, err error) {
			if err != nil {
				done(err)
				return
			}
			got := mad.DecodePKeyBlock(data)
			copy(held, got[:])
			if !held.Equal(block[:n]) {
				done(errPKeysIgnored)
				return
			}
			setPKeyBlocks(mads, p, path, want, done)
		})
		return
	}
	done(nil)
}
