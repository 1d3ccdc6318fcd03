// Package brief words the first few of many things, and only counts the rest.
package brief

import (
	"fmt"
	"slices"
)

const mostItems = 3

// List is ready for use when it is zero.
type List struct {
	items []string
	more  int
}

// Add calls item only if there is room for it.
func (l *List) Add(item func() string) {
	if len(l.items) < mostItems {
		l.items = append(l.items, item())
	} else {
		l.more++
	}
}

// Lines returns the items, and then says by a format how many more there are.
func (l *List) Lines(format string) []string {
	if l.more == 0 {
		return slices.Clone(l.items)
	}
	return append(slices.Clone(l.items), fmt.Sprintf(format, l.more))
}
