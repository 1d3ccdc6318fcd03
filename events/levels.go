package events

import (
	"cmp"
	"slices"
	"strings"
)

// SLs gives each pair of switches the service level that their hosts use, in both directions.
// Rows rise by GUID. With no rows, all traffic is on level 0.
type SLs []SLRow

// SLRow has a hexadecimal digit for each row before it: the level between the two, or f if they have none.
type SLRow struct {
	Switch GUID   `json:"switch"`
	Digits string `json:"digits"`
}

// NoSL is what a pair has that no traffic joins. Lane 15 carries management packets only.
const NoSL SL = 15

// SLDigits spells each level in a SLRow.
const SLDigits = "0123456789abcdef"

// Row returns a switch's row, or -1.
func (l SLs) Row(guid GUID) int {
	if at, found := slices.BinarySearchFunc(l, guid, func(row SLRow, guid GUID) int { return cmp.Compare(row.Switch, guid) }); found {
		return at
	}
	return -1
}

// At returns the level between two rows, or NoSL.
func (l SLs) At(a, b int) SL {
	low, high := min(a, b), max(a, b)
	if low < 0 || low >= len(l[high].Digits) {
		return NoSL
	}
	return min(SL(strings.IndexByte(SLDigits, l[high].Digits[low])), NoSL)
}

// Between returns the level that traffic between two switches takes.
func (l SLs) Between(a, b GUID) SL { return l.At(l.Row(a), l.Row(b)) % NoSL }
