package sim

import (
	"slices"
	"unique"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An lft is the blocks up to the highest that was written. Equal ones are stored once, and the switches of a tree have
// most of theirs in common.
type lft []unique.Handle[lftBlock]

type lftBlock [events.LFTBlockSize]events.Port

// unwrittenEntry is in every entry that was never written: hardware promises nothing about those.
const unwrittenEntry events.Port = 1

var unwrittenBlock = unique.Make(lftBlock(slices.Repeat(fabric.LFT{unwrittenEntry}, events.LFTBlockSize)))

// lftOf fills the last block with entries that have no route.
func lftOf(entries fabric.LFT) (l lft) {
	for chunk := range slices.Chunk(entries, events.LFTBlockSize) {
		block := lftBlock(fabric.BlankLFT(events.LFTBlockSize))
		copy(block[:], chunk)
		l = append(l, unique.Make(block))
	}
	return l
}

func (l lft) block(number events.LFTBlock) unique.Handle[lftBlock] {
	if int(number) >= len(l) {
		return unwrittenBlock
	}
	return l[number]
}

// appendTo adds so many entries, from LID 0 on.
func (l lft) appendTo(to fabric.LFT, entries int) fabric.LFT {
	for number := events.LFTBlock(0); entries > 0; number, entries = number+1, entries-events.LFTBlockSize {
		block := l.block(number).Value()
		to = append(to, block[:min(entries, len(block))]...)
	}
	return to
}

func lftEntry(n *node, lid events.LID) events.Port {
	if lid > n.info.LinearFDBTop {
		return events.NoRoute
	}
	return n.lft.block(lid.Block()).Value()[lid%events.LFTBlockSize]
}

func serveLFT(n *node, set bool, number mad.Modifier, data *mad.Data) mad.Status {
	if int(number)*events.LFTBlockSize >= int(n.info.LinearFDBCap) {
		return mad.BadValue
	}
	if !set {
		for i, port := range n.lft.block(events.LFTBlock(number)).Value() {
			data[i] = byte(port)
		}
		return mad.OK
	}
	var block lftBlock
	for i := range block {
		block[i] = events.Port(data[i])
	}
	for len(n.lft) <= int(number) {
		n.lft = append(n.lft, unwrittenBlock)
	}
	n.lft[number] = unique.Make(block)
	n.touch()
	return mad.OK
}
