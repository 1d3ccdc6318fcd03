package subnet

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A PKeyTable is a port's partitions by index. It is as long as the port has room for.
type PKeyTable []events.PKey

// IsFree says whether an entry of a PKeyTable is unused.
func IsFree(key events.PKey) bool { return key.Number() == 0 }

// IsDefault says whether a PKey is of the default partition.
func IsDefault(key events.PKey) bool { return key.Number() == events.DefaultPartition }

// Equal takes all free entries for the same.
func (t PKeyTable) Equal(other PKeyTable) bool {
	return slices.EqualFunc(t, other, func(a, b events.PKey) bool { return a == b || IsFree(a) && IsFree(b) })
}

// Used counts the entries that are not free.
func (t PKeyTable) Used() (keys int) {
	for _, key := range t {
		if !IsFree(key) {
			keys++
		}
	}
	return keys
}

// Packed returns the keys without the gaps between them, for a table of another size.
func (t PKeyTable) Packed(size int) PKeyTable {
	packed := make(PKeyTable, size)
	copy(packed, slices.DeleteFunc(slices.Clone(t), IsFree))
	return packed
}

// Rearranged returns the table with these keys and no others, and those for which there was no room.
//
// A queue pair names its partition by index. So the first key takes index 0, and any other stays where it is. A new
// one goes behind all that were there, since in the place of one that left it would inherit its queue pairs.
func (t PKeyTable) Rearranged(keys []events.PKey) (next PKeyTable, left []events.PKey) {
	next = make(PKeyTable, len(t))
	next[0] = keys[0]
	var fresh []events.PKey
	for _, key := range keys[1:] {
		at := slices.Index(t[1:], key)
		if at < 0 {
			at = slices.Index(t[1:], key^events.Full)
		}
		if at < 0 {
			fresh = append(fresh, key)
		} else {
			next[1+at] = key
		}
	}
	tail := len(t)
	for tail > 1 && IsFree(t[tail-1]) {
		tail--
	}
	for _, key := range fresh {
		if tail < len(t) {
			next[tail] = key
			tail++
		} else if gap := slices.IndexFunc(next, IsFree); gap >= 0 {
			next[gap] = key
		} else if last := len(t) - 1; key.Number() == events.DefaultPartition && last > 0 {
			left, next[last] = append(left, next[last]), key // without it the port could not ask for a path
		} else {
			left = append(left, key)
		}
	}
	return next, left
}
