package mad

import "github.com/fabricctl/fabricctl/events"

// A multicast table is read and written in blocks of 32 MLIDs, and each block in positions of 16 ports.
const (
	GroupBlockSize = 32
	PositionSize   = 16
)

// GroupTops is the capability to heed SwitchInfo's GroupTop.
const GroupTops Capabilities = 1 << 30

// NoGroups is the GroupTop at which a switch drops all multicast.
const NoGroups = events.FirstMLID - 1

// GroupPlace is what one packet holds of a multicast table.
type GroupPlace struct{ Block, Position int }

// GroupBlockOf returns the block that holds an MLID's entry.
func GroupBlockOf(mlid events.MLID) int { return int(mlid-events.FirstMLID) / GroupBlockSize }

// Positions returns how many a switch with so many ports has. Port 0 counts too.
func Positions(ports events.Port) int { return int(ports)/PositionSize + 1 }

const positionShift = 28

// Modifier names the place.
func (p GroupPlace) Modifier() Modifier { return Modifier(p.Position<<positionShift | p.Block) }

// DecodeGroupPlace undoes Modifier. Reserved bits make a block that no switch has.
func DecodeGroupPlace(m Modifier) GroupPlace {
	return GroupPlace{Block: int(m & (1<<positionShift - 1)), Position: int(m >> positionShift)}
}

// MLID returns that of one of the block's entries.
func (p GroupPlace) MLID(entry int) events.MLID {
	return events.FirstMLID + events.MLID(p.Block*GroupBlockSize+entry)
}

// GroupBlock is the entries of a block, whole.
type GroupBlock [GroupBlockSize]events.PortMask

// Encode writes one position. The lowest bit of an entry is the position's first port.
func (b *GroupBlock) Encode(position int) (data Data) {
	for i, ports := range b {
		wire.PutUint16(data[2*i:], uint16(ports[position/4]>>(position%4*PositionSize)))
	}
	return data
}

// Decode reads one position, and leaves the others alone.
func (b *GroupBlock) Decode(position int, data *Data) {
	shift := position % 4 * PositionSize
	for i := range b {
		word := &b[i][position/4]
		*word = *word&^(0xffff<<shift) | uint64(wire.Uint16(data[2*i:]))<<shift
	}
}
