package sim

import "github.com/fabricctl/fabricctl/hwbridge/mad"

const groupCapacity = 1024

// groupTable is a switch's multicast table. The zero value is that of power-on.
type groupTable struct{}

func (n *node) groupBlock(set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	return mad.Unsupported
}
