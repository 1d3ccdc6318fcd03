package program

import (
	"errors"

	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

var errPKeysIgnored = errors.New("the port did not take its partitions")

// writePKeys gives end ports their partitions, and has the switch ports that face them enforce those. It follows
// the arming of links: they carry nothing yet, and a device that restarts from here on cannot become active.
func writePKeys(w *wave) error {
	config := w.State.PKeys()
	stale := func(p *subnet.Port) bool {
		return p != nil && (p.PKeys == nil || p.PKeysConfig != w.State.LastConfig())
	}
	due := w.ports(func(p *subnet.Port) bool { return p.NeedsLID() && (stale(p) || stale(p.Enforcer())) })
	err := madclient.Each(w.MADs, due, func(p *subnet.Port, done func()) {
		own := func() subnet.PKeyTable { return wantedPKeys(w, p, config) }
		updatePKeys(w, p, own, func(err error) {
			enforcer := p.Enforcer()
			if err != nil || enforcer == nil {
				done()
				return
			}
			hosts := func() subnet.PKeyTable { return p.PKeys.Packed(enforcer.PKeyCap()) }
			updatePKeys(w, enforcer, hosts, func(error) { done() })
		})
	})
	if err != nil || len(w.applied.Exceptions) > 0 {
		return err
	}
	for _, p := range due {
		enforcer := p.Enforcer()
		if enforcer != nil && p.PKeys.Used() > enforcer.PKeyCap() {
			w.Logger.Warn("a switch port has no room for its host's partitions, so it does not enforce them",
				"port", enforcer.Name(), "room", enforcer.PKeyCap())
		}
	}
	return setEnforcement(w) // only now, so that a link in use is never held to a table that is yet to be written
}

func setEnforcement(w *wave) error {
	due := w.ports(func(p *subnet.Port) bool {
		return p.Node.IsSwitch() && p.Peer != nil && p.EnforcementDiffers(p.Peer.PKeys)
	})
	return setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := p.Info.AsIs()
		want.EnforceInbound, want.EnforceOutbound = p.Enforcement(p.Peer.PKeys)
		return want
	})
}

// wantedPKeys returns the table that an end port should have, given the one that it has.
func wantedPKeys(w *wave, p *subnet.Port, config *projector.PKeys) subnet.PKeyTable {
	table, left := p.PKeys.Rearranged(p.Partitions(config))
	if len(left) > 0 {
		const message = "a port has no room for all its partitions"
		w.Logger.Warn(message, "port", p.Name(), "room", len(table), "left_out", left)
	}
	return table
}

// updatePKeys reads a port's table unless that is known, and writes the blocks that differ from what is then wanted.
func updatePKeys(w *wave, p *subnet.Port, wanted func() subnet.PKeyTable, done func(error)) {
	update := func(p *subnet.Port, path mad.DRPath, done func(error)) {
		discovery.ReadPKeys(w.MADs, p, path, func(err error) {
			if err != nil {
				done(err)
				return
			}
			setPKeyBlocks(w.MADs, p, path, wanted(), done)
		})
	}
	w.writePort(p, update, func(err error) {
		p.PKeysConfig = w.State.LastConfig()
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
