package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// unwrittenEntry is in every entry that was never written: hardware promises nothing about those.
const unwrittenEntry events.Port = 1

func lftEntry(n *node, lid events.LID) events.Port {
	if lid > n.info.LinearFDBTop {
		return events.NoRoute
	}
	return storedLFTEntry(n, lid)
}

func storedLFTEntry(n *node, lid events.LID) events.Port {
	if int(lid) >= len(n.lft) {
		return unwrittenEntry
	}
	return n.lft[lid]
}

func serveLFT(n *node, set bool, block mad.Modifier, data *mad.Data) mad.Status {
	first := int(block) * events.LFTBlockSize
	if first >= int(n.info.LinearFDBCap) {
		return mad.BadValue
	}
	if set {
		n.touch()
	}
	for set && len(n.lft) < first+events.LFTBlockSize {
		n.lft = append(n.lft, unwrittenEntry)
	}
	for i := range data {
		if set {
			n.lft[first+i] = events.Port(data[i])
		}
		data[i] = byte(storedLFTEntry(n, events.LID(first+i)))
	}
	return mad.OK
}
