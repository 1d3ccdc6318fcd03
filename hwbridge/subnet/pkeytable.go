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
