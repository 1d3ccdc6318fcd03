package fabric

import (
	"fmt"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Range is the addresses of one port: 2^LMC of them, from LID up. The zero Range is none.
type Range struct {
	LID events.LID
	LMC uint8
}

// MaxLMC is the highest that a port can hold.
const MaxLMC = 7

// Len counts the addresses.
func (r Range) Len() int { return 1 << r.LMC }

// Valid says whether a port may have these addresses. A port ignores the low LMC bits of a LID, so they must be 0.
func (r Range) Valid() bool { return r.LID.Valid() && r.LMC <= MaxLMC && int(r.LID)%r.Len() == 0 }

// Aligned returns the first LID alone in place of a range that cannot begin there.
func (r Range) Aligned() Range {
	if !r.Valid() {
		r.LMC = 0
	}
	return r
}

// All yields the addresses, rising.
func (r Range) All() iter.Seq[events.LID] {
	return func(yield func(events.LID) bool) {
		for i := 0; r.LID != 0 && i < r.Len() && yield(r.LID+events.LID(i)); i++ {
		}
	}
}

func (r Range) String() string {
	if r.LMC == 0 {
		return fmt.Sprint("LID ", r.LID)
	}
	return fmt.Sprintf("LIDs %d to %d", r.LID, int(r.LID)+r.Len()-1)
}

// Addresses gives each addressed port its LIDs, or none.
type Addresses func(*events.PortStatus) Range

// HeldLID is the Addresses that the ports themselves report.
func HeldLID(port *events.PortStatus) Range { return Range{port.LID, port.LMC} }

// Space says, by LID, which are taken. It is as long as the smallest LFT that must hold them.
type Space []bool

// Take marks a range as taken, if it is valid and all of it is free.
func (s Space) Take(r Range) bool {
	end := int(r.LID) + r.Len()
	if !r.Valid() || end > len(s) || slices.Contains(s[r.LID:end], true) {
		return false
	}
	for lid := range r.All() {
		s[lid] = true
	}
	return true
}
