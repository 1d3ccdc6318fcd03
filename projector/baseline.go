package projector

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Baseline is the LFTs as they were before failures and drains changed them, kept as their difference from the held
// ones. A router moves entries back to it when their paths are whole again, so balance does not decay. It is only
// advice: no entry of it is used unchecked.
type Baseline struct {
	Entries map[events.LID]map[events.GUID]events.Port // that have moved, by LID and switch
	Moved   int                                        // how many those are
	LFTs    fabric.LFTs                                // of switches that left or restarted, until a plan has served them

	Gained map[events.PortID]events.Seq // came up, or were undrained or released, since the last completed plan
}

// maxMoved bounds the memory of a Baseline, which is given up when it would grow larger.
// An entry of a whole LFT takes a sixteenth of the room of one that has moved.
const maxMoved = 2 << 20

// Port returns the baseline's entry, given the one that a switch holds.
func (b *Baseline) Port(guid events.GUID, lid events.LID, held events.Port) events.Port {
	port, moved := b.Entries[lid][guid]
	if moved {
		return port
	}
	port = b.LFTs[guid].Port(lid)
	if port != events.NoRoute {
		return port
	}
	return held
}

func (b *Baseline) forget() { b.Entries, b.Moved, b.LFTs = nil, 0, nil }

// before takes note of an event that is about to be folded, and of the LFT entries that it changes.
func (b *Baseline) before(s *State, body events.Body, changes []events.TableChange) {
	onOneVL := s.Routing.Engine != "" && s.Routing.Engine != events.LASH // LASH finds its own way back
	if !onOneVL || s.Routing.Renewed > s.Marks.Settled || s.Master != 0 || s.Config.Observe {
		return
	}
	seen, observed := body.(*events.Observation)
	if observed {
		b.noteGains(s.Topology, seen, s.Seq)
		for _, guid := range seen.Gone {
			b.keepLFT(guid, unpadded(s.LFTs[guid]))
		}
	}
	var rerouted []events.LID
	if s.Plan.Plan != nil && s.Plan.Basis > s.Marks.Settled {
		rerouted = s.Plan.Rerouted
	}
	for _, change := range changes {
		held := unpadded(s.LFTs[change.Switch])
		if observed && change.Runs.Len() > len(held)/4 {
			b.keepLFT(change.Switch, held)
		}
		if b.LFTs[change.Switch] == nil {
			b.noteWrites(change, held, rerouted)
		}
		if b.Moved+len(b.LFTs)*len(held)/16 > maxMoved {
			b.forget()
			return
		}
	}
}

// unpadded returns an LFT up to its last route. The router pads those of its state, and the fold must not tell.
func unpadded(lft fabric.LFT) fabric.LFT {
	for len(lft) > 0 && lft[len(lft)-1] == events.NoRoute {
		lft = lft[:len(lft)-1]
	}
	return lft
}

func (b *Baseline) noteGains(t *fabric.Topology, seen *events.Observation, seq events.Seq) {
	for _, now := range seen.Ports {
		was := t.Port(now.PortID)
		if now.Cabled() && (was == nil || was.Peer != now.Peer || now.State == events.Waiting) {
			b.gain(seq, now.PortID, now.Peer)
		}
	}
}

func (b *Baseline) gain(seq events.Seq, ports ...events.PortID) {
	if b.Gained == nil {
		b.Gained = map[events.PortID]events.Seq{}
	}
	for _, port := range ports {
		b.Gained[port] = seq
	}
}

// keepLFT keeps the baseline of a switch whole, which takes less time and room than entry by entry.
func (b *Baseline) keepLFT(guid events.GUID, held fabric.LFT) {
	if len(held) == 0 || b.LFTs[guid] != nil {
		return
	}
	if (len(b.LFTs)+1)*len(held)/16 > maxMoved {
		b.forget()
	}
	lft := slices.Clone(held)
	for lid, column := range b.Entries {
		port, moved := column[guid]
		if moved {
			lft = lft.Write(events.Runs{}.Add(lid, port))
			b.remove(guid, lid)
		}
	}
	if b.LFTs == nil {
		b.LFTs = fabric.LFTs{}
	}
	b.LFTs[guid] = lft
}

// rename passes the LFT of a switch that has left to its replacement.
func (b *Baseline) rename(from, to events.GUID) {
	if b.LFTs[from] != nil {
		b.LFTs[to] = b.LFTs[from]
		delete(b.LFTs, from)
	}
}

func (b *Baseline) noteWrites(change events.TableChange, held fabric.LFT, rerouted []events.LID) {
	for lid, port := range change.Runs.All() {
		_, lasting := slices.BinarySearch(rerouted, lid)
		base, moved := b.Entries[lid][change.Switch]
		if moved && (lasting || base == port) {
			b.remove(change.Switch, lid)
		} else if !moved && !lasting {
			b.add(change.Switch, lid, held.Port(lid), port)
		}
	}
}

func (b *Baseline) add(guid events.GUID, lid events.LID, base, now events.Port) {
	if base == now || base == events.NoRoute {
		return
	}
	if b.Entries == nil {
		b.Entries = map[events.LID]map[events.GUID]events.Port{}
	}
	if b.Entries[lid] == nil {
		b.Entries[lid] = map[events.GUID]events.Port{}
	}
	b.Entries[lid][guid] = base
	b.Moved++
}

func (b *Baseline) remove(guid events.GUID, lid events.LID) {
	delete(b.Entries[lid], guid)
	if len(b.Entries[lid]) == 0 {
		delete(b.Entries, lid)
	}
	b.Moved--
	if b.Moved == 0 {
		b.Entries = nil
	}
}

// after takes note of an event that was folded, before which the plan with this basis was the last completed.
func (b *Baseline) after(s *State, settled events.Seq) {
	renewed := s.Plan.Seq == s.Seq && s.Routing.Renewed > settled
	if renewed || s.Marks.Latest(Takeover|OtherMaster) == s.Seq {
		b.forget()
	}
	if s.Marks.Settled == settled {
		return
	}
	// Earlier releases gave new cables their share without saying which entries had moved for good.
	if s.Routing.Grown > settled && s.Routing.Cables == 0 && len(s.Plan.Rerouted) == 0 {
		b.forget()
	}
	maps.DeleteFunc(b.Gained, func(_ events.PortID, seq events.Seq) bool { return seq <= s.Marks.Settled })
	if len(b.Gained) == 0 {
		b.Gained = nil
	}
	for guid, lft := range b.LFTs {
		if s.Topology.Nodes[guid] != nil {
			b.compare(guid, lft, s.LFTs[guid], s.Plan.Rerouted)
			delete(b.LFTs, guid)
		}
	}
	if len(b.LFTs) == 0 {
		b.LFTs = nil
	}
	if b.Moved > maxMoved {
		b.forget()
	}
}

// compare notes the entries in which a switch that is back differs from its baseline.
func (b *Baseline) compare(guid events.GUID, base, held fabric.LFT, rerouted []events.LID) {
	for lid, port := range base.Diff(held).All() {
		_, lasting := slices.BinarySearch(rerouted, lid)
		if !lasting && b.Moved <= maxMoved {
			b.add(guid, lid, base.Port(lid), port)
		}
	}
}
