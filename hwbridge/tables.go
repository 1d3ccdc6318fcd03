package hwbridge

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func (w *wave) writeTables(changes []events.TableChange) error {
	// The longest first, since each switch takes its blocks one at a time.
	slices.SortStableFunc(changes, func(a, b events.TableChange) int { return cmp.Compare(len(b.Runs), len(a.Runs)) })
	return each(w.exchange, changes, func(change events.TableChange, done func()) {
		d := w.view.devices[change.Switch]
		write := &tableWrite{wave: w, device: d, held: w.State.LFTs[d.GUID], runs: change.Runs, done: done}
		write.begin()
	})
}

// A tableWrite is one switch's part of a wave.
type tableWrite struct {
	*wave
	device *device
	held   fabric.LFT
	runs   events.Runs
	blocks []events.LFTBlock // rising
	done   func()
}

// begin lists the blocks to write. Above its top a switch may hold anything, so when the table grows every
// new block is written, and only then is the top raised over them.
func (t *tableWrite) begin() {
	for _, run := range t.runs {
		for block := run.First.Block(); block <= (run.First + events.LID(len(run.Ports)-1)).Block(); block++ {
			t.blocks = append(t.blocks, block)
		}
	}
	if len(t.blocks) == 0 {
		t.done()
		return
	}
	if t.grows() {
		for block, last := events.LFTBlock(t.device.entries()/events.LFTBlockSize), t.blocks[len(t.blocks)-1]; block < last; block++ {
			t.blocks = append(t.blocks, block)
		}
		slices.Sort(t.blocks)
	}
	t.blocks = slices.Compact(t.blocks)
	if t.abandoned() {
		t.fail(errNotSent)
		return
	}
	t.write(0)
}

// top returns the end of the last block, so that the next LIDs to be given need no new top.
func (t *tableWrite) top() events.LID {
	return min(t.blocks[len(t.blocks)-1].First()+events.LFTBlockSize, events.LID(t.device.info.LinearFDBCap)) - 1
}

func (t *tableWrite) grows() bool { return int(t.top()) >= t.device.entries() }

func (t *tableWrite) write(index int) {
	if index == len(t.blocks) {
		t.raiseTop()
		return
	}
	block := t.blocks[index]
	entries := t.entries(block)
	t.exchange.set(t.device.path, mad.AttrLFT, mad.Modifier(block), entries, func(_ *mad.Data, err error) {
		if err != nil {
			t.fail(err)
			return
		}
		t.applied.Blocks++
		t.write(index + 1)
	})
}

// entries returns a block as it should be. Blocks are asked for in order, so runs are used up on the way.
func (t *tableWrite) entries(block events.LFTBlock) (data mad.Data) {
	first := int(block.First())
	for i := range data {
		data[i] = byte(t.held.Port(events.LID(first + i)))
	}
	for len(t.runs) > 0 && int(t.runs[0].First) < first+len(data) {
		run := t.runs[0]
		end := int(run.First) + len(run.Ports)
		for lid := max(first, int(run.First)); lid < min(end, first+len(data)); lid++ {
			data[lid-first] = byte(run.Ports[lid-int(run.First)])
		}
		if end > first+len(data) {
			break
		}
		t.runs = t.runs[1:]
	}
	return data
}

func (t *tableWrite) raiseTop() {
	if !t.grows() {
		t.done()
		return
	}
	want := t.device.info
	want.LinearFDBTop, want.MulticastFDBTop, want.LifeTimeValue, want.PortStateChange = t.top(), t.device.firstGroupTop(), packetLife, false
	t.exchange.set(t.device.path, mad.AttrSwitchInfo, 0, want.Encode(), func(_ *mad.Data, err error) {
		if err != nil {
			t.fail(err)
			return
		}
		t.device.info = want
		t.done()
	})
}

// fail puts all of the switch's blocks in doubt: even those that it took may lie above its top.
func (t *tableWrite) fail(why error) {
	t.except(&t.device.ports[0], t.blocks, why)
	t.done()
}
