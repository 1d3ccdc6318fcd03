package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A keyTable is a port's partitions by index. It is as long as the port has room for.
type keyTable []events.PKey

func isFree(key events.PKey) bool { return key.Number() == 0 }

func isDefault(key events.PKey) bool { return key.Number() == events.DefaultPartition }

func (t keyTable) equal(other keyTable) bool {
	return slices.EqualFunc(t, other, func(a, b events.PKey) bool { return a == b || isFree(a) && isFree(b) })
}

func (t keyTable) used() (keys int) {
	for _, key := range t {
		if !isFree(key) {
			keys++
		}
	}
	return keys
}

// packed returns the keys without the gaps between them, for a table of another size.
func (t keyTable) packed(room int) keyTable {
	packed := make(keyTable, room)
	copy(packed, slices.DeleteFunc(slices.Clone(t), isFree))
	return packed
}

// rearranged returns the table with these keys and no others, and those for which there was no room.
//
// A queue pair names its partition by index. So the first key takes index 0, and any other stays where it is. A new
// one goes behind all that were there, since in the place of one that left it would inherit its queue pairs.
func (t keyTable) rearranged(keys []events.PKey) (next keyTable, left []events.PKey) {
	next = make(keyTable, len(t))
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
	end := len(t)
	for end > 1 && isFree(t[end-1]) {
		end--
	}
	for _, key := range fresh {
		if end < len(t) {
			next[end] = key
			end++
		} else if gap := slices.IndexFunc(next, isFree); gap >= 0 {
			next[gap] = key
		} else if last := len(t) - 1; key.Number() == events.DefaultPartition && last > 0 {
			left, next[last] = append(left, next[last]), key // without it the port could not ask for a path
		} else {
			left = append(left, key)
		}
	}
	return next, left
}
