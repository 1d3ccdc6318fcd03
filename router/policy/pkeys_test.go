package policy

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

func TestPKeysKeepTheirIndexes(t *testing.T) {
	type keys = []events.PKey
	for name, c := range map[string]struct {
		size                    int
		held, given, want, left keys
	}{
		"a new key does not take the place of one that left": {
			size: 4, held: keys{0xffff, 0x8001, 0x8002}, given: keys{0xffff, 0x8003, 0x0002},
			want: keys{0xffff, 0, 0x0002, 0x8003},
		},
		"the default partition always gets a place": {
			size: 2, held: keys{0x8001, 0x8002}, given: keys{0x8001, 0x8002, 0x7fff},
			want: keys{0x8001, 0x7fff}, left: keys{0x8002},
		},
		"a table ends with its last key": {
			size: 4, held: keys{0xffff, 0x8001}, given: keys{0x7fff}, want: keys{0x7fff},
		},
	} {
		got, left := arrange(c.held, c.given, c.size)
		if !slices.Equal(got, c.want) || !slices.Equal(left, c.left) {
			t.Errorf("%s: the table is %v, and leaves out %v", name, got, left)
		}
	}
}
