package router

import "testing"

// SetQuickEntries lets a small fabric stand for a large one until a test ends.
func SetQuickEntries(t *testing.T, entries int) {
	was := quickEntries
	quickEntries = entries
	t.Cleanup(func() { quickEntries = was })
}
