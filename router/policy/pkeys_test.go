package policy

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestPKeysKeepTheirIndexes(t *testing.T) {
	type keys = []events.PKey
	for name, c := range map[string]struct {
		size                    int
		held, given, want, left keys
		freed                   keys
	}{
		"a new key does not take the place of one that left": {
			size: 4, held: keys{0xffff, 0x8001, 0x8002}, given: keys{0xffff, 0x8003, 0x0002},
			want: keys{0xffff, 0, 0x0002, 0x8003},
		},
		"nor of one that left earlier, unless it is that one": {
			size: 4, held: keys{0xffff}, freed: keys{0, 1, 2}, given: keys{0xffff, 0x8002, 0x8003},
			want: keys{0xffff, 0, 0x8002, 0x8003},
		},
		"a freed index serves when there is no other": {
			size: 2, held: keys{0xffff}, freed: keys{0, 1}, given: keys{0xffff, 0x8002}, want: keys{0xffff, 0x8002},
		},
		"the default partition always gets a place": {
			size: 2, held: keys{0x8001, 0x8002}, given: keys{0x8001, 0x8002, 0x7fff},
			want: keys{0x8001, 0x7fff}, left: keys{0x8002},
		},
		"a table ends with its last key": {
			size: 4, held: keys{0xffff, 0x8001}, given: keys{0x7fff}, want: keys{0x7fff},
		},
	} {
		got, left := arrange(c.held, c.freed, c.given, c.size)
		if !slices.Equal(got, c.want) || !slices.Equal(left, c.left) {
			t.Errorf("%s: the table is %v, and leaves out %v", name, got, left)
		}
	}
}

func TestNoPKeyWriteIsTooLargeForAMessage(t *testing.T) {
	s := projector.NewState()
	s.Topology = shapes.Tree2(100, 1, 100, 1)
	for _, node := range s.Topology.Nodes {
		node.Keys = 64
	}
	ports := 0
	for _, write := range ChangePKeys(s, s.Topology.Sorted()).Writes {
		ports += len(write.Ports)
		if len(write.Ports) > events.MaxPortsInItem {
			t.Errorf("a write has %d ports", len(write.Ports))
		}
	}
	if ports != len(s.Topology.Nodes) || ports <= events.MaxPortsInItem {
		t.Errorf("%d ports of %d nodes are written", ports, len(s.Topology.Nodes))
	}
}
