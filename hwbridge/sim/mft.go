package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const defaultMFTCap = 1024

// mftEntry returns the MFT entry that is in force.
func mftEntry(n *node, mlid events.MLID) events.PortMask {
	if n.info.MulticastFDBTop != 0 && mlid > n.info.MulticastFDBTop {
		return events.PortMask{}
	}
	return n.mft[mad.MFTBlockOf(mlid)][mlid%mad.MFTBlockSize]
}

func serveMFT(n *node, set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	place := mad.DecodeMFTPosition(modifier)
	if place.Block*mad.MFTBlockSize >= int(n.info.MulticastFDBCap) || place.Position >= mad.Positions(n.PortCount) {
		return mad.BadValue
	}
	block := n.mft[place.Block]
	if set {
		block.Decode(place.Position, data)
		for i, ports := range block {
			for number := range ports.All() {
				if number > n.PortCount || int(place.MLID(i)-events.FirstMLID) >= int(n.info.MulticastFDBCap) {
					return mad.BadValue
				}
			}
		}
		n.mft[place.Block] = block
		n.touch()
	}
	*data = block.Encode(place.Position)
	return mad.OK
}
