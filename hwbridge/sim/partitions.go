package sim

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// Entries in the tables of partitions.
const endKeys, switchKeys = 64, 32

// keyTable is a port's table of partitions. The zero value is that of power-on.
type keyTable struct{}

func (p *port) keyBlock(set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	return mad.Unsupported
}
