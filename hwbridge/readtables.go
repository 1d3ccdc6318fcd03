package hwbridge

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// doubtTable keeps the survey from ending before a switch's table is read, or the switch is out of reach.
func (s *survey) doubtTable(d *device) { s.mark(d).unread = true }

func (s *survey) unreadTables() []*device {
	return slices.DeleteFunc(slices.Clone(s.view.switches), func(d *device) bool {
		return !d.reached || s.marks[d] == nil || !s.marks[d].unread
	})
}

// readTable finds what a switch really holds. Entries above its top do not forward, whatever they say.
func (s *survey) readTable(d *device, done func()) {
	var table fabric.LFT
	var next func()
	next = func() {
		if entries := d.entries(); len(table) >= entries {
			s.tables[d.GUID] = s.State.LFTs[d.GUID].Diff(table[:entries])
			s.readBranches(d, done)
			return
		}
		s.exchange.get(d.path, mad.AttrLFT, mad.Modifier(len(table)/events.LFTBlockSize), func(data *mad.Data, err error) {
			if err != nil {
				s.miss(d)
				done()
				return
			}
			for _, entry := range data {
				table = append(table, events.Port(entry))
			}
			next()
		})
	}
	next()
}

// entries returns how much of a switch's table is in force.
func (d *device) entries() int {
	if d.info.LinearFDBTop == 0 {
		return 0
	}
	return min(int(min(d.info.LinearFDBTop, events.MaxLID))+1, int(d.info.LinearFDBCap))
}

// readBranches finds what a switch's multicast table really holds. One that has had no routes since it was powered
// on holds at most what a write of ours left just after that, which spares a new fabric the reading.
func (s *survey) readBranches(d *device, done func()) {
	held := projector.LastKnownMFT(s.State, d.GUID)
	entries, found := d.groupEntries(), map[events.MLID]events.PortMask{}
	if d.info.LinearFDBTop == 0 && len(held) == 0 && !d.branched {
		entries = min(entries, s.groupEntriesInUse())
	}
	var block mad.MFTBlock
	var read func(mad.MFTPosition)
	read = func(place mad.MFTPosition) {
		if place.Block*mad.MFTBlockSize >= entries {
			s.branches[d.GUID], s.mark(d).unread, d.branched = differences(d, held, found), false, len(found) > 0
			done()
			return
		}
		s.exchange.get(d.path, mad.AttrMFT, place.Modifier(), func(data *mad.Data, err error) {
			switch {
			case err == errSilent:
				s.miss(d)
				done()
				return
			case err != nil: // its table ends sooner than it says
				entries, data = 0, new(mad.Data)
			}
			block.Decode(place.Position, data)
			if place.Position+1 < mad.Positions(d.PortCount) {
				read(mad.MFTPosition{Block: place.Block, Position: place.Position + 1})
				return
			}
			for i, ports := range block {
				if !ports.Empty() && int(place.MLID(i)-events.FirstMLID) < entries {
					found[place.MLID(i)] = ports.And(d.allPorts())
				}
			}
			read(mad.MFTPosition{Block: place.Block + 1})
		})
	}
	read(mad.MFTPosition{})
}

// groupEntriesInUse returns how much of a multicast table holds all the groups, in whole blocks.
func (s *survey) groupEntriesInUse() (entries int) {
	for _, group := range s.State.Multicast.Groups {
		if group.MLID != 0 {
			entries = max(entries, (mad.MFTBlockOf(group.MLID)+1)*mad.MFTBlockSize)
		}
	}
	return entries
}

func differences(d *device, held, found map[events.MLID]events.PortMask) (branches []events.MFTEntry) {
	either := maps.Clone(held)
	maps.Copy(either, found)
	for _, mlid := range slices.Sorted(maps.Keys(either)) {
		if held[mlid] != found[mlid] {
			branches = append(branches, events.MFTEntry{Switch: d.GUID, MLID: mlid, Ports: found[mlid]})
		}
	}
	return branches
}
