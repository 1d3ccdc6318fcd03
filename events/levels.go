package events

import (
	"cmp"
	"slices"
	"strings"
)

// Levels gives each pair of switches the service level that their hosts use, in both directions.
// Rows rise by GUID. With no rows, all traffic is on level 0.
type Levels []LevelRow

// LevelRow has a hexadecimal digit for each row before it: the level between the two, or f if they have none.
type LevelRow struct {
	Switch GUID   `json:"switch"`
	Digits string `json:"digits"`
}

// NoLevel is what a pair has that no traffic joins. Lane 15 carries management packets only.
const NoLevel Level = 15

// LevelDigits spells each level in a LevelRow.
const LevelDigits = "0123456789abcdef"

// Row returns a switch's row, or -1.
func (l Levels) Row(guid GUID) int {
	if at, found := slices.BinarySearchFunc(l, guid, func(row LevelRow, guid GUID) int { return cmp.Compare(row.Switch, guid) }); found {
		return at
	}
	return -1
}

// At returns the level between two rows, or NoLevel.
func (l Levels) At(a, b int) Level {
	low, high := min(a, b), max(a, b)
	if low < 0 || low >= len(l[high].Digits) {
		return NoLevel
	}
	return min(Level(strings.IndexByte(LevelDigits, l[high].Digits[low])), NoLevel)
}

// Between returns the level that traffic between two switches takes.
func (l Levels) Between(a, b GUID) Level { return l.At(l.Row(a), l.Row(b)) % NoLevel }
