package program

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// switchLife is a switch's LifeTimeValue, OpenSM's default. It is written with LinearFDBTop.
const switchLife = 18

func writeLFTs(w *wave, changes []events.TableChange) error {
	// The longest first, since each switch takes its blocks one at a time.
	slices.SortStableFunc(changes, func(a, b events.TableChange) int { return cmp.Compare(len(b.Runs), len(a.Runs)) })
	return madclient.Each(w.MADs, changes, func(change events.TableChange, done func()) {
		n := w.Subnet.Nodes[change.Switch]
		lft := &lftWriter{wave: w, node: n, held: w.State.LFTs[n.GUID], runs: change.Runs, done: done}
		lft.begin()
	})
}

// growLFTs raises, before any link is activated, each top that a later wave would raise under traffic. A switch may
// take blocks only below its top, and then entries that nobody wrote are in force for a moment. That does no harm
// while no port with such a LID is Active.
func growLFTs(w *wave) error {
	plan := w.State.UnderWay()
	activation := events.Wave(slices.Index(plan.Waves, events.Activate) + 1)
	if activation == 0 || int(activation) == len(plan.Waves) {
		return nil
	}
	before, after := map[events.GUID]int{}, map[events.GUID]int{} // the sizes that the waves need
	for _, change := range plan.Tables {
		sizes := before
		if change.Wave > activation {
			sizes = after
		}
		sizes[change.Switch] = max(sizes[change.Switch], sizeFor(change.Runs))
	}
	var blanks []events.TableChange
	for _, guid := range slices.Sorted(maps.Keys(after)) {
		n := w.Subnet.Nodes[guid]
		size := min(after[guid], int(n.Info.LinearFDBCap))
		if size > max(before[guid], n.LFTSize()) {
			blank := events.Runs{{First: events.LID(size - 1), Ports: []events.Port{events.NoRoute}}}
			blanks = append(blanks, events.TableChange{Switch: guid, Runs: blank})
		}
	}
	return writeLFTs(w, blanks)
}

// sizeFor returns the entries of an LFT that has room for some runs, in whole blocks.
func sizeFor(runs events.Runs) int {
	if len(runs) == 0 {
		return 0
	}
	run := runs[len(runs)-1]
	last := run.First + events.LID(len(run.Ports)-1)
	return int(last.Block().First()) + events.LFTBlockSize
}

// An lftWriter is one switch's part of a wave.
type lftWriter struct {
	wave   *wave
	node   *subnet.Node
	held   fabric.LFT
	runs   events.Runs
	blocks []events.LFTBlock // rising
	done   func()
}

// begin lists the blocks to write. Above LinearFDBTop a switch may hold anything, so when the LFT grows every
// new block is written.
func (l *lftWriter) begin() {
	for _, run := range l.runs {
		last := run.First + events.LID(len(run.Ports)-1)
		for block := run.First.Block(); block <= last.Block(); block++ {
			l.blocks = append(l.blocks, block)
		}
	}
	if len(l.blocks) == 0 {
		l.done()
		return
	}
	if l.grows() {
		last := l.blocks[len(l.blocks)-1]
		for block := events.LFTBlock(l.node.LFTSize() / events.LFTBlockSize); block < last; block++ {
			l.blocks = append(l.blocks, block)
		}
		slices.Sort(l.blocks)
	}
	l.blocks = slices.Compact(l.blocks)
	if l.wave.abandoned() {
		l.finish(errNotSent)
		return
	}
	writes := make([]write, len(l.blocks))
	for i, block := range l.blocks {
		writes[i] = write{mad.AttrLFT, mad.Modifier(block), l.encode(block), sameRoutes(l.node, block)}
	}
	if l.grows() {
		setWithTop(l.wave.MADs, l.node, writes, l.raiseTop, l.finish)
		return
	}
	setAll(l.wave.MADs, l.node.Path, writes, l.finish)
}

// top returns the end of the last block, so that the next LIDs to be given need no new top.
func (l *lftWriter) top() events.LID {
	return min(l.blocks[len(l.blocks)-1].First()+events.LFTBlockSize, events.LID(l.node.Info.LinearFDBCap)) - 1
}

func (l *lftWriter) grows() bool { return int(l.top()) >= l.node.LFTSize() }

// sameRoutes compares the entries that a switch has room for. It may store any port that it lacks as NoRoute.
func sameRoutes(n *subnet.Node, block events.LFTBlock) func(sent, got *mad.Data) bool {
	return func(sent, got *mad.Data) bool {
		for i := range sent {
			lid := block.First() + events.LID(i)
			bothDrop := events.Port(min(sent[i], got[i])) > n.PortCount
			if sent[i] != got[i] && !bothDrop && lid != 0 && uint16(lid) < n.Info.LinearFDBCap {
				return false
			}
		}
		return true
	}
}

// encode returns a block as it should be. Blocks are asked for in order, so runs are used up on the way.
func (l *lftWriter) encode(block events.LFTBlock) (data mad.Data) {
	first := int(block.First())
	for i := range data {
		data[i] = byte(l.held.Port(events.LID(first + i)))
	}
	for len(l.runs) > 0 && int(l.runs[0].First) < first+len(data) {
		run := l.runs[0]
		end := int(run.First) + len(run.Ports)
		for lid := max(first, int(run.First)); lid < min(end, first+len(data)); lid++ {
			data[lid-first] = byte(run.Ports[lid-int(run.First)])
		}
		if end > first+len(data) {
			break
		}
		l.runs = l.runs[1:]
	}
	return data
}

func (l *lftWriter) raiseTop(done func(error)) {
	want := l.node.Info
	want.LinearFDBTop, want.MulticastFDBTop, want.LifeTimeValue = l.top(), firstMFTTop(l.node), switchLife
	setTops(l.wave.MADs, l.node, want, done)
}

// finish makes all of the switch's blocks unsure after an error: even those that it took may lie above its top.
func (l *lftWriter) finish(err error) {
	if err == nil {
		l.wave.applied.Blocks += len(l.blocks)
	}
	l.wave.note(&l.node.Ports[0], err, l.blocks...)
	l.done()
}
