package hwbridge

import (
	"errors"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

var errRestarted = errors.New("it has restarted")

func (d *device) heedsGroupTop() bool {
	return d.ports[0].info.CapabilityMask&mad.IsMulticastFDBTopSupported != 0
}

// groupEntries returns how much of a switch's multicast table is in force.
func (d *device) groupEntries() int {
	entries := min(int(d.info.MulticastFDBCap), int(events.LastMLID-mad.EmptyMFTTop))
	if d.info.MulticastFDBTop == 0 || !d.heedsGroupTop() {
		return entries
	}
	return min(entries, max(0, int(d.info.MulticastFDBTop)-int(mad.EmptyMFTTop)))
}

// firstGroupTop returns the top for a switch that is getting its first routes: then nothing that it may hold is
// in force, and nobody has to read it.
func (d *device) firstGroupTop() events.MLID {
	if d.info.LinearFDBTop == 0 && d.info.MulticastFDBTop == 0 && d.heedsGroupTop() && !d.branched {
		return mad.EmptyMFTTop
	}
	return d.info.MulticastFDBTop
}

// heldBlock returns a block as the log has it.
func (b *Bridge) heldBlock(d *device, number int) *mad.MFTBlock {
	block := new(mad.MFTBlock)
	for i := range block {
		block[i] = b.State.Multicast.Trees[mad.MFTPosition{Block: number}.MLID(i)][d.GUID]
	}
	return block
}

type groupWrite struct {
	place mad.MFTPosition
	data  mad.Data
}

// writeBranches writes one switch's branches, which rise by MLID, a packet at a time.
func (b *Bridge) writeBranches(branches []events.MFTEntry, done func(error)) {
	d := b.view.devices[branches[0].Switch]
	if d == nil {
		done(errNotSent)
		return
	}
	d.branched = true
	writes, last := b.groupWrites(d, branches), branches[len(branches)-1].MLID
	var next func(*mad.Data, error)
	next = func(_ *mad.Data, err error) {
		switch {
		case err == nil && len(writes) > 0:
			b.exchange.set(d.path, mad.AttrMFT, writes[0].place.Modifier(), writes[0].data, next)
			writes = writes[1:]
		case err == nil && d.heedsGroupTop() && int(last-events.FirstMLID) >= d.groupEntries():
			b.raiseGroupTop(d, min(last|(mad.MFTBlockSize-1), events.LastMLID, mad.EmptyMFTTop+events.MLID(d.info.MulticastFDBCap)), done)
		default:
			done(err)
		}
	}
	next(nil, nil)
}

// groupWrites lists the positions that change. Above its top a switch may hold anything, so the blocks that come
// into force are written whole, as is one with an entry in doubt.
func (b *Bridge) groupWrites(d *device, branches []events.MFTEntry) (writes []groupWrite) {
	blocks, whole := map[int]*mad.MFTBlock{}, map[int]bool{}
	if last := branches[len(branches)-1].MLID; int(last-events.FirstMLID) >= d.groupEntries() {
		for number := d.groupEntries() / mad.MFTBlockSize; number <= mad.MFTBlockOf(last); number++ {
			blocks[number], whole[number] = b.heldBlock(d, number), true
		}
	}
	for _, branch := range branches {
		number := mad.MFTBlockOf(branch.MLID)
		if blocks[number] == nil {
			blocks[number] = b.heldBlock(d, number)
		}
		entry := &blocks[number][branch.MLID%mad.MFTBlockSize]
		*entry, whole[number] = branch.Ports, whole[number] || entry.Has(fabric.Unacknowledged)
	}
	for _, number := range slices.Sorted(maps.Keys(blocks)) {
		held, want := b.heldBlock(d, number), blocks[number]
		for i := range want {
			want[i] = want[i].And(d.allPorts())
		}
		for position := range mad.Positions(d.PortCount) {
			if data := want.Encode(position); whole[number] || data != held.Encode(position) {
				writes = append(writes, groupWrite{mad.MFTPosition{Block: number, Position: position}, data})
			}
		}
	}
	return writes
}

func (d *device) allPorts() (all events.PortMask) {
	for i := range d.ports {
		all = all.With(events.Port(i))
	}
	return all
}

// raiseGroupTop reads first, since the same attribute has the top of the unicast table, which a switch that has
// restarted must not be given back.
func (b *Bridge) raiseGroupTop(d *device, top events.MLID, done func(error)) {
	b.exchange.get(d.path, mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		if err == nil && mad.DecodeSwitchInfo(data).LinearFDBTop != d.info.LinearFDBTop {
			err = errRestarted
		}
		if err != nil {
			done(err)
			return
		}
		want := mad.DecodeSwitchInfo(data)
		want.MulticastFDBTop, want.PortStateChange = top, false
		b.exchange.set(d.path, mad.AttrSwitchInfo, 0, want.Encode(), func(_ *mad.Data, err error) {
			if err == nil {
				d.info.MulticastFDBTop = top
			}
			done(err)
		})
	})
}
