package events

import (
	"cmp"
	"slices"
	"strings"
)

// SLs gives each pair of switches the SL that their hosts use, in both directions. Rows rise by GUID. With no rows,
// all traffic is on SL 0.
type SLs []SLRow

// SLRow is one switch's SLs.
type SLRow struct {
	Switch GUID   `json:"switch"` // NodeGUID
	Digits string `json:"digits"` // for each row before it, their SL in hexadecimal, or f if they have none
}

// NoSL is what a pair has that no traffic joins. VL15 carries SMPs only.
const NoSL SL = 15

// slDigits spells each SL in an SLRow.
const slDigits = "0123456789abcdef"

// Row returns a switch's row, or -1.
func (l SLs) Row(guid GUID) int {
	byGUID := func(row SLRow, guid GUID) int { return cmp.Compare(row.Switch, guid) }
	if at, found := slices.BinarySearchFunc(l, guid, byGUID); found {
		return at
	}
	return -1
}

// At returns the SL between two rows, or NoSL.
func (l SLs) At(a, b int) SL {
	low, high := min(a, b), max(a, b)
	if low < 0 || low >= len(l[high].Digits) {
		return NoSL
	}
	return min(SL(strings.IndexByte(slDigits, l[high].Digits[low])), NoSL)
}

// Between returns the SL that traffic between two switches takes.
func (l SLs) Between(a, b GUID) SL { return l.At(l.Row(a), l.Row(b)) % NoSL }
