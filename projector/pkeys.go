package projector

import (
	"math/bits"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A PKeyTable is the partitions of one port, each with its membership.
type PKeyTable []events.PKey

// Has says whether the port is any kind of member of a partition.
func (t PKeyTable) Has(partition events.PKey) bool {
	return slices.Contains(t, partition|events.Full) || slices.Contains(t, partition.Number())
}

// Covers says whether the port may do all that a PKey allows: it has that one, or is a full member.
func (t PKeyTable) Covers(key events.PKey) bool {
	return slices.Contains(t, key) || slices.Contains(t, key|events.Full)
}

// Reaches says whether two ports may talk in a partition. Two limited members may not.
func (t PKeyTable) Reaches(other PKeyTable, partition events.PKey) bool {
	full := partition | events.Full
	return slices.Contains(t, full) && other.Has(partition) || slices.Contains(other, full) && t.Has(partition)
}

// KeyTo returns the key by which the port talks to another, or 0. Of several it takes the one that OpenSM
// takes on x86, the least with its bytes swapped, so that a takeover moves no traffic to another partition.
func (t PKeyTable) KeyTo(other PKeyTable) (chosen events.PKey) {
	rank := func(key events.PKey) uint16 { return bits.ReverseBytes16(uint16(key.Number())) }
	for _, key := range t {
		if key.Number() != 0 && (chosen == 0 || rank(key) < rank(chosen)) && t.Reaches(other, key) {
			chosen = key
		}
	}
	return chosen
}
